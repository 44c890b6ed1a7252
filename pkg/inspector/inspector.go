// Package inspector is the stage that reads each machine's parts, and gives the machine a verdict.
//
// Begin in this file, which loads rows. visit.go talks to the BMC, save.go stores verdicts, and background.go
// admits new machines and runs the comparison. The other files are pure rules: reading.go decides when a BMC is read,
// verdict.go runs the checks in the check_ files, and history.go follows the parts.
//
// No machine is compared with another. profile.go sorts machines into configurations, configuration.go counts
// their members, and the compare files compare the configurations.
package inspector

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

type inspector struct {
	*worker.Env

	dialer *bmc.Dialer
	// lookout belongs to the goroutine that runs upkeep.
	lookout lookout
}

// Run inspects until ctx ends. Only the service calls it, since the Env cannot be built outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	dialer, err := bmc.NewDialer(env)
	if err != nil {
		return err
	}
	i := &inspector{Env: env, dialer: dialer}
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { i.keepUp(ctx) })
	// Few BMCs fall silent just after a good probe, and the explorer has taken most of the open files for its own.
	slots := env.Config.SiteExplorer.Probes().Fixed
	worker.Run(ctx, env, worker.Stage[*visit]{
		Phase: phase, Plan: i.plan, Record: saveVisits, Slots: slots, Silent: max(slots/4, 32),
	})
	return nil
}

// plan starts a visit to each machine that is to be read, and judges the others from what is stored.
func (i *inspector) plan(ctx context.Context, batch *worker.Batch[*visit]) error {
	l := &loader{env: i.Env, tx: batch.Tx, macs: batch.Keys}
	for _, step := range []func(context.Context) error{
		l.loadMachines, l.loadReadings, l.loadInit, l.loadDPUs, l.loadHosts, l.loadSKUs, l.loadWaivers,
	} {
		if err := step(ctx); err != nil || len(l.visits) == 0 {
			return err
		}
	}
	var unread []*visit
	for _, v := range l.visits {
		if v.wantsReading() {
			if err := v.countLogin(); err != nil {
				return err
			}
			bmc.SaveLogins(batch.Tx, v.access)
		}
		if v.login != nil {
			batch.Start(v.mac, func(ctx context.Context, job *worker.Job) *visit { return v.run(ctx, job, i.dialer) })
		} else {
			v.prepare()
			unread = append(unread, v)
		}
	}
	return saveVerdicts(ctx, batch.Tx, unread, l.stored)
}

// loader reads what the rules need to know of a batch's machines.
type loader struct {
	env *worker.Env
	tx  *store.Tx
	// macs loses the keys that are no machine's.
	macs   []inventory.MAC
	visits []*visit
	stored map[inventory.MAC]*db.Verdict
}

func (l *loader) loadMachines(ctx context.Context) error {
	q := l.tx.Queries
	machines, err := store.Machines(ctx, q, l.macs)
	if err != nil || len(machines) == 0 {
		return err
	}
	reports, err := store.Reports(ctx, q, l.macs)
	if err != nil {
		return err
	}
	l.macs = slices.DeleteFunc(slices.Clone(l.macs), func(mac inventory.MAC) bool {
		return machines[mac] == nil || reports[mac] == nil
	})
	if err := store.AddFirmware(ctx, q, reports, l.macs); err != nil {
		return err
	}
	all, err := bmc.Load(ctx, l.env, q, l.macs)
	if err != nil {
		return err
	}
	if creds := l.env.Config.Credentials; creds.Rotate != config.RotateOff || creds.SitePassword != "" {
		if err := bmc.FindHosts(ctx, q, all); err != nil {
			return err
		}
	}
	for _, mac := range l.macs {
		row, a := machines[mac], all[mac]
		l.visits = append(l.visits, &visit{access: a, hostID: row.HostID, machine: &machine{
			cfg: l.env.Config, now: l.tx.Now, mac: mac, id: row.ID, kind: row.Kind, rack: row.Rack,
			readyAt: orZero(row.ReadyAt), entry: a.Entry, report: reports[mac], endpoint: a.Endpoint,
			hasAddress: a.IP.IsValid(), circuitID: a.CircuitID,
		}})
	}
	return nil
}

func loadVerdicts(ctx context.Context, tx *store.Tx, macs []inventory.MAC) (map[inventory.MAC]*db.Verdict, error) {
	rows, err := tx.VerdictsOf(ctx, macs)
	return store.Index(rows, func(v *db.Verdict) inventory.MAC { return v.MAC }), err
}

