package provider_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/towtank/towtank/provider"
)

// These tests speak the plugin protocol, as Terraform does. Values are written
// as JSON would have them, with unknown for what is known only after apply.
type (
	object = map[string]any
	list   = []any
)

var unknown any = tftypes.UnknownValue

type server struct {
	tfprotov6.ProviderServer
	t      testing.TB
	schema *tfprotov6.GetProviderSchemaResponse
}

func serve(t testing.TB) *server {
	t.Helper()
	s := &server{ProviderServer: provider.NewServer("test"), t: t}
	s.schema = must(s.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
	equal(t, "", render(s.schema.Diagnostics))
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// render gives each diagnostic a line: "ERROR at workload[0].name: summary: detail".
func render(diags []*tfprotov6.Diagnostic) string {
	var b strings.Builder
	for _, d := range diags {
		at := ""
		for _, step := range d.Attribute.Steps() {
			if name, ok := step.(tftypes.AttributeName); ok {
				at += "." + string(name)
			} else {
				at += fmt.Sprintf("[%v]", step)
			}
		}
		fmt.Fprintf(&b, "%s at %s: %s: %s\n", d.Severity, strings.TrimPrefix(at, "."), d.Summary, strings.ReplaceAll(d.Detail, "\n", " "))
	}
	return b.String()
}

func encode(typ tftypes.Type, v any) *tfprotov6.DynamicValue {
	return new(must(tfprotov6.NewDynamicValue(typ, value(typ, v))))
}

func value(typ tftypes.Type, v any) tftypes.Value {
	switch v := v.(type) {
	case list:
		elements := []tftypes.Value{}
		for _, element := range v {
			elements = append(elements, value(typ.(tftypes.List).ElementType, element))
		}
		return tftypes.NewValue(typ, elements)
	case object:
		if v == nil {
			return tftypes.NewValue(typ, nil)
		}
		members := map[string]tftypes.Value{}
		if o, ok := typ.(tftypes.Object); ok {
			for name, inner := range o.AttributeTypes {
				members[name] = value(inner, nil)
			}
		}
		for name, member := range v {
			inner, _, err := tftypes.WalkAttributePath(typ, step(typ, name))
			members[name] = value(must(inner, err).(tftypes.Type), member)
		}
		return tftypes.NewValue(typ, members)
	}
	return tftypes.NewValue(typ, v)
}

func step(typ tftypes.Type, name string) *tftypes.AttributePath {
	if typ.Is(tftypes.Map{}) {
		return tftypes.NewAttributePath().WithElementKeyString(name)
	}
	return tftypes.NewAttributePath().WithAttributeName(name)
}

func decode(typ tftypes.Type, v *tfprotov6.DynamicValue) object {
	if v == nil {
		return nil
	}
	o, _ := plain(must(v.Unmarshal(typ))).(object)
	return o
}

func plain(v tftypes.Value) any {
	var (
		text     string
		flag     bool
		number   big.Float
		elements []tftypes.Value
		members  map[string]tftypes.Value
	)
	switch {
	case !v.IsKnown():
		return unknown
	case v.IsNull():
		return nil
	case v.As(&text) == nil:
		return text
	case v.As(&flag) == nil:
		return flag
	case v.As(&number) == nil:
		n, _ := number.Int64()
		return int(n)
	case v.As(&elements) == nil:
		l := list{}
		for _, element := range elements {
			l = append(l, plain(element))
		}
		return l
	}
	o := must(object{}, v.As(&members))
	for name, member := range members {
		o[name] = plain(member)
	}
	return o
}

// parse reads a value from JSON, in which the string "?" is unknown.
func parse(text string) object {
	var o object
	return markUnknown(must(&o, json.Unmarshal([]byte(text), &o))).(object)
}

func markUnknown(v any) any {
	switch v := v.(type) {
	case *object:
		return markUnknown(*v)
	case object:
		for name := range v {
			v[name] = markUnknown(v[name])
		}
	case list:
		for i := range v {
			v[i] = markUnknown(v[i])
		}
	case string:
		if v == "?" {
			return unknown
		}
	}
	return v
}

// with returns a copy of o with some members replaced.
func with(o, members object) object {
	o = maps.Clone(o)
	maps.Copy(o, members)
	return o
}
