//go:build integration

package cluster_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/towtank/towtank/internal/cluster/clustertest"
)

func TestRealManifestsResolve(t *testing.T) {
	// The counts are of workloads, autoscalers that find their target, and pools.
	for path, want := range map[string][3]int{
		"sock-shop": {14, 7, 0}, "otlp-k8s-ingest": {1, 1, 0}, "vpa-examples": {2, 2, 0}, "home-ops": {0, 0, 0},
		"karpenter-blueprints/od-spot-split": {1, 0, 2},
	} {
		c, _ := clustertest.Read(t, filepath.Join(os.Getenv("TOWTANK_SHARED"), "corpus", "real", path))
		got := [3]int{len(c.Workloads), 0, len(c.Pools)}
		for _, w := range c.Workloads {
			got[1] += len(w.HPAs) + len(w.VPAs)
		}
		if got != want {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}