func (l *loader) loadReadings(ctx context.Context) (err error) {
	l.stored, err = loadVerdicts(ctx, l.tx, l.macs)
	if err != nil || len(l.stored) == 0 {
		return err
	}
	rows, err := l.tx.InspectionsOf(ctx, l.macs)
	inspections := store.Index(rows, func(r *db.InspectionsOfRow) inventory.MAC { return r.MAC })
	d := decoder{err}
	for _, v := range l.visits {
		if row := l.stored[v.mac]; row != nil {
			v.readAt, v.rereadAfter = orZero(row.ReadAt), orZero(row.RereadAfter)
			d.decode(row.State, &v.state)
			d.decode(row.Watch, &v.watch)
		}
		if row := inspections[v.mac]; row != nil {
			d.decode(row.Inspection, &v.inspection)
			d.decode(row.LastSeen, &v.lastSeen)
		}
	}
	return d.err
}

// loadInit finds the machines that init may be changing. Its wait for a boot port's DHCP request changes nothing.
func (l *loader) loadInit(ctx context.Context) error {
	if !l.env.Config.ChangesHardware() {
		return nil
	}
	progress, err := store.ProgressIn(ctx, l.tx.Queries, l.macs, inventory.PhaseInit)
	for _, v := range l.visits {
		p := progress[v.mac]
		v.staysOff = p != nil && p.Reason == reason.HostStaysOff
		if p != nil && p.State == reason.StatePending && p.Reason != reason.AwaitingBootDHCP {
			v.initSince = p.EnteredAt
		}
	}
	return err
}

func (l *loader) loadDPUs(ctx context.Context) error {
	hosts := map[uuid.UUID]*visit{}
	var ids []uuid.UUID
	for _, v := range l.visits {
		if v.entry != nil && len(v.entry.FallbackDPUSerials) > 0 {
			hosts[v.id], ids = v, append(ids, v.id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	dpus, err := l.tx.MachinesByHost(ctx, ids)
	for _, dpu := range dpus {
		host := hosts[dpu.HostID.UUID]
		host.pairedDPUs = append(host.pairedDPUs, dpu.Serial)
	}
	return err
}

// loadHosts finds the host of each DPU whose BMC is silent.
func (l *loader) loadHosts(ctx context.Context) error {
	silent := slices.DeleteFunc(slices.Clone(l.visits), func(v *visit) bool { return !v.hostID.Valid || !v.isAway() })
	if len(silent) == 0 {
		return nil
	}
	rows, err := l.tx.MachinesByID(ctx, column.Of(silent, func(v *visit) uuid.UUID { return v.hostID.UUID }))
	if err != nil {
		return err
	}
	macs := column.Of(rows, func(row db.Machine) inventory.MAC { return row.BMCMAC })
	reports, err := store.Reports(ctx, l.tx.Queries, macs)
	if err != nil {
		return err
	}
	all, err := bmc.Load(ctx, l.env, l.tx.Queries, macs)
	if err != nil {
		return err
	}
	hosts := map[uuid.UUID]*hostState{}
	for _, row := range rows {
		if r, a := reports[row.BMCMAC], all[row.BMCMAC]; r != nil && a != nil {
			hosts[row.ID] = &hostState{
				mac: row.BMCMAC, off: r.Power == inventory.PowerOff,
				failing: a.Endpoint.Failures > 0 || !a.IP.IsValid(), exploredAt: orZero(a.Endpoint.ExploredAt),
			}
		}
	}
	for _, v := range silent {
		v.host = hosts[v.hostID.UUID]
	}
	return nil
}

func (l *loader) loadSKUs(ctx context.Context) error {
	names := slices.DeleteFunc(column.Of(l.visits, (*visit).skuID), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return nil
	}
	siteHasSKUs, err := l.tx.VerdictAnySKU(ctx)
	if err != nil || !siteHasSKUs {
		return err
	}
	rows, err := l.tx.VerdictSKUs(ctx, names)
	skus, d := map[string]*inventory.SKU{}, decoder{err}
	for _, row := range rows {
		skus[row.Name] = &inventory.SKU{}
		d.decode(row.Sku, skus[row.Name])
	}
	for _, v := range l.visits {
		v.sku, v.siteHasSKUs = skus[v.skuID()], true
	}
	return d.err
}

func (l *loader) loadWaivers(ctx context.Context) error {
	rows, err := l.tx.VerdictWaivers(ctx, column.Of(l.visits, func(v *visit) uuid.UUID { return v.id }))
	waivers, d := map[uuid.UUID][]waiver{}, decoder{err}
	for _, row := range rows {
		w := waiver{Waiver: inventory.Waiver{Who: row.Who, Reason: row.Why, At: row.At.UTC()}, id: row.ID}
		d.decode(row.Finding, &w.finding)
		waivers[row.MachineID] = append(waivers[row.MachineID], w)
	}
	for _, v := range l.visits {
		v.waivers = waivers[v.id]
	}
	return d.err
}

// decoder reads JSON columns, and gathers the errors.
type decoder struct{ err error }

// decode leaves the value alone for a column that is NULL.
func (d *decoder) decode(data []byte, value any) {
	if data != nil {
		d.err = errors.Join(d.err, json.Unmarshal(data, value))
	}
}

func orZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}
