data "towtank_autoscaling" "pools" {
  # A pool is sized for every workload at its peak.
  documents = [file("${path.module}/../workloads.yaml")]
  scope     = "pools"

  node_pool {
    name           = "general"
    autoscaler     = "cluster-autoscaler"
    cloud          = "azure"
    instance_types = ["Standard_D4s_v5"]
    zones          = ["1", "2", "3"]
    min_nodes      = 3
  }
}

output "node_pools" {
  value = data.towtank_autoscaling.pools.node_pools
}
