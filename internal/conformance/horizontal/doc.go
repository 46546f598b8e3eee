// Package horizontal compares the HPA model with the Kubernetes controller, run as a library under a fake clock.
package horizontal
