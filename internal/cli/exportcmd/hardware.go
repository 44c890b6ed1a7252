package exportcmd

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/pkg/client"
)

func newTableCommand(name, short string, table export.HardwareTable) *cobra.Command {
	var racks []string
	var file string
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		Long: short + ", as CSV. It holds all expected hardware,\n" +
			"whatever its verdict. A machine that has not been read whole is named on stderr.",
		Example: fmt.Sprintf("  muster export %s --file %[1]s.csv\n  muster export %[1]s --rack A01 -o json", name),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if strings.EqualFold(filepath.Ext(file), ".xlsx") {
				return fmt.Errorf("this table is CSV; `muster accept --file` writes a workbook that has the %s", name)
			}
			return kit.CheckFilter(cmd, client.Filter{Racks: racks})
		},
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			out, err := kit.CreateOutput(file, cmd.OutOrStdout(), false)
			if err != nil {
				return err
			}
			defer out.Discard()
			site, err := kit.Acceptance(cmd.Context(), c, client.AcceptanceFilter{Racks: racks, Parts: true})
			if err != nil {
				return err
			}
			result, err := table.Write(out, site.Items, export.Options{JSON: kit.WantsJSON(cmd)})
			if err == nil {
				err = out.Commit()
			}
			if err != nil {
				return err
			}
			describeExport(cmd, &client.Handoff{}, result)
			if file != "" || result.Written == 0 {
				kit.Warn(cmd, "Rows exported: %d.", result.Written)
			}
			return nil
		}),
	}
	cmd.Flags().StringSliceVar(&racks, "rack", nil, "only those in one of these `RACKS`")
	cmd.Flags().StringVarP(&file, "file", "f", "", "write to `FILE` instead of stdout")
	return cmd
}
