// Package statuscmd holds the commands that say how ingestion stands: status, wait, explain, racks and verify.
package statuscmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func Commands() []*cobra.Command {
	racks := kit.Group("racks", "Show how complete each rack is",
		kit.ListCommand("List racks", "  muster racks list", (*client.Client).Racks, "RACK,EXPECTED,CREATED,READY,COMPLETE",
			func(r client.Rack) []any { return []any{r.ID, r.Expected, r.Created, r.Ready, r.Complete} }))
	return []*cobra.Command{newStatusCommand(), newWaitCommand(), newExplainCommand(), newVerifyCommand(), racks}
}

func newStatusCommand() *cobra.Command {
	var watching bool
	var interval time.Duration
	cmd := &cobra.Command{
		Use: "status", Short: "Show progress per phase, and what is held back", Args: cobra.NoArgs,
		Long: "Show progress, rate and time left per phase, what limits the pace, and the stragglers by reason.\n\n" +
			"With --watch a terminal is redrawn. A pipe gets the status once, and then a line for each\n" +
			"change; with -o json, it gets the whole status on one line each time.",
		Example: "  muster status\n  muster status --watch\n  muster status -o json | jq .pace.limit",
		PreRunE: func(*cobra.Command, []string) error {
			if interval < 100*time.Millisecond {
				return errors.New("--interval is under 100ms")
			}
			return nil
		},
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			status, err := c.Status(cmd.Context())
			switch {
			case err != nil:
				return err
			case watching:
				return watchStatus(cmd, c, status, interval)
			}
			return kit.Show(cmd, status, func(p *kit.Printer) { describeStatus(p, status) })
		}),
	}
	cmd.Flags().BoolVarP(&watching, "watch", "w", false, "keep showing it, until interrupted")
	cmd.Flags().DurationVar(&interval, "interval", 2*time.Second, "how often --watch asks")
	return cmd
}

// describeStatus puts what matters most first, since a watch is cut to the screen.
func describeStatus(p *kit.Printer, s *client.Status) {
	p.Header("PHASE,DONE,PENDING,BLOCKED,SKIPPED,PROGRESS,RATE,LEFT")
	for _, phase := range inventory.Phases() {
		c, pace := s.Phases[phase], s.Pace.Phases[phase]
		p.Row(phase, c.Done, c.Pending, c.Blocked, c.Skipped,
			progressBar(c.Done, pace.Total), kit.PerTime(pace.PerSecond), timeLeft(pace.SecondsLeft))
	}
	p.Line("")
	p.Prose("Ready", readiness(s))
	p.Prose("Verdicts", verdicts(s))
	if limit := s.Pace.Limit; limit != nil {
		p.Prose("Limit", string(limit.Phase)+": "+limit.Detail)
	}
	for _, note := range s.Notes {
		p.Prose("Note", note+".")
	}
	describeRollouts(p, s.Rollouts)
	reasons := kit.ByUrgency(s)
	if len(reasons) > 0 {
		p.Line("")
		p.Header("REASON,BMCS,STATE,PHASE,SUCH AS")
	}
	for _, r := range reasons {
		var example string
		if len(r.Examples) > 0 {
			example = r.Examples[0].String()
		}
		p.Row(r.Reason, r.Count, cmp.Or(string(r.State), "alert"), r.Phase, example)
	}
	for _, r := range kit.Stragglers(reasons) {
		describeStragglers(p, r)
	}
	if len(s.Segments)+len(s.Pools) > 0 {
		p.Line("")
		p.Header("SEGMENT OR POOL,USED,SIZE")
		for _, u := range slices.Concat(s.Segments, s.Pools) {
			p.Row(u.Name, u.Used, u.Size)
		}
	}
}

// describeRollouts shows the images that some BMC has yet to run.
func describeRollouts(p *kit.Printer, all []client.Rollout) {
	unfinished := slices.DeleteFunc(slices.Clone(all), client.Rollout.Finished)
	if len(unfinished) == 0 {
		return
	}
	p.Line("")
	p.Header("IMAGE,DONE,RUNNING,WAITING,FAILED,LEFT")
	for _, r := range unfinished {
		left := timeLeft(r.SecondsLeft)
		if r.Stopped {
			left = "stopped"
		}
		p.Row(r.Description, r.Successes, r.Running, r.Waiting, r.Failed, left)
	}
}

func readiness(s *client.Status) string {
	names := map[inventory.Kind]string{
		inventory.KindHost: "hosts", inventory.KindDPU: "DPUs",
		inventory.KindSwitch: "switches", inventory.KindPowerShelf: "power shelves",
	}
	var parts []string
	for _, kind := range client.Kinds() {
		ready := s.Machines[kind].Ready - s.Removed[kind].Ready
		switch total := max(s.Expected[kind], s.Machines[kind].Created-s.Removed[kind].Created); {
		case total == 0:
		case kind == inventory.KindDPU: // DPUs have no entries to count.
			parts = append(parts, fmt.Sprintf("%d %s", ready, names[kind]))
		default:
			parts = append(parts, fmt.Sprintf("%d of %d %s", ready, total, names[kind]))
		}
	}
	if len(parts) == 0 {
		return "nothing is expected yet: see `muster expected import`"
	}
	if s.Pace.SecondsLeft != nil {
		return strings.Join(parts, ", ") + "; about " + timeLeft(s.Pace.SecondsLeft) + " left"
	}
	return strings.Join(parts, ", ")
}

// verdicts also counts the entries that are no machines yet, lest a site with holes read as all accepted.
func verdicts(s *client.Status) string {
	var uncreated int64
	for kind, expected := range s.Expected {
		uncreated += max(expected-s.Machines[kind].Created+s.Removed[kind].Created, 0)
	}
	line := kit.CountVerdicts(s.Verdicts)
	if line != "" && uncreated > 0 {
		line += fmt.Sprintf(", %d not created", uncreated)
	}
	if s.Verdicts[inventory.VerdictRejected]+s.Verdicts[inventory.VerdictUnverified] > 0 {
		line += "; `muster accept` says why"
	}
	return line
}

func describeStragglers(p *kit.Printer, r client.ReasonCount) {
	p.Line("")
	p.Line("%s: %s", r.Reason, text.Count(r.Count, "BMC"))
	p.Paragraph(r.Meaning + " " + r.NextStep.Text)
	commands := slices.Clone(r.NextStep.Commands)
	for _, mac := range r.Examples {
		commands = append(commands, client.Command{When: "For the exact step", Line: "muster explain " + mac.String()})
	}
	if r.Count > int64(len(r.Examples)) {
		list := "muster endpoints list --reason " + string(r.Reason)
		commands = append(commands, client.Command{When: "For all of them", Line: list})
	}
	describeCommands(p, commands)
}

func progressBar(done, total int64) string {
	const width = 10
	if total == 0 {
		return ""
	}
	percent := int(min(100, 100*done/total)) // It rounds down, so that 100 means all.
	full := percent * width / 100
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("#", full), strings.Repeat(".", width-full), percent)
}

func timeLeft(seconds *float64) string {
	const year = 365 * 24 * time.Hour
	if seconds == nil {
		return ""
	}
	return roughly(time.Duration(min(*seconds, year.Seconds()) * float64(time.Second)))
}
