package statuscmd

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/client"
)

func newExplainCommand() *cobra.Command {
	cmd := kit.ShowCommand("explain", "Say where a BMC stands, why, and what to do",
		"  muster explain 02:00:00:00:01:01\n  muster explain HOST-A001 -o json | jq -r .root_cause",
		(*client.Client).Explain, describeExplanation)
	cmd.Long = "Say where a BMC stands and since when, what it waits for, down to the root cause, when Muster\n" +
		"next tries, and what to do. In a command that it prints, a <word> is yours to fill in.\n" +
		"It also gives the verdict and the findings." + kit.KeyHelp + " Here it may also be the serial of any part."
	return cmd
}

// describeExplanation ends with the next step, which a long timeline would otherwise scroll away.
func describeExplanation(p *kit.Printer, x *client.Explanation) {
	now := time.Now()
	kit.DescribeIdentity(p, &x.Endpoint)
	if part := x.MatchedPart; part != nil {
		p.Field("Has that part", strings.TrimSpace(fmt.Sprintf("%s %s %s", part.Kind, part.Location, part.Model)))
	}
	if x.RemovedPart != "" {
		p.Field("Had that part", x.RemovedPart+" was removed from this machine")
	}
	for _, other := range x.Others {
		p.Field("Also matches", other)
	}
	p.Line("")
	p.Header("TIME,PHASE,WHAT,DETAIL")
	for _, m := range x.Timeline {
		p.Row(m.At.Local().Format("2006-01-02 15:04:05.000"), m.Phase, m.What, m.Detail)
	}
	p.Line("")
	p.Field("State", x.State)
	p.Field("Phase", x.Phase)
	if !x.Since.IsZero() {
		p.Field("Since", fmt.Sprintf("%s (%s ago)", kit.Cell(x.Since), roughly(now.Sub(x.Since))))
	}
	p.Field("Reason", x.Reason)
	p.Prose("Detail", cmp.Or(x.Detail, x.Reason.Meaning()))
	for _, a := range x.Alerts {
		p.Prose("Alert", fmt.Sprintf("%s, for %s: %s", a.Reason, roughly(now.Sub(a.Since)), a.Detail))
		if a.Reason != x.RootCause {
			p.Field("To fix it", a.Action)
		}
	}
	for _, e := range x.WaitsFor {
		p.Field("Waits for", identityOf(e))
		why := cmp.Or(e.Detail, e.Reason.Meaning(), "on its way")
		state := cmp.Or(string(e.Reason), string(e.State))
		p.Prose(" ", fmt.Sprintf("%s, in %s for %s: %s", state, e.Phase, roughly(now.Sub(e.Since)), why))
	}
	for _, dpu := range x.MissingDPUs {
		card := "dpu " + string(dpu.Serial)
		if dpu.Device != "" {
			card += ", the host's card " + dpu.Device
		}
		p.Field("Waits for", card)
	}
	switch {
	case x.NextTry != nil && x.NextTry.After(now):
		p.Field("Next try", fmt.Sprintf("%s (in %s)", kit.Cell(x.NextTry), roughly(x.NextTry.Sub(now))))
	case x.NextTry != nil:
		p.Field("Next try", "due since "+kit.Cell(x.NextTry))
	case x.Phase != "" && x.RootCause != "" && !x.RootCause.Routine():
		p.Field("Next try", "none is planned")
	}
	if x.Acceptance != nil {
		describeVerdict(p, x.Acceptance)
	}
	p.Prose("Next step", x.NextStep.Text)
	if len(x.NextStep.Commands) > 0 {
		p.Line("")
	}
	describeCommands(p, x.NextStep.Commands)
}

func describeVerdict(p *kit.Printer, a *client.Assessment) {
	p.Field("Verdict", a.Verdict)
	p.Field("Inspected", a.InspectedAt)
	for _, f := range a.Findings {
		p.Prose("Finding", fmt.Sprintf("%s (%s): %s", f.Check, f.Severity, f.Detail))
		if w := f.Waiver; w != nil {
			p.Prose(" ", fmt.Sprintf("Waived by %s on %s: %s", w.Who, kit.Cell(w.At), w.Reason))
		}
	}
}

// identityOf names a BMC so that someone in the hall can find it.
func identityOf(e client.Endpoint) string {
	words := []string{cmp.Or(string(e.Kind), "BMC") + " " + e.MAC.String()}
	for _, part := range [][2]string{{"", e.Name}, {"serial ", kit.SerialOf(e)}, {"rack ", e.Rack}, {"slot ", e.Slot}} {
		if part[1] != "" {
			words = append(words, part[0]+part[1])
		}
	}
	return strings.Join(words, ", ")
}

// describeCommands gives each command a line of its own, unbroken, so that it can be pasted.
func describeCommands(p *kit.Printer, commands []client.Command) {
	for i, c := range commands {
		if c.When != "" && (i == 0 || c.When != commands[i-1].When) {
			p.Line("  %s:", c.When)
		}
		p.Line("    %s", c.Line)
	}
}

// roughly gives a duration in its two largest units.
func roughly(d time.Duration) string {
	const minute, hour, day = 60, 3600, 86400
	switch s := int64(max(d, 0).Round(time.Second) / time.Second); {
	case s < minute:
		return fmt.Sprintf("%ds", s)
	case s < hour:
		return fmt.Sprintf("%dm%02ds", s/minute, s%minute)
	case s < day:
		return fmt.Sprintf("%dh%02dm", s/hour, s%hour/minute)
	default:
		return fmt.Sprintf("%dd%02dh", s/day, s%day/hour)
	}
}

func newVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check the stored state, and exit 1 if anything is wrong",
		Long: "Check one snapshot of the stored state against a rebuild from the reports, and against the\n" +
			"rules that must always hold. It changes nothing, and can run while the site is being ingested.",
		Example: "  muster verify",
		Args:    cobra.NoArgs,
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			v, err := c.Verify(cmd.Context())
			if err != nil {
				return err
			}
			err = kit.Show(cmd, v, func(p *kit.Printer) {
				if v.Clean {
					p.Line("The stored state is consistent.")
					return
				}
				p.Header("CHECK,SUBJECT,DETAIL")
				for _, f := range v.Findings {
					p.Row(f.Check, f.Subject, f.Detail)
				}
			})
			if err == nil && !v.Clean {
				return fmt.Errorf("faults found in the stored state: %d", v.Total)
			}
			return err
		}),
	}
}
