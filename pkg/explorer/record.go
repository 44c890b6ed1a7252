package explorer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

const (
	phase             = inventory.PhaseExploration
	preingestionGrace = time.Minute
)

func (e *explorer) record(ctx context.Context, tx *store.Tx, probes []*probe) error {
	macs, all := make([]inventory.MAC, len(probes)), make([]*bmc.Access, len(probes))
	for i, p := range probes {
		macs[i], all[i] = p.MAC, p.Access
	}
	bmc.SaveLogins(tx, all...)
	addresses, err := store.Addresses(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	// An operator may have accepted a certificate, or deleted the endpoint, during the probe.
	rows, err := tx.EndpointStates(ctx, macs)
	if err != nil {
		return err
	}
	endpoints := store.Index(rows, func(e *db.EndpointStatesRow) inventory.MAC { return e.MAC })
	var good, bad []*probe
	for _, p := range probes {
		if p.rotated != "" {
			tx.Note(p.MAC, phase, "password_changed", fmt.Sprintf("to the %s password", p.rotated))
		}
		deleted := !p.Endpoint.MAC.IsZero()
		if current := endpoints[p.MAC]; current != nil {
			p.Endpoint, deleted = *current, false
		}
		switch a := addresses[p.MAC]; {
		case deleted || a == nil || a.IP != p.IP: // deleted or moved meanwhile; a new lease brings a new probe
		case p.interrupted, p.otherWay:
			tx.Wake(phase, p.MAC, 0)
		case p.err != nil:
			bad = append(bad, p)
		default:
			good = append(good, p)
		}
	}
	if err := e.recordReports(ctx, tx, good); err != nil {
		return err
	}
	if err := e.noteWaitingHosts(ctx, tx, good); err != nil {
		return err
	}
	return e.recordFailures(ctx, tx, bad)
}

func (e *explorer) recordReports(ctx context.Context, tx *store.Tx, probes []*probe) error {
	if len(probes) == 0 {
		return nil
	}
	w := db.EndpointReportParams{Now: tx.Now}
	for _, p := range probes {
		r := *p.report
		if !p.reportChanged() {
			r.report, r.firmware = nil, nil
		}
		accepted, offered := e.checkCertificate(tx, p)
		w.MACs, w.Kinds, w.Serials = append(w.MACs, p.MAC), append(w.Kinds, string(r.kind)), append(w.Serials, string(r.serial))
		w.OOBMACs, w.Reports, w.Firmwares = append(w.OOBMACs, r.oob), append(w.Reports, r.report), append(w.Firmwares, r.firmware)
		w.Digests, w.ExploredAts = append(w.Digests, r.digest), append(w.ExploredAts, p.started)
		w.Certificates, w.Offered = append(w.Certificates, accepted), append(w.Offered, offered)
		if p.Endpoint.ExploredAt != nil {
			setProbeAlert(tx, p.MAC, "", "")
		}
		tx.Add(effect.Progress{MAC: p.MAC, Phase: phase, Outcome: reason.Done(), Started: p.started})
		tx.Enter(p.MAC, inventory.PhasePreingestion)
		tx.Emit(inventory.EndpointExplored, p.MAC)
		e.wakePairing(tx, p, r.report != nil)
	}
	return tx.EndpointReport(ctx, w)
}

// wakePairing has identification read a report. A first one can wait for preingestion, which
// wakes it anyway, unless some change to hardware needs the pairing before that.
func (e *explorer) wakePairing(tx *store.Tx, p *probe, changed bool) {
	switch {
	case p.Endpoint.ExploredAt == nil && !e.Config.ChangesHardware():
		tx.Wake(inventory.PhaseIdentification, p.MAC, preingestionGrace)
	case changed:
		tx.Emit(inventory.HostAffected, p.MAC)
	default:
		tx.Wake(inventory.PhaseIdentification, p.MAC, 0) // a blocked host needs its next recheck
	}
}

func (e *explorer) recordFailures(ctx context.Context, tx *store.Tx, probes []*probe) error {
	if len(probes) == 0 {
		return nil
	}
	var w db.EndpointFailParams
	for _, p := range probes {
		accepted, offered := e.checkCertificate(tx, p)
		w.MACs, w.Failures = append(w.MACs, p.MAC), append(w.Failures, p.Endpoint.Failures+1)
		w.Certificates, w.Offered = append(w.Certificates, accepted), append(w.Offered, offered)
	}
	ports, err := portOwners(ctx, tx, w.MACs)
	if err != nil {
		return err
	}
	for _, p := range probes {
		tx.Add(effect.Event{Subject: inventory.EndpointExplored, MAC: p.MAC, NoWake: true})
		if errors.Is(p.err, errNoLogin) && p.Endpoint.ExploredAt != nil {
			setProbeAlert(tx, p.MAC, "", "") // its entry was removed, which has an alert of its own
			continue
		}
		outcome, wait := judge(e.Config.SiteExplorer, failure{
			err: p.err, count: int(p.Endpoint.Failures) + 1, portOf: ports[p.MAC], accepted: p.accepted,
			stranger: p.Entry == nil && p.Endpoint.ExploredAt == nil && p.State.Known == nil,
		})
		if until := p.SpentUntil(); p.unjudged && wait != never {
			// Waiting here keeps the real error in view, where a hold would blame the login.
			if left := until.Sub(tx.Now); left > wait {
				outcome.Detail, wait = outcome.Detail+"; "+unjudged(until), left
			}
		}
		e.fail(tx, p.Access, outcome, p.started)
		if wait != never {
			tx.Wake(phase, p.MAC, wait)
		}
	}
	return tx.EndpointFail(ctx, w)
}

// fail stores why a BMC cannot be read. Once it has a report, that is an alert and holds nothing back.
func (e *explorer) fail(tx *store.Tx, a *bmc.Access, outcome reason.Outcome, started time.Time) {
	switch alert := alertFor(outcome.Reason); {
	case a.Endpoint.ExploredAt == nil:
		tx.Add(effect.Progress{MAC: a.MAC, Phase: phase, Outcome: outcome, Started: started})
	case alert == reason.BMCUnreachable && (outcome.State == reason.StatePending || disturbed(a, tx.Now)):
	default:
		setProbeAlert(tx, a.MAC, alert, outcome.Detail)
	}
}

func setProbeAlert(tx *store.Tx, mac inventory.MAC, alert reason.Reason, detail string) {
	for _, other := range probeAlerts {
		tx.Alert(mac, other, "")
	}
	if alert != "" {
		tx.Alert(mac, alert, detail)
	}
}

func disturbed(a *bmc.Access, now time.Time) bool {
	return a.Endpoint.DisturbedUntil != nil && now.Before(*a.Endpoint.DisturbedUntil)
}

// portOwners names the hardware that has any of these MACs as a port other than its BMC's.
func portOwners(ctx context.Context, tx *store.Tx, macs []inventory.MAC) (map[inventory.MAC]string, error) {
	owners := map[inventory.MAC]string{}
	ports, err := tx.InterfacesAt(ctx, macs)
	if err != nil {
		return nil, err
	}
	for _, port := range ports {
		if port.Role != record.PortBMC {
			owners[port.MAC] = "the machine whose BMC is " + port.BMCMAC.String()
		}
	}
	dpus, err := tx.EndpointsByOOB(ctx, macs)
	for _, dpu := range dpus {
		owners[dpu.OOBMAC] = "the DPU whose BMC is " + dpu.MAC.String()
	}
	return owners, err
}
