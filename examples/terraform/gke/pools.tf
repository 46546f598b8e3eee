data "towtank_autoscaling" "pools" {
  # A pool is sized for every workload at its peak.
  documents = [file("${path.module}/../workloads.yaml")]
  scope     = "pools"

  node_pool {
    name           = "general"
    autoscaler     = "cluster-autoscaler"
    cloud          = "gcp"
    instance_types = ["n2-standard-4"]
    zones          = ["europe-west1-b", "europe-west1-c", "europe-west1-d"]
    min_nodes      = 3
  }
}

output "node_pools" {
  value = data.towtank_autoscaling.pools.node_pools
}
