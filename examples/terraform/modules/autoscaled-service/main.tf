terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = ">= 2.38" }
    towtank    = { source = "towtank/towtank" }
  }
}

data "towtank_autoscaling" "this" {
  documents = [file("${path.module}/platform.yaml")]
  # The node pools belong to the platform team: they are checked, not written.
  scope = "workloads"

  workload {
    name      = var.name
    namespace = var.namespace
    profile   = var.tier

    target {
      selector = { app = var.name }
    }
    containers {
      name = var.name
      resources {
        requests {
          cpu    = var.requests.cpu
          memory = var.requests.memory
        }
      }
    }
    replicas {
      max = var.max_replicas
    }
  }
}

resource "kubernetes_manifest" "this" {
  for_each = data.towtank_autoscaling.this.manifests

  manifest = yamldecode(each.value)
  # Leaves to the autoscalers the fields that they write.
  computed_fields = data.towtank_autoscaling.this.computed_fields[each.key]
}
