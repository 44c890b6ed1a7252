// Package acceptcmd holds the commands of acceptance: accept, sku, waive and waivers.
package acceptcmd

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/operator/report"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func Commands() []*cobra.Command {
	return []*cobra.Command{newAcceptCommand(), newSKUCommand(), newWaiveCommand(), newWaiversCommand()}
}

type acceptRun struct {
	racks []string
	file  string
	// form is what the file's ending asks for.
	form report.Form
}

func newAcceptCommand() *cobra.Command {
	var r acceptRun
	cmd := &cobra.Command{
		Use: "accept", Short: "Give each machine's verdict, and write the report to sign", Args: cobra.NoArgs,
		Long: "Give the verdict on all expected hardware, by rack, and the punch list. It exits 1 unless all are\n" +
			"accepted, and writes the file either way. The file's ending picks HTML, XLSX or CSV.",
		Example: "  muster accept\n  muster accept --rack A01 --file A01.html\n" +
			"  muster accept -o json | jq '.items[] | select(.verdict == \"rejected\")'",
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("file") {
				r.form, err = report.ForFile(r.file)
			}
			return errors.Join(err, kit.CheckFilter(cmd, client.Filter{Racks: r.racks}))
		},
		RunE: kit.WithClient(r.run),
	}
	cmd.Flags().StringSliceVar(&r.racks, "rack", nil, "only these `RACKS`")
	cmd.Flags().StringVarP(&r.file, "file", "f", "", "also write the report to `FILE`: .html, .xlsx or .csv")
	return cmd
}

func (r *acceptRun) run(cmd *cobra.Command, c *client.Client, _ []string) error {
	// The file is opened first, so that a wrong path costs no reading of the site.
	out, err := kit.CreateOutput(r.file, cmd.OutOrStdout(), false)
	if err != nil {
		return err
	}
	defer out.Discard()
	a, err := kit.Acceptance(cmd.Context(), c, client.AcceptanceFilter{Racks: r.racks, Parts: r.form.NeedsParts})
	if err != nil {
		return err
	}
	site := report.Site{At: a.At.Local(), Racks: r.racks, Version: cmd.Root().Version, Items: a.Items}
	if r.file != "" {
		if err := r.form.Write(out, site); err != nil {
			return fmt.Errorf("cannot write %s: %w", r.file, err)
		}
		if err := out.Commit(); err != nil {
			return err
		}
		kit.Warn(cmd, "Wrote %s.", r.file)
	}
	if kit.WantsJSON(cmd) {
		err = export.WriteAcceptance(cmd.OutOrStdout(), *a, export.Infallible(slices.Values(a.Items)))
	} else {
		err = report.Text(cmd.OutOrStdout(), site)
	}
	return errors.Join(err, shortfall(a))
}

// shortfall is the error for a site that cannot be signed for.
func shortfall(a *client.Acceptance) error {
	switch {
	case a.AllAccepted:
		return nil
	case a.Total() == 0:
		return errors.New("nothing is accepted, since nothing is expected: see `muster expected import`")
	}
	others := maps.Clone(a.Counts)
	delete(others, inventory.VerdictAccepted)
	return fmt.Errorf("%d of %d are not accepted: %s",
		a.Total()-a.Counts[inventory.VerdictAccepted], a.Total(), kit.CountVerdicts(others))
}
