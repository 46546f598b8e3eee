package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"
)

// doMainJob runs the examples with installed binaries, in an empty home folder.
func doMainJob(t *testing.T, cli, provider, want string) {
	t.Helper()
	home := shell{t: t, dir: t.TempDir()}
	home = home.with("HOME="+home.dir, "CHECKPOINT_DISABLE=1", "TF_INPUT=0")
	for _, command := range [][]string{{cli, "version"}, {provider, "-version"}} {
		words := strings.Fields(home.run(command[0], command[1]))
		if len(words) == 0 || strings.TrimPrefix(words[len(words)-1], "v") != want {
			t.Errorf("%v says %q, want version %s", command, words, want)
		}
	}

	must(t, os.CopyFS(filepath.Join(home.dir, "shop"), os.DirFS(repository+"/examples/shop")))
	home.run(cli, "check", "shop")
	home.run(cli, "simulate", "shop")
	home.run(cli, "generate", "shop", "--output", "out")
	built := home.run("kustomize", "build", "out")
	for _, kind := range []string{"HorizontalPodAutoscaler", "ScaledObject", "VerticalPodAutoscaler", "NodePool"} {
		if !strings.Contains(built, "\nkind: "+kind+"\n") {
			t.Errorf("the output has no %s:\n%s", kind, built)
		}
	}

	// With only this folder to look in, init asks no registry.
	mirror := t.TempDir()
	folder := filepath.Join(mirror, "registry.terraform.io/towtank/towtank", version, platform)
	must(t, os.MkdirAll(folder, 0o755))
	must(t, os.Rename(provider, filepath.Join(folder, filepath.Base(provider))))
	quickstart := shell{t: t, dir: repository + "/examples/terraform/quickstart"}
	home.write("main.tf", quickstart.read("main.tf"))
	home.write("shop.yaml", quickstart.read("shop.yaml"))
	must(t, os.RemoveAll(filepath.Join(home.dir, "out")))
	home.run("terraform", "init", "-plugin-dir="+mirror)
	home.run("terraform", "apply", "-auto-approve", "-var=max_replicas=23")
	var hpa autoscalingv2.HorizontalPodAutoscaler
	must(t, yaml.Unmarshal(home.read("out/shop/storefront.yaml"), &hpa))
	if hpa.Kind != "HorizontalPodAutoscaler" || hpa.Spec.MaxReplicas != 23 {
		t.Errorf("the provider wrote %+v, want an HPA with maxReplicas 23", hpa)
	}
}
