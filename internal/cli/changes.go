package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/operator/site"
)

func newPlanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "plan",
		Short: "List what the service's settings would do to which hardware",
		Long: "List what the service's settings would do to which hardware, by the latest reports.\n" +
			"To see it before anything happens, run `muster pause` before you turn a setting on.",
		Example: "  muster pause && muster plan",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := getPlan(cmd)
			if err != nil {
				return err
			}
			return show(cmd, plan, func(p *printer) {
				for _, note := range plan.Notes {
					p.prose("Note", note+".")
				}
				if len(plan.Items) == 0 {
					p.line("These settings would change no hardware.")
					return
				}
				p.header("BMC MAC,KIND,SERIAL,RACK,WHEN,WHAT,DETAIL")
				for _, c := range plan.Items {
					p.row(c.MAC, c.Kind, c.Serial, c.Rack, c.When, c.What, c.Detail)
				}
			})
		},
	}
}

// getPlan joins the plan's pages.
func getPlan(cmd *cobra.Command) (site.PlanPage, error) {
	var all site.PlanPage
	all.Items, all.Notes = []site.Planned{}, []string{}
	query := url.Values{"limit": {"2000"}}
	for {
		page, err := get[site.PlanPage](cmd, "/plan", query)
		all.Items = append(all.Items, page.Items...)
		all.Notes = append(all.Notes, page.Notes...)
		if err != nil || page.Next == "" {
			return all, err
		}
		query.Set("cursor", page.Next)
	}
}

// postCommand returns a command that sends one request, whose path its arguments may shape.
func postCommand(use, short, example string, args int, path func([]string) string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.MatchAll(cobra.ExactArgs(args), noEmptyKey),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := send[site.Result](cmd, call{method: http.MethodPost, path: path(args)})
			if err != nil {
				return err
			}
			return showResult(cmd, result)
		},
	}
}

func newChangeCommands() []*cobra.Command {
	return []*cobra.Command{
		newPlanCommand(),
		postCommand("pause", "Hold every change to hardware", "  muster pause", 0, func([]string) string { return "/changes/pause" }),
		postCommand("resume", "Let changes to hardware go on", "  muster resume", 0, func([]string) string { return "/changes/resume" }),
		group("rollouts", "Show and resume firmware roll-outs",
			&cobra.Command{
				Use: "list", Short: "Show how each image has fared", Example: "  muster rollouts list", Args: cobra.NoArgs,
				RunE: func(cmd *cobra.Command, _ []string) error {
					return list(cmd, "/rollouts", url.Values{}, "ID,IMAGE,SUCCESSES,FAILURES IN A ROW,STOPPED,LAST ERROR", func(r site.Rollout) []any {
						return []any{r.ID, r.Description, r.Successes, r.Failures, r.Stopped, r.LastError}
					})
				},
			},
			postCommand("resume ID", "Let a stopped image go to more BMCs", "  muster rollouts resume 3f9a0c41d2e7", 1,
				func(args []string) string { return "/rollouts/" + escapeKey(args[0]) + "/resume" })),
	}
}

func newMachineChangeCommands() []*cobra.Command {
	return []*cobra.Command{
		newReprocessCommand(),
		mender{
			list: "machines", verb: "pause", short: "Hold a machine and its DPUs before creation and before every change", would: "pause",
			example: "  muster machines pause HOST-A001\n  muster machines pause --rack rack-07",
		}.command(),
		mender{
			list: "machines", verb: "resume", short: "Let a paused machine go on", would: "resume",
			example: "  muster machines resume HOST-A001\n  muster machines resume --rack rack-07",
		}.command(),
	}
}
