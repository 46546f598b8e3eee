terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
    towtank    = { source = "towtank/towtank" }
  }
}

variable "max_replicas" { default = 20 }

data "towtank_autoscaling" "this" {
  documents = [file("shop.yaml"), file("platform.yaml")]

  workload {
    name      = "storefront"
    namespace = "shop"
    profile   = "web"
    replicas {
      min = 3
      max = var.max_replicas
    }
    scale_on { cpu = "60%" }
    # The API server respells this as 1500m, which must not show as drift.
    scale_on {
      pods {
        metric        = "requests"
        average_value = "1.5"
      }
    }
    schedules {
      name         = "office-hours"
      from         = "09:00"
      to           = "17:00"
      time_zone    = "UTC"
      min_replicas = 4
    }
  }

  workload {
    name      = "mailer"
    namespace = "shop"
    target { selector = { app = "mailer" } }
    containers {
      name = "mailer"
      resources {
        requests {
          cpu    = "100m"
          memory = "128Mi"
        }
      }
    }
    replicas {
      min = 2
      max = 8
    }
    scale_on {
      prometheus {
        server_address = "http://prometheus.monitoring:9090"
        query          = "sum(mail_queued{queue=\"out\"})"
        per_pod        = 20
      }
    }
  }

  node_pool {
    name           = "general"
    autoscaler     = "karpenter"
    cloud          = "aws"
    instance_types = ["m5.large", "m5.xlarge"]
  }
}

resource "kubernetes_manifest" "this" {
  for_each        = data.towtank_autoscaling.this.manifests
  manifest        = yamldecode(each.value)
  computed_fields = data.towtank_autoscaling.this.computed_fields[each.key]
}
