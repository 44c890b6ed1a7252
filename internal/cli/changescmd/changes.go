// Package changescmd holds the commands that govern changes to hardware across the site:
// plan, pause, resume and rollouts.
package changescmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
)

// Commands returns the group's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{
		newPlanCommand(), newRolloutsCommand(),
		newSwitchCommand("pause", "Hold every change to hardware", (*client.Client).PauseChanges),
		newSwitchCommand("resume", "Let changes to hardware go on", (*client.Client).ResumeChanges),
	}
}

func newPlanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "plan",
		Short: "List what the service's settings would do to which hardware",
		Long: "List what the service's settings would do to which hardware, by the latest reports.\n" +
			"To see it before anything happens, run `muster pause` before you turn a setting on.",
		Example: "  muster pause && muster plan",
		Args:    cobra.NoArgs,
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			plan, err := c.Plan(cmd.Context())
			if err != nil {
				return err
			}
			return kit.Show(cmd, plan, func(p *kit.Printer) {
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
			})
		}),
	}
}

func newSwitchCommand(name, short string, send func(*client.Client, context.Context) (*client.Result, error)) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Example: "  muster " + name, Args: cobra.ExactArgs(0),
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			result, err := send(c, cmd.Context())
			if err != nil {
				return err
			}
			return kit.ShowResult(cmd, result)
		}),
	}
}

func newRolloutsCommand() *cobra.Command {
	list := kit.ListCommand("Show how each image has fared", "  muster rollouts list", (*client.Client).Rollouts,
		"ID,IMAGE,SUCCESSES,FAILURES IN A ROW,STOPPED,LAST ERROR",
		func(r client.Rollout) []any {
			return []any{r.ID, r.Description, r.Successes, r.Failures, r.Stopped, r.LastError}
		})
	resume := &cobra.Command{
		Use: "resume ID", Short: "Let a stopped image go to more BMCs", Args: kit.OneKey,
		Example: "  muster rollouts resume 3f9a0c41d2e7",
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			result, err := c.ResumeRollout(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return kit.ShowResult(cmd, result)
		}),
	}
	return kit.Group("rollouts", "Show and resume firmware roll-outs", list, resume)
}
