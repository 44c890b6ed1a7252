package qualify

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func (q *run) rehearseAll(ctx context.Context) {
	q.add(q.rehearsePassword(ctx), q.rehearseClock(ctx), q.rehearseNTP(ctx))
	q.add(q.rehearseBIOS(ctx), q.rehearseBoot(ctx), q.rehearseMode(ctx))
	q.add(q.rehearseFirmware(ctx)...)
	q.add(q.rehearsePower(ctx)...)
	q.add(q.rehearse(ctx, ResetBMC, rules.Write{Action: rules.ResetBMC}))
	q.add(q.rehearse(ctx, ResetRoT, rules.Write{Action: rules.ResetRoT}))

	var unknown []string
	for _, c := range q.Changes {
		if c.Support == SupportUnknown {
			unknown = append(unknown, c.Name())
		}
	}
	if len(unknown) > 0 && ctx.Err() == nil {
		q.problem("a read failed, so nothing is known of %s", text.List(unknown))
	}
}

func (q *run) add(changes ...Change) { q.Changes = append(q.Changes, changes...) }

// rehearse passes a write through the BMC's own driver, and collects what that would send.
func (q *run) rehearse(ctx context.Context, kind Kind, w rules.Write) Change {
	q.rehearsed = nil
	if _, err := change.Send(ctx, q.client, q.Report, w); err != nil {
		return impossible(kind, err)
	}
	c := Change{Kind: kind, Support: Available, Requests: q.rehearsed, write: w}
	if len(c.Requests) == 0 {
		c.Reason = "nothing would be sent, because the BMC is so already"
	}
	return c
}

func impossible(kind Kind, err error) Change {
	if e, ok := errors.AsType[*redfish.Error](err); ok && e.AwaitsRestart {
		return Change{Kind: kind, Support: Deferred, Reason: err.Error()}
	}
	if isFinal(err) {
		return Change{Kind: kind, Support: Unavailable, Reason: err.Error()}
	}
	return Change{Kind: kind, Support: SupportUnknown, Reason: err.Error()}
}

func (c *Change) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// require makes a problem of a change that the operator has asked for, and that cannot be made.
func (q *run) require(c Change) {
	if c.Support == Unavailable || c.Support == NotApplicable {
		q.problem("%s: %s", c.Name(), c.Reason)
	}
}

func (q *run) isSystem() bool {
	return q.Report.Kind == inventory.KindHost || q.Report.Kind == inventory.KindDPU
}

func notApplicable(kind Kind, why string) Change {
	return Change{Kind: kind, Support: NotApplicable, Reason: why}
}

// rehearsePassword uses the present password, so that the client's login stays right whatever the driver does.
func (q *run) rehearsePassword(ctx context.Context) Change {
	shortest, longest, err := q.client.PasswordLimits(ctx)
	c := q.rehearse(ctx, Password, rules.Write{Action: rules.SetPassword, Password: q.Login.Password})
	switch {
	case err != nil:
	case longest > 0:
		c.note("It takes passwords of %d to %d characters.", max(shortest, 1), longest)
	case shortest > 0:
		c.note("It takes passwords of at least %d characters.", shortest)
	}
	return c
}

func (q *run) rehearseClock(ctx context.Context) Change {
	c := q.rehearse(ctx, Clock, rules.Write{Action: rules.SetClock})
	if c.Support == Unavailable {
		if clock, err := q.client.Clock(ctx, q.Report); err == nil && clock.OnlyByNTP {
			c.Reason = "this BMC cannot be told the time, so Muster corrects its clock only through dhcp.ntp_servers"
		}
	}
	switch skew := q.Report.ClockSkewSeconds; {
	case skew == nil:
		c.note("The BMC shows no time.")
	case *skew > int64(redfish.ClockTolerance.Seconds()):
		c.note("Its clock is %s ahead of this machine's.", text.Span(*skew))
	case -*skew > int64(redfish.ClockTolerance.Seconds()):
		c.note("Its clock is %s behind this machine's.", text.Span(-*skew))
	}
	return c
}

// exampleNTP is an address for documentation (RFC 5737). It is shown, and never sent.
var exampleNTP = netip.MustParseAddr("192.0.2.123")

func (q *run) rehearseNTP(ctx context.Context) Change {
	if len(q.NTP) > 0 {
		if c := q.rehearseServers(ctx, q.NTP); c.Support != Unavailable {
			return c
		}
	}
	c := q.rehearseServers(ctx, []netip.Addr{exampleNTP})
	switch {
	case c.Support != Available:
	case len(q.NTP) > 0:
		c.note("The BMC has the wanted servers already, so the one above is an example.")
		c.untried = "the BMC has the wanted servers already"
	default:
		c.note("The server is an example: give --ntp or --config.")
		c.untried = "no server was given: give --ntp or --config"
	}
	return c
}

// rehearseServers tells a request for NTP from the setting of the time, which is the driver's other way.
func (q *run) rehearseServers(ctx context.Context, servers []netip.Addr) Change {
	c := q.rehearse(ctx, NTP, rules.Write{Action: rules.SetClock, NTP: servers})
	namesServer := func(r Request) bool { return strings.Contains(r.Body, servers[0].String()) }
	if c.Support == Available && !slices.ContainsFunc(c.Requests, namesServer) {
		return Change{Kind: NTP, Support: Unavailable, Reason: "the BMC shows no NTP settings, so Muster sets its time"}
	}
	return c
}

func (q *run) rehearseMode(ctx context.Context) Change {
	if q.Report.DPU == nil {
		return notApplicable(DPUMode, "only a DPU has a mode")
	}
	other := inventory.ModeDPU
	if q.Report.DPU.Mode == other {
		other = inventory.ModeNIC
	}
	c := q.rehearse(ctx, DPUMode, rules.Write{Action: rules.SetDPUMode, Mode: other})
	if c.Support == Available && q.Report.DPU.Mode != "" {
		c.note("The card is in %s mode, so this asks for %s mode.", q.Report.DPU.Mode, other)
	}
	return c
}

var powerChanges = []struct {
	kind   Kind
	action rules.Action
	// instead is what the service does to a host whose BMC lacks the action.
	instead string
}{
	{kind: PowerOn, action: rules.PowerOn},
	{kind: Shutdown, action: rules.Shutdown},
	{kind: ForceOff, action: rules.PowerOff},
	{kind: GracefulRestart, action: rules.GracefulRestart, instead: "shuts the host down, and powers it on"},
	{kind: ForceRestart, action: rules.Restart},
	{kind: ACCycle, action: rules.CycleAC, instead: "switches the host off and on, which leaves standby power on"},
}

func (q *run) rehearsePower(ctx context.Context) (changes []Change) {
	for _, p := range powerChanges {
		c := notApplicable(p.kind, "only hosts and DPUs get power actions")
		if q.isSystem() {
			c = q.rehearse(ctx, p.kind, rules.Write{Action: p.action})
		}
		if c.Support == Unavailable && p.instead != "" && q.Report.Kind == inventory.KindHost {
			c.note("Instead, Muster %s.", p.instead)
		}
		changes = append(changes, c)
	}
	return changes
}
