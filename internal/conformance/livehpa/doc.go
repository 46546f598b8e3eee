// Package livehpa compares the HPA model with kube-controller-manager, run against a real API server on loopback.
package livehpa
