package change

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// BMC is a [rules.Target], and the rows from which it was made.
type BMC struct {
	rules.Target

	Access *bmc.Access
	// Machine is nil before creation.
	Machine *db.Machine
	// power is the system's, as the database last knew it.
	power inventory.PowerState
}

type bmcs = map[inventory.MAC]*BMC

func newBMC(a *bmc.Access, report *inventory.Report, machine *db.Machine) *BMC {
	t := rules.Target{
		Config: a.Config, MAC: a.MAC, IP: a.IP, Serial: a.Endpoint.Serial, Report: report,
		Entry: a.Entry, Host: a.Host, Created: machine != nil, MachineReady: isReady(machine),
	}
	if at := a.Endpoint.ExploredAt; at != nil {
		t.ExploredAt = *at
	}
	if until := a.Endpoint.DisturbedUntil; until != nil {
		t.DisturbedUntil = *until
	}
	return &BMC{Target: t, Access: a, Machine: machine}
}

func isReady(m *db.Machine) bool { return m != nil && m.ReadyAt != nil }

// load returns a visit for each of the keys that has entered the phase. It reads no more than the batch can need.
func (r runner[S]) load(ctx context.Context, batch *worker.Batch[*Visit[S]]) ([]*Visit[S], error) {
	rows, err := batch.StepsOf(ctx, batch.Keys, r.Phase)
	if err != nil {
		return nil, err
	}
	stored, err := decodeSteps[S](rows)
	if err != nil {
		return nil, err
	}
	steps := store.Index(rows, func(row *db.Step) inventory.MAC { return row.MAC })
	var looks, others []inventory.MAC
	for _, mac := range batch.Keys {
		step := steps[mac]
		if step != nil && stored[mac].Look != nil && !step.Cleared && !step.FlashEnded && batch.WokenOnce(mac) {
			looks = append(looks, mac)
		} else {
			others = append(others, mac)
		}
	}
	visits, err := r.loadFull(ctx, batch.Tx, others, len(rows) > 0)
	if err != nil {
		return nil, err
	}
	looked, err := load(ctx, r.env, batch.Queries, looks, parts{report: true})
	for _, mac := range looks {
		if b, look := looked[mac], stored[mac].Look; b != nil {
			v := r.newVisit(batch.Tx, b)
			v.Looking, v.Held, v.shown = true, slices.Clone(look.Held), look.Outcome
			visits = append(visits, v)
		}
	}
	for _, v := range visits {
		if step := steps[v.MAC]; step != nil {
			v.Stored, v.Cleared, v.FlashEnded = *stored[v.MAC], step.Cleared, step.FlashEnded
			v.row = store.JSON(v.Stored)
		}
		if !v.Looking {
			v.Look = nil
		}
		if v.FlashEnded {
			v.Watch.Overrule()
		}
	}
	return visits, err
}

func (r runner[S]) newVisit(tx *store.Tx, b *BMC) *Visit[S] {
	v := &Visit[S]{Access: b.Access, Machine: b.Machine, power: b.power, dbClock: tx.Now, ownClock: time.Now()}
	v.Visit = rules.Visit[S]{Target: b.Target, Phase: r.Phase, Now: tx.Now}
	return v
}

// loadFull returns the visits that are more than a look, without their stored states.
func (r runner[S]) loadFull(
	ctx context.Context, tx *store.Tx, keys []inventory.MAC, midChange bool,
) (visits []*Visit[S], _ error) {
	if len(keys) == 0 {
		return nil, nil
	}
	progress, err := store.ProgressIn(ctx, tx.Queries, keys, r.Phase)
	if err != nil || len(progress) == 0 {
		return nil, err
	}
	entered := slices.Collect(maps.Keys(progress))
	// A change that other settings began leads to a conversation too.
	talks := midChange || r.env.Config.ChangesHardware()
	var all bmcs
	if r.Idle && !midChange {
		all, err = loadMachines(ctx, r.env, tx.Queries, entered)
	} else {
		want := parts{report: true, firmware: r.Firmware, machine: true, permission: talks}
		all, err = load(ctx, r.env, tx.Queries, entered, want)
	}
	if err != nil {
		return nil, err
	}
	var held map[inventory.MAC][]string
	if talks {
		held, err = HeldSlots(ctx, tx.Queries, r.Phase, keys)
	}
	for _, mac := range keys {
		if all[mac] == nil {
			continue
		}
		v, p := r.newVisit(tx, all[mac]), progress[mac]
		v.Held, v.Passed = held[mac], p.State == reason.StateDone
		if p.StartedAt != nil || p.State == reason.StateBlocked {
			v.shown = reason.Outcome{State: p.State, Reason: p.Reason, Detail: p.Detail}
		}
		visits = append(visits, v)
	}
	return visits, err
}

