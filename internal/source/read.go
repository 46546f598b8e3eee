package source

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/towtank/towtank/internal/finding"
)

// Read returns the documents of files, folders and, for "-", stdin.
func Read(paths []string, stdin io.Reader) (docs []*Document, gaps []finding.Gap, err error) {
	add := func(name string, data []byte, err error) error {
		if err != nil {
			return err
		}
		more, err := Parse(name, filepath.Dir(name), data)
		docs = append(docs, more...)
		return err
	}
	for _, path := range paths {
		if path == "-" {
			data, readErr := io.ReadAll(stdin)
			err = add("<stdin>", data, readErr)
		} else {
			err = filepath.WalkDir(path, func(name string, e fs.DirEntry, err error) error {
				if ext := filepath.Ext(name); err != nil || e.IsDir() || name != path && ext != ".yaml" && ext != ".yml" && ext != ".json" {
					return err
				}
				data, err := os.ReadFile(name)
				return add(name, data, err)
			})
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return docs, nil, nil
}
