package provider_test

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/towtank/towtank/schemas"
)

// The blocks are built from the syntax of the schemas; this test asks CUE's evaluator.
func TestBlocksHaveEveryFieldOfTheCUESchema(t *testing.T) {
	var text string
	for _, name := range []string{"common.cue", "workload.cue", "platform.cue"} {
		text += string(must(fs.ReadFile(schemas.FS, name)))
	}
	root := cuecontext.New().CompileString(strings.ReplaceAll(text, "package schemas\n", ""))
	at := func(path ...cue.Selector) cue.Value { return root.LookupPath(cue.MakePath(path...)) }
	want := slices.Concat(
		cueFields("workload", at(cue.Def("#Workload"), cue.Str("metadata").Required())),
		cueFields("workload", at(cue.Def("#Workload"), cue.Str("spec").Required())),
		cueFields("node_pool", at(cue.Def("#NodePool"))))
	equal(t, true, slices.Contains(want, "workload.behavior.scale_down.policies.period_seconds"))

	var got []string
	for _, b := range serve(t).schema.DataSourceSchemas[autoscaling].Block.BlockTypes {
		got = append(got, blockFields(t, b.TypeName, b.Block)...)
	}
	// These two are how HCL says an empty list, and an entry that is not a bare name.
	got = slices.DeleteFunc(got, func(path string) bool {
		return strings.HasSuffix(path, ".without") || path == "node_pool.instance_type"
	})
	for i := range got {
		got[i] = strings.Replace(got[i], ".instance_type.", ".instance_types.", 1)
	}
	equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
}

var hump = regexp.MustCompile(`([a-z])([A-Z])`)

func cueFields(prefix string, v cue.Value) (paths []string) {
	if v.IncompleteKind() == cue.ListKind {
		v = v.Unify(cuecontext.New().CompileString("[_]")).LookupPath(cue.MakePath(cue.Index(0)))
	}
	if v.IncompleteKind() != cue.StructKind {
		return nil
	}
	for fields := must(v.Fields(cue.Optional(true))); fields.Next(); {
		path := prefix + "." + strings.ToLower(hump.ReplaceAllString(fields.Selector().Unquoted(), "${1}_$2"))
		paths = append(append(paths, path), cueFields(path, fields.Value())...)
	}
	return paths
}

func blockFields(t *testing.T, prefix string, block *tfprotov6.SchemaBlock) (paths []string) {
	for _, a := range block.Attributes {
		path := prefix + "." + a.Name
		if a.Computed || a.NestedType != nil || a.Description == "" {
			t.Errorf("%s must be documented, and neither computed nor a nested attribute", path)
		}
		paths = append(paths, path)
	}
	for _, b := range block.BlockTypes {
		path := prefix + "." + b.TypeName
		paths = append(append(paths, path), blockFields(t, path, b.Block)...)
	}
	return paths
}