// LoadLogins adds the addresses and logins that visits are loaded without, since most lead to no conversation.
func LoadLogins[S rules.State](ctx context.Context, env *worker.Env, q *db.Queries, visits []*Visit[S]) error {
	all := bmc.Accesses{}
	for _, v := range visits {
		if !v.hasLogins {
			all[v.MAC] = v.Access
		}
	}
	if len(all) == 0 {
		return nil
	}
	if err := bmc.FindAddresses(ctx, q, all); err != nil {
		return err
	}
	for _, v := range visits {
		v.IP, v.hasLogins = v.Access.IP, true
	}
	return bmc.FindLogins(ctx, env, q, all)
}

// Steps returns the stored row of each BMC that has one in the phase.
func Steps[S rules.State](
	ctx context.Context, q *db.Queries, phase inventory.Phase, macs []inventory.MAC,
) (map[inventory.MAC]*rules.Stored[S], error) {
	rows, err := q.StepsOf(ctx, macs, phase)
	if err != nil {
		return nil, err
	}
	return decodeSteps[S](rows)
}

func decodeSteps[S rules.State](rows []db.Step) (map[inventory.MAC]*rules.Stored[S], error) {
	return store.Decode[rules.Stored[S]](rows, func(r db.Step) (inventory.MAC, []byte) { return r.MAC, r.State })
}

// HeldSlots names the limits in which each BMC has a slot for the phase.
func HeldSlots(
	ctx context.Context, q *db.Queries, phase inventory.Phase, macs []inventory.MAC,
) (map[inventory.MAC][]string, error) {
	if len(macs) == 0 {
		return nil, nil
	}
	rows, err := q.SlotsHeld(ctx, macs, phase)
	held := map[inventory.MAC][]string{}
	for _, row := range rows {
		held[row.Holder] = append(held[row.Holder], row.Gate)
	}
	return held, err
}

// parts says what to read of a BMC, besides its endpoint and its entry.
type parts struct {
	// Without report, the BMC's report has only its kind. firmware adds the list that a baseline is checked against.
	report, firmware bool
	address, logins  bool
	// permission is all else that decides whether the BMC may be changed. It needs machine.
	machine, permission bool
}

// Load returns each of the BMCs that has a report.
func Load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*BMC, error) {
	everything := parts{report: true, firmware: true, address: true, logins: true, machine: true, permission: true}
	return load(ctx, env, q, macs, everything)
}

func load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC, want parts) (bmcs, error) {
	if len(macs) == 0 {
		return nil, nil
	}
	rows, err := q.EndpointsExplored(ctx, want.report, want.firmware && len(env.Config.HostModels) > 0, macs)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	access := make(bmc.Accesses, len(rows))
	for _, row := range rows {
		access[row.MAC] = bmc.Unknown(env, row.MAC)
		access[row.MAC].Endpoint = endpointOf(row)
	}
	if err := fillAccess(ctx, env, q, access, want); err != nil {
		return nil, err
	}
	var machines map[inventory.MAC]*db.Machine
	if want.machine {
		machines, err = store.Machines(ctx, q, withHosts(access))
		if err != nil {
			return nil, err
		}
	}
	all := make(bmcs, len(rows))
	for _, row := range rows {
		report, err := reportOf(row, env.Config)
		if err != nil {
			return nil, fmt.Errorf("the stored report of %s: %w", row.MAC, err)
		}
		b := newBMC(access[row.MAC], report, machines[row.MAC])
		b.InService = b.Host != nil && isReady(machines[b.Host.BMCMAC])
		b.power = report.Power
		if row.PowerIsNewer {
			b.power = inventory.PowerState(row.Power)
		}
		all[row.MAC] = b
	}
	if !want.permission {
		return all, nil
	}
	return all, findHolds(ctx, q, all)
}

func endpointOf(row db.EndpointsExploredRow) record.Endpoint {
	return record.Endpoint{
		MAC: row.MAC, Kind: row.Kind, Serial: row.Serial, Digest: row.Digest, ExploredAt: row.ExploredAt,
		Failures: row.Failures, Certificate: row.Certificate, OfferedCertificate: row.OfferedCertificate,
		DisturbedUntil: row.DisturbedUntil, RenewedUnder: row.RenewedUnder,
	}
}

