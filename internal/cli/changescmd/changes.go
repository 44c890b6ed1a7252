// Package changescmd holds the commands that govern changes to hardware across the site:
// plan, pause, resume and rollouts.
package changescmd

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

func Commands() []*cobra.Command {
	rollouts := kit.ListCommand("Show how each image has fared", "  muster rollouts list", (*client.Client).Rollouts,
		"ID,IMAGE,DONE,RUNNING,WAITING,FAILED,AT ONCE,LEFT,FAILURES IN A ROW,STOPPED,LAST ERROR", rolloutRow)
	resumeRollout := &cobra.Command{
		Use: "resume ID", Short: "Let a stopped image go to more BMCs", Args: kit.OneKey,
		Example: "  muster rollouts resume 3f9a0c41d2e7",
		RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, args []string) (*client.Result, error) {
			return c.ResumeRollout(cmd.Context(), args[0])
		}, kit.DescribeResult),
	}
	return []*cobra.Command{
		planCommand(),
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

func rolloutRow(r client.Rollout) []any {
	var left string
	if r.SecondsLeft != nil {
		left = text.Span(int64(*r.SecondsLeft))
	}
	return []any{
		r.ID, r.Description, r.Successes, r.Running, r.Waiting, r.Failed, r.Allowance, left,
		r.Failures, r.Stopped, r.LastError,
	}
}
