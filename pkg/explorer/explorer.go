// Package explorer is the stage that turns an address into a report. It logs in to each
// BMC, changes its password if the site wants that, and reads its inventory.
//
// Begin in this file, which loads and saves rows. visit.go talks to the BMC, and background.go starts the
// probes that no event asks for. The other files are pure rules: probe.go decides what a probe sends and believes,
// watch.go what it reads of health, outcome.go what is stored after it, and failure.go what each error means
// and when to try again.
package explorer

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

type explorer struct {
	*worker.Env

	dialer *bmc.Dialer
}

// Run explores until ctx ends. Only the service calls it, since the Env cannot be built outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	dialer, err := bmc.NewDialer(env)
	if err != nil {
		return err
	}
	e := &explorer{env, dialer}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx) // under a Driver, worker.Run returns before ctx ends
	defer stop()
	e.startBackgroundTasks(ctx, &background)
	probes := env.Config.SiteExplorer.Probes()
	worker.Run(ctx, env, worker.Stage[*visit]{
		Phase: phase, Plan: e.plan, Record: e.record,
		Slots: probes.Fixed, MostSlots: probes.Most, Silent: max(2*probes.Fixed, 256),
	})
	return nil
}

// plan starts a visit to each BMC that has an address and may be sent a login.
func (e *explorer) plan(ctx context.Context, batch *worker.Batch[*visit]) error {
	all, err := bmc.Load(ctx, e.Env, batch.Queries, batch.Keys)
	if err != nil {
		return err
	}
	if creds := e.Config.Credentials; creds.Rotate != config.RotateOff || creds.SitePassword != "" {
		if err := bmc.FindHosts(ctx, batch.Queries, all); err != nil {
			return err
		}
	}
	watches, err := loadWatches(ctx, batch.Tx, all)
	if err != nil {
		return err
	}
	var addressless []inventory.MAC
	for _, mac := range batch.Keys {
		a := all[mac]
		if !a.IP.IsValid() {
			addressless = append(addressless, mac) // its next lease brings it back
			continue
		}
		p := &probe{Logins: &a.Logins, ip: a.IP, endpoint: a.Endpoint, watched: watches[mac]}
		ok, effects, err := p.chooseLogin(batch.Now)
		if err != nil {
			return err
		}
		batch.Add(effects...)
		if ok {
			v := &visit{probe: p, access: a, dialer: e.dialer, planned: batch.Now, plannedLocal: time.Now()}
			batch.Start(mac, v.run)
		} else {
			bmc.SaveLogins(batch.Tx, a)
		}
	}
	return batch.DropUnfinished(ctx, addressless, phase)
}

// loadWatches returns what is stored of the health of each BMC that has a report. First probes pay nothing for it.
func loadWatches(ctx context.Context, tx *store.Tx, all bmc.Accesses) (map[inventory.MAC]watched, error) {
	var explored []inventory.MAC
	for mac, a := range all {
		if a.Endpoint.Explored() {
			explored = append(explored, mac)
		}
	}
	if len(explored) == 0 {
		return nil, nil
	}
	rows, err := tx.VerdictWatches(ctx, explored)
	if err != nil {
		return nil, err
	}
	watches := make(map[inventory.MAC]watched, len(explored))
	for _, row := range rows {
		w := watched{watch: &inventory.HealthWatch{}, readAt: row.ReadAt, rereadAfter: row.RereadAfter}
		if err := json.Unmarshal(row.Watch, w.watch); err != nil {
			return nil, err
		}
		watches[row.MAC] = w
	}
	uninspected := slices.DeleteFunc(explored, func(mac inventory.MAC) bool { return watches[mac].readAt != nil })
	if len(uninspected) == 0 {
		return watches, nil
	}
	wet, err := tx.AlertedAmong(ctx, uninspected, string(reason.Leak))
	for _, mac := range wet {
		w := watches[mac]
		w.wet = true
		watches[mac] = w
	}
	leaky := slices.DeleteFunc(uninspected, func(mac inventory.MAC) bool { return !mayLeak(all[mac].Entry) })
	if err != nil || len(leaky) == 0 {
		return watches, err
	}
	blocked, err := tx.ProgressBlockedAmong(ctx, leaky)
	for _, mac := range blocked {
		w := watches[mac]
		w.blocked = true
		watches[mac] = w
	}
	return watches, err
}

