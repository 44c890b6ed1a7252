package fleetcmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

func newReprocessCommand() *cobra.Command {
	var sel client.Selection
	var dryRun, yes bool
	cmd := &cobra.Command{
		Use:   "reprocess [KEY...]",
		Short: "Take ready machines through preingestion and init again",
		Long: "Take ready machines, with their DPUs, through preingestion and init again under the same ids.\n" +
			"Every change that the settings allow is then made to them, restarts included; `muster plan`\n" +
			"lists those. A machine must match every filter.",
		Example: "  muster machines reprocess --rack rack-07\n  muster machines reprocess --reason firmware_outdated --yes",
		Args:    kit.NoEmptyKey,
		PreRunE: func(cmd *cobra.Command, keys []string) error {
			sel.Keys = keys
			if len(keys)+len(sel.Racks)+len(sel.Labels) == 0 && sel.Reason == "" && !sel.All {
				return errors.New("name some machines, or give --rack, --label, --reason or --all")
			}
			return kit.CheckFilter(cmd, client.Filter{Reason: sel.Reason, Racks: sel.Racks})
		},
		RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, _ []string) (*client.Reprocessed, error) {
			result, err := c.Reprocess(cmd.Context(), sel, dryRun || !yes)
			if err != nil || dryRun || yes || len(result.Machines) == 0 {
				return result, err
			}
			return confirmReprocess(cmd, c, result)
		}, describeReprocessed),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&sel.Racks, "rack", nil, "only those in one of these `RACKS`")
	flags.StringToStringVar(&sel.Labels, "label", nil, "only those with all of these labels, as `KEY=VALUE`")
	flags.StringVar((*string)(&sel.Reason), "reason", "",
		"only those with this `REASON` or alert, on themselves or on a DPU")
	flags.BoolVar(&sel.All, "all", false, "every ready machine")
	flags.BoolVar(&dryRun, "dry-run", false, "only list them")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

// confirmReprocess acts on exactly the machines that it showed.
func confirmReprocess(cmd *cobra.Command, c *client.Client, preview *client.Reprocessed) (*client.Reprocessed, error) {
	err := kit.Confirm(cmd, "They may be flashed and restarted.", func(p *kit.Printer) { describeReprocessed(p, preview) })
	if err != nil {
		return nil, err
	}
	shown := client.Selection{Keys: column.Of(preview.Machines, func(m client.Machine) string { return m.ID.String() })}
	result, err := c.Reprocess(cmd.Context(), shown, false)
	if err != nil {
		return nil, err
	}
	result.NotReady = preview.NotReady
	return result, nil
}

func describeReprocessed(p *kit.Printer, r *client.Reprocessed) {
	if len(r.NotReady) > 0 {
		p.Line("Matching, but not ready: %s. They get what the settings ask for without being reprocessed.",
			text.Count(len(r.NotReady), "BMC"))
		p.Header("BMC MAC,KIND,SERIAL,RACK,STATE,REASON")
		for _, e := range r.NotReady[:min(len(r.NotReady), previewed)] {
			p.Row(e.MAC, e.Kind, kit.SerialOf(e), e.Rack, e.State, e.Reason)
		}
		if more := len(r.NotReady) - previewed; more > 0 {
			p.Line("… and %d more; -o json lists all.", more)
		}
		p.Line("")
	}
	if len(r.Machines) == 0 {
		p.Line("No ready machine matches.")
		return
	}
	what := fmt.Sprintf("%d machines and their DPUs", len(r.Machines))
	if len(r.Machines) == 1 {
		what = "1 machine and its DPUs"
	}
	if !r.DryRun {
		p.Line("Reprocessing %s.", what)
		return
	}
	p.Header("ID,KIND,SERIAL,RACK,DPUS")
	for _, m := range r.Machines {
		p.Row(m.ID, m.Kind, m.Serial, m.Rack, len(m.DPUIDs))
	}
	p.Line("Would reprocess %s.", what)
}
