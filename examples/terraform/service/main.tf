# A service team's whole configuration. The kubernetes provider finds the cluster through KUBE_CONFIG_PATH.
module "autoscaling" {
  source = "../modules/autoscaled-service"

  name         = "checkout"
  namespace    = "shop"
  tier         = "customer-facing"
  requests     = { cpu = "250m", memory = "256Mi" }
  max_replicas = 20
}