// reportOf decodes the firmware list only for a model that has a baseline.
func reportOf(row db.EndpointsExploredRow, cfg *config.Config) (*inventory.Report, error) {
	report := &inventory.Report{Kind: row.Kind}
	if row.Report == nil {
		return report, nil
	}
	if err := json.Unmarshal(row.Report, report); err != nil || row.Firmware == nil {
		return report, err
	}
	if model, _ := cfg.Model(report.Vendor, report.Model); len(model.Components) == 0 {
		return report, nil
	}
	return report, json.Unmarshal(row.Firmware, &report.Firmware)
}

func fillAccess(ctx context.Context, env *worker.Env, q *db.Queries, all bmc.Accesses, want parts) error {
	err := bmc.FindEntries(ctx, q, all)
	if err == nil && want.address {
		err = bmc.FindAddresses(ctx, q, all)
	}
	if err == nil && want.logins {
		err = bmc.FindLogins(ctx, env, q, all)
	}
	if err == nil && want.permission {
		err = bmc.FindHosts(ctx, q, all)
	}
	return err
}

func withHosts(all bmc.Accesses) (macs []inventory.MAC) {
	for mac, a := range all {
		macs = append(macs, mac)
		if a.Host != nil {
			macs = append(macs, a.Host.BMCMAC)
		}
	}
	return macs
}

// findHolds reads the site's pause, and finds the BMCs that have replaced the board of a ready machine.
func findHolds(ctx context.Context, q *db.Queries, all bmcs) error {
	paused, err := store.ChangesPaused(ctx, q)
	var serials []string
	for _, b := range all {
		b.SitePaused = paused
		if b.Machine == nil || b.Machine.Serial != b.Serial {
			serials = append(serials, string(b.Serial))
		}
	}
	if err != nil || len(serials) == 0 {
		return err
	}
	ready, err := q.MachineSerialsReady(ctx, serials)
	for _, b := range all {
		b.InService = b.InService || slices.Contains(ready, b.Serial)
	}
	return err
}

// loadMachines is Load for an idle stage. It returns the BMCs that have a machine, and nothing else about them.
func loadMachines(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (bmcs, error) {
	machines, err := store.Machines(ctx, q, macs)
	all := make(bmcs, len(machines))
	for mac, m := range machines {
		all[mac] = newBMC(bmc.Unknown(env, mac), &inventory.Report{Kind: m.Kind}, m)
	}
	return all, err
}

// rereader reads afresh the BMCs that are about to be changed. Writes that are recorded in
// one transaction share one reading.
type rereader struct {
	env   *worker.Env
	phase inventory.Phase
	// writers has the MACs whose writes are on their way to a transaction, each with its rules.Action.
	writers sync.Map

	// The rest holds for tx alone. A stage records its writes one transaction at a time, so these need no lock.
	tx   *store.Tx
	bmcs bmcs
	held map[inventory.MAC][]string
}

// read returns a BMC as the transaction has it, or nil, and the slots that it holds if its write needs one.
func (r *rereader) read(ctx context.Context, tx *store.Tx, mac inventory.MAC) (_ *rules.Target, _ []string, err error) {
	if r.tx != tx || r.bmcs[mac] == nil {
		macs, disruptive := r.writersIn(tx)
		r.tx = nil
		r.bmcs, err = load(ctx, r.env, tx.Queries, macs, parts{address: true, machine: true, permission: true})
		if err != nil || r.bmcs[mac] == nil {
			return nil, nil, err
		}
		r.held, err = HeldSlots(ctx, tx.Queries, r.phase, disruptive)
		if err != nil {
			return nil, nil, err
		}
		r.tx = tx
	}
	return &r.bmcs[mac].Target, r.held[mac], nil
}

// writersIn returns the writers that the transaction owns, and those of them whose writes are disruptive.
func (r *rereader) writersIn(tx *store.Tx) (all, disruptive []inventory.MAC) {
	for key, value := range r.writers.Range {
		mac, _ := key.(inventory.MAC)
		if !tx.Owns(mac) {
			continue
		}
		all = append(all, mac)
		if action, _ := value.(rules.Action); action.Disruptive() {
			disruptive = append(disruptive, mac)
		}
	}
	return all, disruptive
}
