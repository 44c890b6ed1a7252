package change

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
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
	return &BMC{t, a, machine}
}

func isReady(m *db.Machine) bool { return m != nil && m.ReadyAt != nil }

// load returns a visit for each of the keys that has entered the phase. It reads no more than the batch can need.
func (r runner[S]) load(ctx context.Context, tx *store.Tx, keys []inventory.MAC) (visits []*Visit[S], _ error) {
	progress, err := store.ProgressIn(ctx, tx.Queries, keys, r.Phase)
	if err != nil || len(progress) == 0 {
		return nil, err
	}
	entered := slices.Collect(maps.Keys(progress))
	rows, err := tx.StepsOf(ctx, entered, r.Phase)
	if err != nil {
		return nil, err
	}
	stored, err := decodeSteps[S](rows)
	if err != nil {
		return nil, err
	}
	// A change that other settings began leads to a conversation too.
	talks := len(rows) > 0 || r.env.Config.ChangesHardware()
	var all bmcs
	if r.Idle && len(rows) == 0 {
		all, err = loadMachines(ctx, r.env, tx.Queries, entered)
	} else {
		all, err = load(ctx, r.env, tx.Queries, entered, talks)
	}
	if err != nil {
		return nil, err
	}
	var held map[inventory.MAC][]string
	if talks {
		held, err = HeldSlots(ctx, tx.Queries, r.Phase, keys)
	}
	steps := store.Index(rows, func(row *db.Step) inventory.MAC { return row.MAC })
	for _, mac := range keys {
		b := all[mac]
		if b == nil {
			continue
		}
		v := &Visit[S]{Access: b.Access, Machine: b.Machine, dbClock: tx.Now, ownClock: time.Now()}
		v.Visit = rules.Visit[S]{Target: b.Target, Phase: r.Phase, Now: tx.Now, Held: held[mac]}
		v.Passed, v.blocked = progress[mac].State == reason.StateDone, progress[mac].State == reason.StateBlocked
		if step := steps[mac]; step != nil {
			v.Stored, v.Cleared, v.FlashEnded = *stored[mac], step.Cleared, step.FlashEnded
			v.row = store.JSON(v.Stored)
		}
		if v.FlashEnded {
			v.Watch.Overrule()
		}
		visits = append(visits, v)
	}
	return visits, err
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
	rows, err := q.SlotsHeld(ctx, macs, phase)
	held := map[inventory.MAC][]string{}
	for _, row := range rows {
		held[row.Holder] = append(held[row.Holder], row.Gate)
	}
	return held, err
}

// Load returns each of the BMCs that has a report.
func Load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*BMC, error) {
	return load(ctx, env, q, macs, true)
}

// load leaves out logins, pauses and hosts unless the BMCs may be talked to.
func load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC, talks bool) (bmcs, error) {
	reports, err := store.Reports(ctx, q, macs)
	if err != nil || len(reports) == 0 {
		return nil, err
	}
	var (
		explored, withBaseline []inventory.MAC
		serials                []string
		paused                 bool
		readySerials           []inventory.Serial
	)
	for mac, r := range reports {
		explored = append(explored, mac)
		if model, _ := env.Config.Model(r.Vendor, r.Model); len(model.Components) > 0 {
			withBaseline = append(withBaseline, mac)
		}
	}
	if err := store.AddFirmware(ctx, q, reports, withBaseline); err != nil {
		return nil, err
	}
	loadAccess := bmc.LoadOffline
	if talks {
		loadAccess = bmc.Load
	}
	access, err := loadAccess(ctx, env, q, explored)
	if err != nil {
		return nil, err
	}
	if talks {
		paused, err = store.ChangesPaused(ctx, q)
		if err != nil {
			return nil, err
		}
		if err := bmc.FindHosts(ctx, q, access); err != nil {
			return nil, err
		}
		for _, a := range access {
			serials = append(serials, string(a.Endpoint.Serial))
			if a.Host != nil {
				explored = append(explored, a.Host.BMCMAC)
			}
		}
		readySerials, err = q.MachineSerialsReady(ctx, serials)
		if err != nil {
			return nil, err
		}
	}
	machines, err := store.Machines(ctx, q, explored)
	all := make(bmcs, len(access))
	for mac, a := range access {
		b := newBMC(a, reports[mac], machines[mac])
		b.SitePaused = paused
		b.InService = slices.Contains(readySerials, b.Serial) || a.Host != nil && isReady(machines[a.Host.BMCMAC])
		all[mac] = b
	}
	return all, err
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
// one transaction share one reading, which takes a dozen queries.
type rereader struct {
	env   *worker.Env
	phase inventory.Phase
	// writers has the MACs whose writes are on their way to a transaction.
	writers sync.Map

	// The rest holds for tx alone. A stage records its writes one transaction at a time, so these need no lock.
	tx   *store.Tx
	bmcs bmcs
	held map[inventory.MAC][]string
}

// read returns a BMC as the transaction has it, or nil, and the slots that it holds.
func (r *rereader) read(ctx context.Context, tx *store.Tx, mac inventory.MAC) (_ *rules.Target, _ []string, err error) {
	if r.tx != tx || r.bmcs[mac] == nil {
		macs := []inventory.MAC{mac}
		for key := range r.writers.Range {
			if writer, _ := key.(inventory.MAC); writer != mac && tx.Owns(writer) {
				macs = append(macs, writer)
			}
		}
		r.tx = nil
		r.bmcs, err = Load(ctx, r.env, tx.Queries, macs)
		if err != nil || r.bmcs[mac] == nil {
			return nil, nil, err
		}
		r.held, err = HeldSlots(ctx, tx.Queries, r.phase, macs)
		if err != nil {
			return nil, nil, err
		}
		r.tx = tx
	}
	return &r.bmcs[mac].Target, r.held[mac], nil
}
