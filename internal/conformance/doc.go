// Package conformance is a test-only module that holds towtank to the real thing: the HPA and VPA
// controllers as libraries, and a control plane and Terraform as programs on loopback.
//
// Its tests need those programs on PATH and the test corpus at $TOWTANK_SHARED, and fail without them.
// Each proof has its own package, so that only those that need k8s.io/kubernetes pay for linking it.
package conformance