// record stores what came of some visits.
func (e *explorer) record(ctx context.Context, tx *store.Tx, visits []*visit) error {
	macs := make([]inventory.MAC, len(visits))
	for i, v := range visits {
		macs[i] = v.MAC
		bmc.SaveLogins(tx, v.access)
	}
	addresses, err := store.Addresses(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	endpoints, err := store.Endpoints(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	var results results
	for _, v := range visits {
		address := addresses[v.MAC]
		results.add(v.probe, endpoints[v.MAC], address != nil && address.IP == v.ip)
	}
	tx.Add(results.effects...)
	hosts, changed := mayAwaitDPUs(results.succeeded)
	return store.WriteAll(
		store.Write{Rows: len(results.toInspect), Do: func() error { return tx.Reinspect(ctx, results.toInspect...) }},
		store.Write{Rows: len(results.confirmed), Do: func() error {
			return tx.VerdictConfirm(ctx, tx.Now, results.confirmed)
		}},
		store.Write{Rows: len(results.succeeded), Do: func() error { return e.saveReports(ctx, tx, results.succeeded) }},
		store.Write{Rows: len(hosts), Do: func() error { return tx.WaitingHostAdd(ctx, hosts, changed) }},
		store.Write{Rows: len(results.failed), Do: func() error { return saveFailures(ctx, tx, results.failed) }},
	)
}

func (e *explorer) saveReports(ctx context.Context, tx *store.Tx, probes []*probe) error {
	rows := db.EndpointReportParams{Now: tx.Now}
	toPreingest := map[inventory.MAC]*inventory.Report{}
	for _, p := range probes {
		report := p.report
		if !p.reportChanged() {
			report.body, report.firmware = nil, nil // so that they are not written again
		}
		certs, alerts := p.certificatesToStore(tx.Now)
		tx.Add(alerts...)
		takesShortcut := e.Shortcuts.Preingestion != nil && !p.endpoint.Explored()
		if takesShortcut {
			toPreingest[p.MAC] = report.whole
		}
		tx.Add(p.afterReport(takesShortcut)...)
		rows.MACs = append(rows.MACs, p.MAC)
		rows.Kinds = append(rows.Kinds, string(report.kind))
		rows.Serials = append(rows.Serials, string(report.serial))
		rows.OOBMACs = append(rows.OOBMACs, report.oob)
		rows.Reports = append(rows.Reports, report.body)
		rows.Firmwares = append(rows.Firmwares, report.firmware)
		rows.Digests = append(rows.Digests, report.digest)
		rows.ExploredAts = append(rows.ExploredAts, p.started)
		rows.Certificates = append(rows.Certificates, certs.accepted)
		rows.Offered = append(rows.Offered, certs.offered)
	}
	if err := tx.EndpointReport(ctx, rows); err != nil || len(toPreingest) == 0 {
		return err
	}
	return e.Shortcuts.Preingestion(ctx, tx, toPreingest)
}

func saveFailures(ctx context.Context, tx *store.Tx, probes []*probe) error {
	var rows db.EndpointFailParams
	for _, p := range probes {
		certs, alerts := p.certificatesToStore(tx.Now)
		tx.Add(alerts...)
		rows.MACs = append(rows.MACs, p.MAC)
		rows.Failures = append(rows.Failures, p.endpoint.Failures+1)
		rows.Certificates = append(rows.Certificates, certs.accepted)
		rows.Offered = append(rows.Offered, certs.offered)
	}
	owners, err := loadPortOwners(ctx, tx, rows.MACs)
	if err != nil {
		return err
	}
	for _, p := range probes {
		tx.Add(p.afterFailure(owners[p.MAC], tx.Now)...)
	}
	return tx.EndpointFail(ctx, rows)
}

// loadPortOwners names the hardware that has any of these MACs as a port other than its BMC's.
func loadPortOwners(ctx context.Context, tx *store.Tx, macs []inventory.MAC) (map[inventory.MAC]string, error) {
	ports, err := tx.InterfacesAt(ctx, macs)
	if err != nil {
		return nil, err
	}
	owners := map[inventory.MAC]string{}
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
