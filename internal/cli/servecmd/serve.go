// Package servecmd holds the commands that run and configure the service: serve and config.
package servecmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/server"
)

func Commands() []*cobra.Command { return []*cobra.Command{newServeCommand(), newConfigCommand()} }

func newServeCommand() *cobra.Command {
	var path string
	var names []string
	var opts server.Options
	cmd := &cobra.Command{
		Use:     "serve --config FILE",
		Short:   "Run the service",
		Example: "  muster serve --config muster.toml\n  muster serve --config muster.toml --roles dhcp,explorer",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			if path == "" {
				return errors.New("--config is required; `muster config init` writes a starting file")
			}
			opts.Roles, err = server.ParseRoles(names)
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(path)
			if err != nil {
				return err
			}
			opts.Version = cmd.Root().Version
			opts.Log = server.NewLog(cfg.Log, cmd.ErrOrStderr())
			running, err := server.Start(cmd.Context(), cfg, opts)
			if err != nil {
				return err
			}
			return running.Wait()
		},
	}
	cmd.Flags().StringVarP(&path, "config", "c", "", "the configuration `FILE`")
	cmd.Flags().StringSliceVar(&names, "roles", nil,
		fmt.Sprintf("the stages to run, of %v (default all)", server.Roles()))
	return cmd
}
