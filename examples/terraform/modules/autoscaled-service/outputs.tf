output "objects" {
  description = "The objects that were applied, as KIND/NAMESPACE/NAME."
  value       = keys(kubernetes_manifest.this)
}

output "findings" {
  description = "The warnings and notes of the checks."
  value       = data.towtank_autoscaling.this.findings
}
