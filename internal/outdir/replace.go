package outdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Replace gives one file new content in one step, so that a failure leaves the old whole.
func Replace(name string, data []byte) error {
	staged, err := Stage(name)
	if err != nil {
		return err
	}
	defer staged.Discard()
	if _, err := staged.Write(data); err != nil {
		return cause(err)
	}
	return staged.Commit()
}

// Staged is the coming content of one file.
type Staged struct {
	*os.File
	target string
	mode   os.FileMode
}

// Stage begins to replace a file, or to create it. Its permissions and any link to it are kept.
func Stage(name string) (*Staged, error) {
	s := &Staged{target: name, mode: fileMode}
	if target, err := filepath.EvalSymlinks(name); err == nil {
		s.target = target
	}
	if info, err := os.Stat(s.target); err == nil {
		if s.mode = info.Mode().Perm(); !info.Mode().IsRegular() {
			return nil, fmt.Errorf("it is %s", describe(info))
		}
	}
	var err error
	s.File, err = os.CreateTemp(filepath.Dir(s.target), reservedPrefix+"*")
	return s, cause(err)
}

// Commit puts what was written in the file's place.
func (s *Staged) Commit() error {
	err := errors.Join(s.Chmod(s.mode), s.Sync(), s.Close())
	if err == nil {
		err = os.Rename(s.Name(), s.target)
	}
	return cause(err)
}

// Discard drops what was written, unless it has been committed.
func (s *Staged) Discard() {
	_ = s.Close()
	_ = os.Remove(s.Name())
}
