// Package source turns files, folders, kustomizations and standard input into
// documents that know their positions. Start at Document.
package source

import (
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/towtank/towtank/internal/finding"
)

// Document is one Kubernetes object or one document of intent.
type Document struct {
	// File is the path as the user gave it, and Line the document's first line.
	finding.Position
	// Dir is the folder that its relative paths start from.
	Dir        string
	APIVersion string
	// Object holds the kind, and the namespace and name as written.
	Object finding.Object
	// Origin, for a generated object, maps a field to the intent that caused it.
	Origin func(path []string) finding.Position

	tree *yaml.Node
}

// Tree returns the document's root mapping, with aliases and merge keys resolved. It must not be changed.
func (d *Document) Tree() *yaml.Node { return d.tree }

// At returns the position of a field, or of its nearest parent that exists.
// A list index is a path element in decimal.
func (d *Document) At(path ...string) finding.Position {
	if d.Origin != nil {
		return d.Origin(path)
	}
	at, node := d.Position, d.Tree()
	for _, step := range path {
		var key *yaml.Node
		if key, node = child(node, step); node == nil {
			break
		}
		at.Line = key.Line
	}
	return at
}

// child returns the entry of a mapping or list, and the node whose line stands for it.
func child(n *yaml.Node, step string) (key, value *yaml.Node) {
	switch n.Kind {
	case yaml.MappingNode:
		for i := 0; i+1 < len(n.Content); i += 2 {
			if n.Content[i].Value == step {
				return n.Content[i], n.Content[i+1]
			}
		}
	case yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Content) {
			return n.Content[i], n.Content[i]
		}
	}
	return nil, nil
}
