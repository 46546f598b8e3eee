data "towtank_autoscaling" "shop" {
  documents = [file("${path.module}/shop.yaml")]
  base_dir  = path.module

  workload {
    name      = "storefront"
    namespace = "shop"
    profile   = "web"

    replicas {
      min = 3
      max = 20
    }
    scale_on {
      cpu = "60%"
    }
  }
}
