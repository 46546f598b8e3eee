// Package terraform holds the tests that run the provider under real Terraform and OpenTofu.
package terraform
