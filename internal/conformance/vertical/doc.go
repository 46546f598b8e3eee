// Package vertical compares the VPA model with the upstream recommender, updater and admission packages.
package vertical
