package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/pkg/inventory"
)

func newExpectedCommand() *cobra.Command {
	cmd := group("expected", "Import and list the hardware that the site should have", newImportCommand(), &cobra.Command{
		Use: "list", Short: "List the entries, without their logins", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return list(cmd, "/expected", url.Values{}, "BMC MAC,KIND,SERIAL,RESERVED IP,RACK,NAME", func(e inventory.Expected) []any {
				return []any{e.BMCMAC, e.Kind, e.Serial, e.BMCIP, e.Rack, e.Name}
			})
		},
	})
	cmd.AddCommand(newExpectedFindCommands()...)
	return cmd
}

func newImportCommand() *cobra.Command {
	var opts site.ImportOptions
	cmd := &cobra.Command{
		Use:     "import FILE",
		Short:   "Add and change entries from a file, all or none",
		Long:    "Add and change entries from a JSON file, all or none. A FILE of - is standard input.",
		Example: "  muster expected import site.json --dry-run\n  muster expected import site.json --replace",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readInput(cmd, args[0])
			if err != nil {
				return err
			}
			result, err := send[site.Imported](cmd, call{http.MethodPost, "/expected", url.Values{
				"name": {args[0]}, "replace": {strconv.FormatBool(opts.Replace)}, "dry_run": {strconv.FormatBool(opts.DryRun)},
			}, data})
			if err != nil {
				return err
			}
			for _, warning := range result.Warnings {
				warn(cmd, "warning: %s", warning)
			}
			return show(cmd, result, func(p *printer) { describeImport(p, result) })
		},
	}
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "check the file and show what would change")
	cmd.Flags().BoolVar(&opts.Replace, "replace", false, "also remove the entries that the file leaves out, of the kinds that it lists")
	return cmd
}

func readInput(cmd *cobra.Command, path string) (data []byte, err error) {
	if path == "-" {
		data, err = io.ReadAll(cmd.InOrStdin())
	} else {
		data, err = os.ReadFile(path)
	}
	if err == nil && len(data) == 0 {
		err = fmt.Errorf("%s is empty", path)
	}
	return data, err
}

func describeImport(p *printer, r site.Imported) {
	format := "Added %d, changed %d, removed %d; %d unchanged."
	if r.DryRun {
		format = "Would add %d, change %d, remove %d; %d unchanged."
		for i, macs := range [][]inventory.MAC{r.Added, r.Changed, r.Removed} {
			for _, mac := range macs {
				p.row([]string{"add", "change", "remove"}[i], mac)
			}
		}
	}
	p.line(format, len(r.Added), len(r.Changed), len(r.Removed), r.Unchanged)
}
