package cli

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed starter
var starter embed.FS

func newInit(env Environment) *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a Platform, a Workload and a Scenario to start from",
		Long:    "Writes three small files that pass as they are into DIR, or the working directory. It overwrites nothing.",
		Example: "  towtank init autoscaling\n  towtank generate autoscaling -o out",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			files, err := fs.Sub(starter, "starter")
			if err != nil {
				return err
			}
			names, err := fs.Glob(files, "*")
			if err != nil {
				return err
			}
			for _, name := range names {
				if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
					return fmt.Errorf("%s exists, so nothing was written; name another folder", filepath.Join(dir, name))
				}
			}
			if err := os.CopyFS(dir, files); err != nil {
				return err
			}
			for _, name := range names {
				fmt.Fprintln(env.Stdout, filepath.Join(dir, name))
			}
			fmt.Fprintf(env.Stderr, "Next: towtank generate %s -o out\n", dir)
			return nil
		},
	}
}
