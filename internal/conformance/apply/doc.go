// Package apply proves that the real programs which receive towtank's output take all of it:
// kustomize, an API server, Flux's apply library, Prometheus and Terraform.
package apply
