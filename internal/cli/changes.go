package cli

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/internal/store"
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
			plan, err := getAll[site.Planned](cmd, "/plan", url.Values{})
			if err != nil {
				return err
			}
			return show(cmd, plan, func(p *printer) {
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
	flags.StringSliceVar(&sel.Racks, "rack", nil, "only those in one of these racks")
	flags.StringToStringVar(&sel.Labels, "label", nil, "only those with all of these labels, as `KEY=VALUE`")
	flags.StringVar((*string)(&sel.Reason), "reason", "", "only those with this reason or alert, on themselves or on a DPU")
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
	return reprocess(cmd, shown, false)
}

// confirm returns an error unless the operator types yes.
func confirm(cmd *cobra.Command, warning string) error {
	_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "%s Type yes to go on: ", warning)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // no answer is not yes
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case line := <-answer:
		if line != "yes" && line != "y" {
			return errors.New("not confirmed, so nothing was done; in a script, give --yes")
		}
		return nil
	}
}

func describeReprocessed(p *printer, r site.Reprocessed) {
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
