package explorer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// results sorts finished probes by what is to be stored for them.
type results struct {
	succeeded, failed []*probe
	effects           effect.List
}

// add takes a probe, its endpoint as it is stored now, and whether the BMC still has the probed address.
func (r *results) add(p *probe, current record.Endpoint, sameAddress bool) {
	if p.rotated != "" {
		r.effects.Note(p.MAC, phase, "password_changed", fmt.Sprintf("to the %s password", p.rotated))
	}
	if deleted := current.MAC.IsZero() && !p.endpoint.MAC.IsZero(); deleted || !sameAddress {
		return // a new lease brings a new probe
	}
	p.endpoint = current // an operator may have accepted a certificate during the probe
	switch {
	case p.interrupted, p.tryOtherMethod:
		r.effects.Wake(phase, p.MAC, 0)
	case p.err != nil:
		r.failed = append(r.failed, p)
	default:
		r.succeeded = append(r.succeeded, p)
	}
}

// preingestionGrace is how long identification leaves a first report to preingestion, which wakes it when done.
const preingestionGrace = time.Minute

// afterReport passes a BMC on to the next stages.
func (p *probe) afterReport() (effects effect.List) {
	if p.endpoint.Explored() {
		effects = clearProbeAlerts(p.MAC)
	}
	effects.Add(effect.Progress{MAC: p.MAC, Phase: phase, Outcome: reason.Done(), Started: p.started})
	effects.Enter(p.MAC, inventory.PhasePreingestion)
	effects.Emit(inventory.EndpointExplored, p.MAC)
	switch {
	case !p.endpoint.Explored() && !p.Config.ChangesHardware(): // a change to hardware may need the pairing first
		effects.Wake(inventory.PhaseIdentification, p.MAC, preingestionGrace)
	case p.reportChanged():
		effects.Emit(inventory.HostAffected, p.MAC)
	default:
		effects.Wake(inventory.PhaseIdentification, p.MAC, 0) // a blocked host needs its next recheck
	}
	return effects
}

// mayAwaitDPUs returns the hosts that may be waiting for a factory-fresh DPU, and whether each report changed.
func mayAwaitDPUs(succeeded []*probe) (hosts []inventory.MAC, changed []bool) {
	for _, p := range succeeded {
		rotates := p.Config.Credentials.Rotate != config.RotateOff
		if rotates && p.report.kind == inventory.KindHost && credentials.MayAwaitDPU(p.Config, p.Entry) {
			hosts = append(hosts, p.MAC)
			changed = append(changed, p.reportChanged())
		}
	}
	return hosts, changed
}

// afterFailure says why a BMC could not be read, and sets the time of the next probe.
// portOf names the hardware that has this MAC as a port other than its BMC's, if any does.
func (p *probe) afterFailure(portOf string, now time.Time) (effects effect.List) {
	effects.Add(effect.Event{Subject: inventory.EndpointExplored, MAC: p.MAC, NoWake: true})
	if errors.Is(p.err, errNoLogin) && p.endpoint.Explored() {
		return append(effects, clearProbeAlerts(p.MAC)...) // its entry was removed, which has an alert of its own
	}
	outcome, wait := judge(p.Config.SiteExplorer, failure{
		err: p.err, count: int(p.endpoint.Failures) + 1, portOf: portOf, accepted: p.accepted,
		unlisted: p.Entry == nil && !p.endpoint.Explored() && p.State.Known == nil,
	})
	if refill := p.SpentUntil(); p.unjudged && wait != never && refill.Sub(now) > wait {
		// An earlier probe would find the login budget spent, and blame the login in place of the real error.
		outcome.Detail += "; " + noVerdict(refill)
		wait = refill.Sub(now)
	}
	effects.Add(p.showFailure(outcome, now)...)
	if wait != never {
		effects.Wake(phase, p.MAC, wait)
	}
	return effects
}

// showFailure tells the operator why a BMC cannot be read. Once the BMC has a report,
// that is an alert and holds nothing back.
func (p *probe) showFailure(outcome reason.Outcome, now time.Time) effect.List {
	if !p.endpoint.Explored() {
		return effect.List{effect.Progress{MAC: p.MAC, Phase: phase, Outcome: outcome, Started: p.started}}
	}
	alert := alertFor(outcome.Reason)
	if alert == reason.BMCUnreachable && (outcome.State == reason.StatePending || p.endpoint.Disturbed(now)) {
		return nil // it is expected back
	}
	effects := clearProbeAlerts(p.MAC)
	effects.Alert(p.MAC, alert, outcome.Detail)
	return effects
}

// probeAlerts are the alerts that a failed probe can raise. A BMC has one of them at most.
var probeAlerts = []reason.Reason{
	reason.BMCUnreachable, reason.Unauthorized, reason.PasswordChangeRequired, reason.PasswordDoesNotFit,
	reason.PasswordNotChanged, reason.CertificateRejected, reason.WrongDevice,
}

func clearProbeAlerts(mac inventory.MAC) (effects effect.List) {
	for _, alert := range probeAlerts {
		effects.Alert(mac, alert, "")
	}
	return effects
}

func alertFor(why reason.Reason) reason.Reason {
	switch {
	case slices.Contains(probeAlerts, why):
		return why
	case why == reason.DPUNotAwaited:
		return reason.PasswordChangeRequired
	}
	return reason.BMCUnreachable
}
