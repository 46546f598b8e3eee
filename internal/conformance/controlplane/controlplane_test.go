package controlplane_test

import (
	"os/exec"
	"testing"

	"github.com/towtank/towtank/internal/conformance/controlplane"
)

func TestKubectlCanListCustomResourcesThroughTheKubeconfig(t *testing.T) {
	c := controlplane.Start(t)
	c.InstallCRDs(t)
	kinds := "verticalpodautoscalers,cronhorizontalpodautoscalers,scaledobjects,nodepools"
	out, err := exec.Command("kubectl", "--kubeconfig", c.Kubeconfig, "--cache-dir", t.TempDir(), "get", kinds).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl: %v\n%s", err, out)
	}
}
