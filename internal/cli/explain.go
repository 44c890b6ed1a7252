package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/site"
)

func newExplainCommand() *cobra.Command {
	cmd := showCommand("explain", "Say where a BMC stands, why, and what to do", "/explain/",
		"  muster explain 02:00:00:00:01:01\n  muster explain HOST-A001 -o json | jq -r .root_cause",
		func(p *printer, x *site.Explanation) { describeExplanation(p, x, time.Now()) })
	cmd.Long = "Say where a BMC stands and since when, what it waits for, down to the root cause, when Muster\n" +
		"next tries, and what to do. In a command that it prints, a <word> is yours to fill in." + keyHelp
	return cmd
}

// describeExplanation ends with the next step, which a long timeline would otherwise scroll away.
func describeExplanation(p *printer, x *site.Explanation, now time.Time) {
	describeIdentity(p, &x.Endpoint)
	for _, other := range x.Others {
		p.field("Also matches", other)
	}
	p.line("")
	p.header("TIME,PHASE,WHAT,DETAIL")
	for _, m := range x.Timeline {
		p.row(m.At.Local().Format("2006-01-02 15:04:05.000"), m.Phase, m.What, m.Detail)
	}
	p.line("")
	p.field("State", x.State)
	p.field("Phase", x.Phase)
	if !x.Since.IsZero() {
		p.field("Since", fmt.Sprintf("%s (%s ago)", cell(x.Since), roughly(now.Sub(x.Since))))
	}
	p.field("Reason", x.Reason)
	p.prose("Detail", cmp.Or(x.Detail, x.Reason.Meaning()))
	for _, a := range x.Alerts {
		p.prose("Alert", fmt.Sprintf("%s, for %s: %s", a.Reason, roughly(now.Sub(a.Since)), a.Detail))
		if a.Reason != x.RootCause {
			p.field("To mend it", a.Action)
		}
	}
	for _, e := range x.WaitsFor {
		p.field("Waits for", identityOf(e))
		why := cmp.Or(e.Detail, e.Reason.Meaning(), "on its way")
		p.prose(" ", fmt.Sprintf("%s, in %s for %s: %s", cmp.Or(string(e.Reason), string(e.State)), e.Phase, roughly(now.Sub(e.Since)), why))
	}
	for _, dpu := range x.MissingDPUs {
		card := "dpu " + string(dpu.Serial)
		if dpu.Device != "" {
			card += ", the host's card " + dpu.Device
		}
		p.field("Waits for", card)
	}
	switch {
	case x.NextTry != nil && x.NextTry.After(now):
		p.field("Next try", fmt.Sprintf("%s (in %s)", cell(x.NextTry), roughly(x.NextTry.Sub(now))))
	case x.NextTry != nil:
		p.field("Next try", "due since "+cell(x.NextTry))
	case x.Phase != "" && x.RootCause != "" && !x.RootCause.Routine():
		p.field("Next try", "none is planned")
	}
	p.prose("Next step", x.NextStep.Text)
	if len(x.NextStep.Commands) > 0 {
		p.line("")
	}
	p.commands(x.NextStep.Commands)
}

// identityOf names a BMC so that someone in the hall can find it.
func identityOf(e site.Endpoint) string {
	words := []string{cmp.Or(string(e.Kind), "BMC") + " " + e.MAC.String()}
	for _, part := range [][2]string{{"", e.Name}, {"serial ", serialOf(e)}, {"rack ", e.Rack}, {"slot ", e.Slot}} {
		if part[1] != "" {
			words = append(words, part[0]+part[1])
		}
	}
	return strings.Join(words, ", ")
}

// commands gives each command a line of its own, unbroken, so that it can be pasted.
func (p *printer) commands(commands []reason.Command) {
	for i, c := range commands {
		if c.When != "" && (i == 0 || c.When != commands[i-1].When) {
			p.line("  %s:", c.When)
		}
		p.line("    %s", c.Line)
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
