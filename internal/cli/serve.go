package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/config"
	service "github.com/muster/muster/internal/server"
)

func newServeCommand() *cobra.Command {
	var (
		path  string
		names []string
		opts  = service.Options{Version: version()}
	)
	cmd := &cobra.Command{
		Use:     "serve --config FILE",
		Short:   "Run the service",
		Example: "  muster serve --config muster.toml\n  muster serve --config muster.toml --roles dhcp,explorer",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			if path == "" {
				return errors.New("--config is required; `muster config init` writes a starting file")
			}
			opts.Roles, err = service.ParseRoles(names)
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(path)
			if err != nil {
				return err
			}
			if opts.Log, err = service.NewLog(cfg.Log, cmd.ErrOrStderr()); err != nil {
				return err
			}
			running, err := service.Start(cmd.Context(), cfg, opts)
			if err != nil {
				return err
			}
			return running.Wait()
		},
	}
	cmd.Flags().StringVarP(&path, "config", "c", "", "the configuration `FILE`")
	cmd.Flags().StringSliceVar(&names, "roles", nil, fmt.Sprintf("the stages to run, of %v (default all)", service.Roles()))
	return cmd
}
