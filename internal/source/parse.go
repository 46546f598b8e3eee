package source

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"github.com/towtank/towtank/internal/finding"
)

type aliasBudget struct{ values, bytes atomic.Int64 }

func (b *aliasBudget) take(size int) bool {
	return b.values.Add(1) <= maxAliasValues && b.bytes.Add(int64(size)) <= maxAliasBytes
}

// Parse reads YAML or JSON from memory; name stands for it in positions, and dir is where its relative paths start.
func Parse(name, dir string, data []byte) ([]*Document, error) {
	var docs []*Document
	p := packer{spare: new(aliasBudget)}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var n yaml.Node
		if err := decoder.Decode(&n); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, finding.Problems{{Position: finding.Position{File: name}, Message: err.Error()}}
		}
		root, problem := p.pack(n.Content[0])
		if problem != nil {
			problem.File = name
			return nil, finding.Problems{*problem}
		}
		if root.is(tagMap) {
			docs = append(docs, newDocument(name, dir, root))
		}
	}
}
