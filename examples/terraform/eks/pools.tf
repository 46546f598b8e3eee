data "towtank_autoscaling" "pools" {
  # A pool is sized for every workload at its peak.
  documents = [file("${path.module}/../workloads.yaml")]
  scope     = "pools"

  node_pool {
    name           = "general"
    autoscaler     = "cluster-autoscaler"
    cloud          = "aws"
    instance_types = ["m5.xlarge"]
    zones          = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
    min_nodes      = 3
  }
}

output "node_pools" {
  value = data.towtank_autoscaling.pools.node_pools
}
