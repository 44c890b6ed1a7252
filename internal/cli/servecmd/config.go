package servecmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/config"
)

func newConfigCommand() *cobra.Command {
	return kit.Group("config", "Write or check a configuration file", newConfigInitCommand(), newConfigCheckCommand())
}

func newConfigInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [FILE]",
		Short:   "Write a commented starting file",
		Long:    "Write a commented starting file to standard output, or to FILE if there is none yet.",
		Example: "  muster config init muster.toml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "-" {
				return kit.ShowVerbatim(cmd, map[string]string{"config": config.Starter()}, config.Starter())
			}
			if err := createConfigFile(args[0]); err != nil {
				return err
			}
			return kit.ShowVerbatim(cmd, map[string]string{"file": args[0]}, "Wrote "+args[0]+".\n")
		},
	}
}

func createConfigFile(path string) error {
	// Private, because a database URL or the site password may be added to it.
	f, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: remove it, or name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = f.WriteString(config.Starter())
	return errors.Join(err, f.Close())
}
