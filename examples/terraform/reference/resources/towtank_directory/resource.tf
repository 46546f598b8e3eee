resource "towtank_directory" "shop" {
  path  = "${path.module}/out"
  files = data.towtank_autoscaling.shop.files
}
