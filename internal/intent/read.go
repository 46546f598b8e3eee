package intent

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/schema"
)

// reader checks one document against the schema. It goes field by field,
// because a unification of the whole reports one mistake and hides the rest.
type reader struct {
	verdicts *verdicts
	root     *schema.Field
	object   finding.Object
	// origin is stamped on every value, with the value's own line.
	origin   Origin
	problems finding.Problems
}

func (r *reader) complain(at finding.Position, path, message, fix string) {
	r.problems = append(r.problems, finding.Problem{Position: at, Object: r.object, Field: path, Message: message, Fix: fix})
}

func (r *reader) refuse(v *value, path, message, fix string) *value {
	r.complain(v.origin.Position, path, message, fix)
	v.bad = true
	return v
}

func (r *reader) originAt(line int) Origin {
	origin := r.origin
	if origin.File != "" {
		origin.Line = line
	}
	return origin
}

// read checks a node, whose key or list entry is on the given line.
func (r *reader) read(n *yaml.Node, f *schema.Field, path string, line int) *value {
	v := &value{field: f, origin: r.originAt(line)}
	switch {
	case f.Type == schema.List:
		return r.readList(v, n, path)
	case f.Shorthand != "" && n.Kind == yaml.ScalarNode:
		v.set(f.Shorthand, r.read(n, f.Lookup(f.Shorthand), path, line))
		return v
	case f.Type != schema.Object && f.Type != schema.Map:
		return r.readScalar(v, n, path)
	case n.Kind != yaml.MappingNode:
		return r.refuse(v, path, "want a mapping, not "+describe(n), sketch(f))
	}
	for i := 0; i+1 < len(n.Content); i += 2 {
		r.readEntry(v, n.Content[i], n.Content[i+1], n, path)
	}
	r.checkPresence(v, path)
	return v
}

func (r *reader) readList(v *value, n *yaml.Node, path string) *value {
	entries := n.Content
	switch n.Kind {
	case yaml.MappingNode:
		return r.refuse(v, path, "want a list, not a mapping", `start each entry with "- "`)
	case yaml.ScalarNode:
		entries = []*yaml.Node{n}
	}
	for i, entry := range entries {
		if !null(entry) {
			v.items = append(v.items, r.read(entry, v.field.Elem, index(path, i), entry.Line))
		}
	}
	return v
}

func (r *reader) readEntry(v *value, key, n, parent *yaml.Node, path string) {
	name, f := key.Value, v.field.Elem
	if v.field.Type == schema.Map {
		r.checkKey(v.field, name, r.originAt(key.Line).Position, path)
	} else if f = v.field.Lookup(name); f == nil {
		meant, fix := suggestField(r.root, v.field, name)
		r.complain(r.originAt(key.Line).Position, join(path, name), "unknown field", fix)
		// Standing in for the field that was meant keeps one slip from being reported twice.
		if meant != "" && !hasKey(parent, meant) {
			v.set(meant, &value{field: v.field.Lookup(meant), bad: true})
		}
		return
	}
	if !null(n) {
		v.set(name, r.read(n, f, join(path, name), key.Line))
	}
}

func (r *reader) checkPresence(v *value, path string) {
	for _, f := range v.field.Fields {
		if f.Required && v.get(f.Name) == nil {
			r.complain(v.origin.Position, join(path, f.Name), "missing required field", "add "+f.Name+": "+f.Wanted())
		}
	}
	if v.field.OneOf == nil {
		return
	}
	set := slices.DeleteFunc(slices.Clone(v.field.OneOf), func(name string) bool { return v.get(name) == nil })
	if len(set) == 0 {
		r.refuse(v, path, "missing required field", "add one of "+alternatives(v.field.OneOf))
	} else if len(set) > 1 {
		r.refuse(v, path, strings.Join(set, " and ")+" cannot be combined", "keep one, or give each an entry of its own")
	}
}

// suggestField returns the sibling that an unknown key was meant to be, if any, and the advice.
func suggestField(root, parent *schema.Field, key string) (meant, fix string) {
	names := parent.Names()
	near, ok := finding.Nearest(key, names)
	// A field that exists elsewhere was misplaced, unless a sibling is only a letter away.
	if home := locate(root, key); home != "" && (!ok || max(len(near)-len(key), len(key)-len(near)) > 1) {
		if own, found := strings.CutSuffix(strings.ToLower(key), strings.ToLower(parent.Name)); found && parent.Lookup(own) != nil {
			meant = own
		}
		return meant, "did you mean " + home + "?"
	}
	if ok {
		return near, fmt.Sprintf("did you mean %q?", near)
	}
	for _, name := range names {
		if short, long := strings.ToLower(key), strings.ToLower(name); len(key) > 2 && (strings.HasPrefix(long, short) || strings.HasPrefix(short, long)) {
			return name, fmt.Sprintf("did you mean %q?", name)
		}
	}
	return "", "the fields here are " + strings.Join(names, ", ")
}

// locate finds a misplaced key elsewhere in the kind, nearest to the root
// first. It also reads minReplicas as replicas.min.
func locate(root *schema.Field, key string) string {
	type place struct {
		path  string
		field *schema.Field
	}
	for queue := []place{{"", root}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.field.Elem != nil {
			queue = append(queue, place{at.path + "[]", at.field.Elem})
		}
		for _, f := range at.field.Fields {
			if f.Name == key || strings.EqualFold(f.Name+at.field.Name, key) {
				return join(at.path, f.Name)
			}
			queue = append(queue, place{join(at.path, f.Name), f})
		}
	}
	return ""
}

// null also holds for a list of nothing but bare dashes, which must not replace a profile's list.
func null(n *yaml.Node) bool {
	if n.Kind == yaml.SequenceNode && len(n.Content) > 0 {
		return !slices.ContainsFunc(n.Content, func(entry *yaml.Node) bool { return !null(entry) })
	}
	return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func hasKey(mapping *yaml.Node, key string) bool {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return true
		}
	}
	return false
}
