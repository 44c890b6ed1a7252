package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/text"
)

func newReprocessCommand() *cobra.Command {
	var (
		sel         site.Selection
		dryRun, yes bool
	)
	cmd := &cobra.Command{
		Use:   "reprocess [KEY...]",
		Short: "Take ready machines through preingestion and init again",
		Long: "Take ready machines, with their DPUs, through preingestion and init again under the same ids.\n" +
			"Every change that the settings allow is then made to them, restarts included; `muster plan`\n" +
			"lists those. A machine must match every filter.",
		Example: "  muster machines reprocess --rack rack-07\n  muster machines reprocess --reason firmware_outdated --yes",
		Args:    noEmptyKey,
		PreRunE: func(cmd *cobra.Command, keys []string) error {
			if sel.Keys = keys; len(keys)+len(sel.Racks)+len(sel.Labels) == 0 && sel.Reason == "" && !sel.All {
				return errors.New("name some machines, or give --rack, --label, --reason or --all")
			}
			return checkFilter(cmd, site.Filter{Reason: sel.Reason, Racks: sel.Racks})
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := reprocess(cmd, sel, dryRun || !yes)
			if err == nil && !dryRun && !yes && len(result.Machines) > 0 {
				result, err = confirmReprocess(cmd, result)
			}
			if err != nil {
				return err
			}
			return show(cmd, result, func(p *printer) { describeReprocessed(p, result) })
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&sel.Racks, "rack", nil, "only those in one of these `RACKS`")
	flags.StringToStringVar(&sel.Labels, "label", nil, "only those with all of these labels, as `KEY=VALUE`")
	flags.StringVar((*string)(&sel.Reason), "reason", "", "only those with this `REASON` or alert, on themselves or on a DPU")
	flags.BoolVar(&sel.All, "all", false, "every ready machine")
	flags.BoolVar(&dryRun, "dry-run", false, "only list them")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func reprocess(cmd *cobra.Command, sel site.Selection, dryRun bool) (site.Reprocessed, error) {
	return send[site.Reprocessed](cmd, call{http.MethodPost, "/machines/reprocess", url.Values{"dry_run": {strconv.FormatBool(dryRun)}}, store.JSON(sel)})
}

// confirmReprocess acts on exactly the machines that it showed.
func confirmReprocess(cmd *cobra.Command, preview site.Reprocessed) (site.Reprocessed, error) {
	if err := printTo(cmd.ErrOrStderr(), func(p *printer) { describeReprocessed(p, preview) }); err != nil {
		return preview, err
	}
	if err := confirm(cmd, "They may be flashed and restarted."); err != nil {
		return preview, err
	}
	var shown site.Selection
	for _, m := range preview.Machines {
		shown.Keys = append(shown.Keys, m.ID.String())
	}
	result, err := reprocess(cmd, shown, false)
	result.NotReady = preview.NotReady
	return result, err
}

func describeNotReady(p *printer, endpoints []site.Endpoint) {
	if len(endpoints) == 0 {
		return
	}
	p.line("Matching, but not ready: %s. They get what the settings ask for without being reprocessed.",
		text.Count(len(endpoints), "BMC"))
	p.header("BMC MAC,KIND,SERIAL,RACK,STATE,REASON")
	for _, e := range endpoints[:min(len(endpoints), previewed)] {
		p.row(e.MAC, e.Kind, serialOf(e), e.Rack, e.State, e.Reason)
	}
	if more := len(endpoints) - previewed; more > 0 {
		p.line("… and %d more; -o json lists all.", more)
	}
	p.line("")
}

func describeReprocessed(p *printer, r site.Reprocessed) {
	describeNotReady(p, r.NotReady)
	if len(r.Machines) == 0 {
		p.line("No ready machine matches.")
		return
	}
	what := fmt.Sprintf("%d machines and their DPUs", len(r.Machines))
	if len(r.Machines) == 1 {
		what = "1 machine and its DPUs"
	}
	if !r.DryRun {
		p.line("Reprocessing %s.", what)
		return
	}
	p.header("ID,KIND,SERIAL,RACK,DPUS")
	for _, m := range r.Machines {
		p.row(m.ID, m.Kind, m.Serial, m.Rack, len(m.DPUIDs))
	}
	p.line("Would reprocess %s.", what)
}
