package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

const watchInterval = 2 * time.Second

func newStatusCommand() *cobra.Command {
	var (
		watching bool
		interval time.Duration
	)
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := get[site.Status](cmd, "/status", nil)
			switch {
			case err != nil:
				return err
			case watching:
				return watchStatus(cmd, &status, interval)
			}
			return show(cmd, status, func(p *printer) { describeStatus(p, &status) })
		},
	}
	cmd.Flags().BoolVarP(&watching, "watch", "w", false, "keep showing it, until interrupted")
	cmd.Flags().DurationVar(&interval, "interval", watchInterval, "how often --watch asks")
	return cmd
}

// describeStatus puts what matters most first, since a watch is cut to the screen.
func describeStatus(p *printer, s *site.Status) {
	p.header("PHASE,DONE,PENDING,BLOCKED,SKIPPED,PROGRESS,RATE,LEFT")
	for _, phase := range inventory.Phases() {
		c, pace := s.Phases[phase], s.Pace.Phases[phase]
		p.row(phase, c.Done, c.Pending, c.Blocked, c.Skipped, progressBar(c.Done, pace.Total), perTime(pace.PerSecond), timeLeft(pace.SecondsLeft))
	}
	p.line("")
	p.prose("Ready", readiness(s))
	describeLimit(p, s.Pace.Limit)
	for _, note := range s.Notes {
		p.prose("Note", note+".")
	}
	reasons := byUrgency(s)
	if len(reasons) > 0 {
		p.line("")
		p.header("REASON,BMCS,STATE,PHASE,SUCH AS")
	}
	for _, r := range reasons {
		var example string
		if len(r.Examples) > 0 {
			example = r.Examples[0].String()
		}
		p.row(r.Reason, r.Count, cmp.Or(string(r.State), "alert"), r.Phase, example)
	}
	for _, r := range stragglers(reasons) {
		describeStragglers(p, r)
	}
	if len(s.Segments)+len(s.Pools) > 0 {
		p.line("")
		p.header("SEGMENT OR POOL,USED,SIZE")
		for _, u := range slices.Concat(s.Segments, s.Pools) {
			p.row(u.Name, u.Used, u.Size)
		}
	}
}

func readiness(s *site.Status) string {
	names := map[inventory.Kind]string{
		inventory.KindHost: "hosts", inventory.KindDPU: "DPUs", inventory.KindSwitch: "switches", inventory.KindPowerShelf: "power shelves",
	}
	var parts []string
	for _, kind := range site.Kinds() {
		ready := s.Machines[kind].Ready - s.Removed[kind].Ready
		switch total := max(s.Expected[kind], s.Machines[kind].Created-s.Removed[kind].Created); {
		case total == 0:
		case kind == inventory.KindDPU: // they have no entries to count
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

func describeLimit(p *printer, limit *site.Limit) {
	if limit != nil {
		p.prose("Limit", string(limit.Phase)+": "+limit.Detail)
	}
}

// byUrgency puts faults before alerts before routine, and an earlier phase first: its faults may cause the later ones.
func byUrgency(s *site.Status) []site.ReasonCount {
	rank := func(r site.ReasonCount) int {
		phase := slices.Index(inventory.Phases(), r.Phase)
		switch {
		case r.Routine:
			return 200 + phase
		case phase < 0:
			return 100
		}
		return phase
	}
	reasons := slices.Concat(s.Reasons, s.Alerts)
	slices.SortStableFunc(reasons, func(a, b site.ReasonCount) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Count, a.Count)) })
	return reasons
}

// stragglers returns the reasons that may need the operator, each once.
func stragglers(reasons []site.ReasonCount) (groups []site.ReasonCount) {
	for _, r := range reasons {
		if i := slices.IndexFunc(groups, func(g site.ReasonCount) bool { return g.Reason == r.Reason }); i >= 0 {
			groups[i].Count += r.Count
		} else if !r.Routine {
			groups = append(groups, r)
		}
	}
	return groups
}

func describeStragglers(p *printer, r site.ReasonCount) {
	p.line("")
	p.line("%s: %s", r.Reason, text.Count(r.Count, "BMC"))
	p.paragraph(r.Meaning + " " + r.NextStep.Text)
	commands := slices.Clone(r.NextStep.Commands)
	for _, mac := range r.Examples {
		commands = append(commands, reason.Command{When: "For the exact step", Line: "muster explain " + mac.String()})
	}
	if r.Count > int64(len(r.Examples)) {
		commands = append(commands, reason.Command{When: "For all of them", Line: "muster endpoints list --reason " + string(r.Reason)})
	}
	p.commands(commands)
}

// percent rounds down, so that 100 means all.
func percent(done, total int64) int64 { return min(100, 100*done/max(total, 1)) }

func progressBar(done, total int64) string {
	const width = 10
	if total == 0 {
		return ""
	}
	full := int(percent(done, total)) * width / 100
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("#", full), strings.Repeat(".", width-full), percent(done, total))
}

func perTime(perSecond float64) string {
	switch {
	case perSecond == 0:
		return ""
	case perSecond >= 10:
		return fmt.Sprintf("%.0f/s", perSecond)
	case perSecond >= 1:
		return fmt.Sprintf("%.1f/s", perSecond)
	case perSecond*60 >= 1:
		return fmt.Sprintf("%.1f/min", perSecond*60)
	}
	return fmt.Sprintf("%.1f/h", perSecond*3600)
}

func timeLeft(seconds *float64) string {
	const year = 365 * 24 * time.Hour
	if seconds == nil {
		return ""
	}
	return roughly(time.Duration(min(*seconds, year.Seconds()) * float64(time.Second)))
}
