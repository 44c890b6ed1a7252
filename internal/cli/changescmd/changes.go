// Package changescmd holds the commands that govern changes to hardware across the site:
// plan, pause, resume and rollouts.
package changescmd

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
)

func Commands() []*cobra.Command {
	rollouts := kit.ListCommand("Show how each image has fared", "  muster rollouts list", (*client.Client).Rollouts,
		"ID,IMAGE,SUCCESSES,FAILURES IN A ROW,STOPPED,LAST ERROR", func(r client.Rollout) []any {
			return []any{r.ID, r.Description, r.Successes, r.Failures, r.Stopped, r.LastError}
		})
	resumeRollout := &cobra.Command{
		Use: "resume ID", Short: "Let a stopped image go to more BMCs", Args: kit.OneKey,
		Example: "  muster rollouts resume 3f9a0c41d2e7",
		RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, args []string) (*client.Result, error) {
			return c.ResumeRollout(cmd.Context(), args[0])
		}, kit.DescribeResult),
	}
	return []*cobra.Command{
		{
			Use:   "plan",
			Short: "List what the service's settings would do to which hardware",
			Long: "List what the service's settings would do to which hardware, by the latest reports.\n" +
				"To see it before anything happens, run `muster pause` before you turn a setting on.",
			Example: "  muster pause && muster plan",
			Args:    cobra.NoArgs,
			RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, _ []string) (*client.PlanPage, error) {
				return c.Plan(cmd.Context())
			}, describePlan),
		},
		{
			Use: "pause", Short: "Hold every change to hardware", Example: "  muster pause", Args: cobra.ExactArgs(0),
			RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, _ []string) (*client.Result, error) {
				return c.PauseChanges(cmd.Context())
			}, kit.DescribeResult),
		},
		{
			Use: "resume", Short: "Let changes to hardware go on", Example: "  muster resume", Args: cobra.ExactArgs(0),
			RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, _ []string) (*client.Result, error) {
				return c.ResumeChanges(cmd.Context())
			}, kit.DescribeResult),
		},
		kit.Group("rollouts", "Show and resume firmware roll-outs", rollouts, resumeRollout),
	}
}

func describePlan(p *kit.Printer, plan *client.PlanPage) {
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
}
