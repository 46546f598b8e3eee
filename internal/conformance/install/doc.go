// Package install proves that both binaries work outside the checkout, from a release archive and from go install.
package install
