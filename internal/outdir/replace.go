package outdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Replace gives one file new content in one step, so that a failure leaves the old whole.
// It keeps the file's permissions and any link to it, and creates a file that is missing.
func Replace(name string, data []byte) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	mode := fileMode
	if info, err := os.Stat(name); err == nil {
		if mode = info.Mode().Perm(); !info.Mode().IsRegular() {
			return fmt.Errorf("it is %s", describe(info))
		}
	}
	staged, err := os.CreateTemp(filepath.Dir(name), reservedPrefix+"*")
	if err != nil {
		return cause(err)
	}
	defer os.Remove(staged.Name())
	_, err = staged.Write(data)
	if err = errors.Join(err, staged.Chmod(mode), staged.Sync(), staged.Close()); err == nil {
		err = os.Rename(staged.Name(), name)
	}
	return cause(err)
}
