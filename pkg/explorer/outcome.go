package explorer

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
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
	"github.com/muster/muster/pkg/redfish"
)

// results sorts finished probes by what is to be stored for them.
type results struct {
	succeeded, failed []*probe
	effects           effect.List
	// toInspect are the machines whose health has changed since they were inspected.
	toInspect []inventory.MAC
	// confirmed are those whose parts were read again, and are the same.
	confirmed []inventory.MAC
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
	r.effects.Add(p.leakAlert...)
	if p.partsConfirmed {
		r.confirmed = append(r.confirmed, p.MAC)
	}
	switch {
	case p.interrupted, p.tryOtherMethod:
		r.effects.Wake(phase, p.MAC, 0)
	case p.err != nil:
		r.failed = append(r.failed, p)
		r.tellInspector(p)
	default:
		r.succeeded = append(r.succeeded, p)
		r.tellInspector(p)
	}
}

// tellInspector passes on what may change a verdict: the machine's health, its report, or whether it answers.
func (r *results) tellInspector(p *probe) {
	switch wasFailing := p.endpoint.Failures > 0; {
	case p.watch == nil: // it has no verdict
	case p.err == nil && p.healthChanged:
		r.toInspect = append(r.toInspect, p.MAC)
	case p.err == nil && (wasFailing || p.reportChanged()), p.err != nil && !wasFailing:
		r.effects.Wake(inventory.PhaseInspection, p.MAC, 0)
	}
}

// preingestionGrace is how long identification leaves a first report to preingestion, which wakes it when done.
const preingestionGrace = time.Minute

// afterReport passes a BMC on to the next stages. preingested says that this transaction takes it through the first.
func (p *probe) afterReport(preingested bool) (effects effect.List) {
	if p.endpoint.Explored() {
		effects = clearProbeAlerts(p.MAC)
	}
	switch {
	case p.UniqueStandsIn():
		effects.Alert(p.MAC, reason.SitePasswordExpired, "it has its unique password in place of the site's")
	case p.State.ExpiredSite != "":
		effects.Alert(p.MAC, reason.SitePasswordExpired, "")
	}
	effects.Add(effect.Progress{MAC: p.MAC, Phase: phase, Outcome: reason.Done(), Started: p.started})
	effects.Enter(p.MAC, inventory.PhasePreingestion)
	effects.Add(effect.Event{Subject: inventory.EndpointExplored, MAC: p.MAC, NoWake: preingested})
	switch {
	case preingested:
	case !p.endpoint.Explored() && !p.Config.ChangesHardware(): // a change to hardware may need the pairing first
		effects.Wake(inventory.PhaseIdentification, p.MAC, preingestionGrace)
	case p.reportChanged():
		effects.Emit(inventory.HostAffected, p.MAC)
	case p.rotated != "" && p.report.kind == inventory.KindDPU:
		// Preingestion asked for this probe, and wakes identification when it passes. If it has, a recheck is still owed.
		effects.Wake(inventory.PhaseIdentification, p.MAC, preingestionGrace)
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
	alert := outcome.Reason
	if alert == reason.DPUNotAwaited {
		alert = reason.PasswordChangeRequired
	} else if !slices.Contains(reason.ProbeAlerts, alert) {
		alert = reason.BMCUnreachable
	}
	if alert == reason.BMCUnreachable && (outcome.State == reason.StatePending || p.endpoint.Disturbed(now)) {
		return nil // it is expected back
	}
	effects := clearProbeAlerts(p.MAC)
	effects.Alert(p.MAC, alert, outcome.Detail)
	return effects
}

func clearProbeAlerts(mac inventory.MAC) (effects effect.List) {
	for _, alert := range reason.ProbeAlerts {
		effects.Alert(mac, alert, "")
	}
	return effects
}

// encodedReport is a report as it is stored. The visit encodes it, to keep that work out of the transaction.
type encodedReport struct {
	kind                   inventory.Kind
	serial                 inventory.Serial
	oob                    inventory.MAC
	body, firmware, digest []byte
	// whole is what was encoded, for a stage that reads it in the same transaction.
	whole *inventory.Report
}

const (
	// maxReportBytes is several times the largest report of real hardware. Every stage holds reports
	// by the batch, so their size has to be bounded here.
	maxReportBytes = 64 << 10
	// skewStep rounds the clock's skew, so that a report does not count as changed each time two clocks are read.
	skewStep = 10
)

var errReportTooLarge = fmt.Errorf("its report would take more than %d KiB", maxReportBytes>>10)

// encode splits the firmware list from a report, since most stages do not read that list.
func encode(r *inventory.Report) (encodedReport, error) {
	out := encodedReport{kind: r.Kind, serial: r.Identity(), whole: r}
	if r.DPU != nil {
		out.oob = r.DPU.OOBMAC
	}
	if r.ClockSkewSeconds != nil {
		*r.ClockSkewSeconds -= *r.ClockSkewSeconds % skewStep
	}
	firmware, firmwareErr := json.Marshal(r.Firmware)
	rest := *r
	rest.Firmware = nil
	body, bodyErr := json.Marshal(&rest)
	if len(body)+len(firmware) > maxReportBytes {
		return out, errReportTooLarge
	}
	sum := sha256.Sum256(slices.Concat(body, firmware))
	out.body, out.firmware, out.digest = body, firmware, sum[:16]
	return out, errors.Join(firmwareErr, bodyErr)
}

func (p *probe) reportChanged() bool { return !bytes.Equal(p.report.digest, p.endpoint.Digest) }

// certificates are the SHA-256 that Muster trusts, and another that awaits the operator's word.
type certificates struct{ accepted, offered string }

// after returns the certificates once a BMC has shown one. trusted says that the client let
// it pass, and byCA that a certificate authority has the last word.
func (c certificates) after(seen string, trusted, byCA bool) certificates {
	switch {
	case seen == "":
		return c
	case seen == c.accepted, trusted && (c.accepted == "" || byCA):
		return certificates{accepted: seen}
	}
	return certificates{c.accepted, seen}
}

// certificatesToStore returns the certificates after a probe, and keeps their alert in step.
func (p *probe) certificatesToStore(now time.Time) (certs certificates, effects effect.List) {
	if (isWrongDevice(p.err) || p.State.Misdirected) && !p.endpoint.Explored() {
		return certificates{}, nil // the right BMC must not be held to its neighbour's certificate
	}
	settings, before := p.Config.SiteExplorer, certificates{p.endpoint.Certificate, p.endpoint.OfferedCertificate}
	trusted := redfish.ClassOf(p.err) != redfish.ClassCertificate
	if !trusted && credentials.ExplainsCertificate(settings, p.endpoint, p.certificate, now) {
		return before, nil // the BMC restarted in mid-probe, and the next probe accepts the change
	}
	byCA := credentials.TrustsCA(settings)
	certs = before.after(p.certificate, trusted, byCA)
	switch {
	case certs.accepted != "" && certs.offered != "" && !byCA:
		detail := fmt.Sprintf("its certificate's SHA-256 was %s and is now %s", certs.accepted, certs.offered)
		effects.Alert(p.MAC, reason.CertificateChanged, detail)
	case certs.offered != before.offered:
		effects.Alert(p.MAC, reason.CertificateChanged, "")
	}
	return certs, effects
}
