package controlplane

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
)

// Shared returns a path inside the test corpus at $TOWTANK_SHARED, and fails the test if it is missing.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("TOWTANK_SHARED")
	if root == "" {
		t.Fatal("set TOWTANK_SHARED to the folder that holds corpus/")
	}
	path := filepath.Join(append([]string{root}, elem...)...)
	_, err := os.Stat(path)
	must(t, err)
	return path
}

// InstallCRDs installs the named files of corpus/crds and waits until clients can discover their kinds.
// With no names it installs one definition of every kind, taking the AWS flavour of Karpenter's NodePool.
func (c *ControlPlane) InstallCRDs(t testing.TB, files ...string) {
	t.Helper()
	if len(files) == 0 {
		files = []string{"argocd-applications.yaml", "cronhpa.yaml", "flux-kustomizations.yaml",
			"karpenter-aws-nodepools.yaml", "keda-scaledobjects.yaml", "vpa.yaml"}
	}
	var definitions []*unstructured.Unstructured
	for _, file := range files {
		definitions = append(definitions, readObjects(t, Shared(t, "corpus", "crds", file))...)
	}
	client, err := dynamic.NewForConfig(c.Config)
	must(t, err)
	crds := client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	var kinds []schema.GroupKind
	for _, crd := range definitions {
		_, err := crds.Create(t.Context(), crd, metav1.CreateOptions{})
		must(t, err)
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		kinds = append(kinds, schema.GroupKind{Group: group, Kind: kind})
	}
	finder, err := discovery.NewDiscoveryClientForConfig(c.Config)
	must(t, err)
	c.Eventually(t, "the custom resources to be served", func() error {
		groups, err := restmapper.GetAPIGroupResources(finder)
		if err != nil {
			return err
		}
		mapper := restmapper.NewDiscoveryRESTMapper(groups)
		for _, kind := range kinds {
			if _, err := mapper.RESTMapping(kind); err != nil {
				return err
			}
		}
		return nil
	})
}

func readObjects(t testing.TB, path string) (objects []*unstructured.Unstructured) {
	t.Helper()
	f, err := os.Open(path)
	must(t, err)
	defer f.Close()
	for decoder := yaml.NewYAMLOrJSONDecoder(f, 4096); ; {
		doc := &unstructured.Unstructured{}
		err := decoder.Decode(&doc.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if doc.Object != nil {
			objects = append(objects, doc)
		}
	}
}
