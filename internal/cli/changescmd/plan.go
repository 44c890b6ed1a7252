package changescmd

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

// plan is the service's plan, and what it adds up to.
type plan struct {
	client.PlanPage

	Totals   []total   `json:"totals"`
	Estimate *estimate `json:"estimate,omitempty"`
}

func planCommand() *cobra.Command {
	var rack string
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "List what the service's settings would do to which hardware",
		Long: "List what the service's settings would do to which hardware, by the latest reports,\n" +
			"with totals and the least time that the flashes would take.\n" +
			"To see it before anything happens, run `muster pause` before you turn a setting on.",
		Example: "  muster pause && muster plan\n  muster plan --rack rack-07",
		Args:    cobra.NoArgs,
		RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, _ []string) (*plan, error) {
			return fetchPlan(cmd.Context(), c, rack)
		}, describePlan),
	}
	cmd.Flags().StringVar(&rack, "rack", "", "only the hardware in this `RACK`")
	return cmd
}

func fetchPlan(ctx context.Context, c *client.Client, rack string) (*plan, error) {
	if err := checkRack(ctx, c, rack); err != nil {
		return nil, err
	}
	page, err := c.Plan(ctx)
	if err != nil {
		return nil, err
	}
	page.Items = slices.DeleteFunc(page.Items, func(item client.Planned) bool { return rack != "" && item.Rack != rack })
	rollouts, err := client.Collect(c.Rollouts(ctx))
	return &plan{*page, totalsOf(page.Items), estimateOf(page, rollouts)}, err
}

// checkRack keeps a mistyped rack from reading as one that needs no change.
func checkRack(ctx context.Context, c *client.Client, rack string) error {
	if rack == "" {
		return nil
	}
	for r, err := range c.Racks(ctx) {
		if err != nil || r.ID == rack {
			return err
		}
	}
	return fmt.Errorf("no entry is in rack %q: `muster racks list` names the racks", rack)
}

func describePlan(p *kit.Printer, plan *plan) {
	for _, note := range plan.Notes {
		p.Prose("Note", note+".")
	}
	if len(plan.Items) == 0 {
		p.Line("These settings would change no hardware.")
		return
	}
	p.Header("BMC MAC,KIND,SERIAL,RACK,WHEN,WHAT,DETAIL")
	for _, c := range plan.Items {
		p.Row(c.MAC, c.Kind, c.Serial, c.Rack, c.When, c.What, c.Detail)
	}
	p.Line("")
	p.Header("WHAT,CHANGES,BMCS")
	for _, t := range plan.Totals {
		p.Row(t.What, t.Changes, t.BMCs)
	}
	if e := plan.Estimate; e != nil {
		line := fmt.Sprintf("the flashes take %s or more.", text.Span(int64(e.Seconds)))
		if e.Untimed > 0 {
			line += fmt.Sprintf(" That assumes %s a flash for %s that no BMC has run yet.",
				text.Span(assumedSeconds), text.Count(e.Untimed, "image"))
		}
		p.Line("")
		p.Prose("Estimate", line)
	}
}
