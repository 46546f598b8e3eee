# 4 pods at 90% of their request, against a target of 60%: 6.
output "replicas" {
  value = provider::towtank::hpa_desired_replicas(4, "90%", "60%")
}
