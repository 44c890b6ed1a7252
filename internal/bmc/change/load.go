package change

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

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
	subjects, talks, err := r.subjects(ctx, tx.Queries, entered, len(rows) > 0)
	if err != nil {
		return nil, err
	}
	byMAC, read := map[inventory.MAC]*Visit[S]{}, time.Now()
	for _, mac := range keys {
		if subjects[mac] != nil {
			v := &Visit[S]{Subject: subjects[mac], Passed: progress[mac].State == reason.StateDone, phase: r.Phase, release: true, clock: tx.Now, clockRead: read}
			v.blocked = progress[mac].State == reason.StateBlocked
			visits, byMAC[mac] = append(visits, v), v
		}
	}
	for _, row := range rows {
		v := byMAC[row.MAC]
		if v == nil {
			continue
		}
		var e envelope[S]
		if err := json.Unmarshal(row.State, &e); err != nil {
			return nil, fmt.Errorf("stored %s state of %s: %w", r.Phase, row.MAC, err)
		}
		v.State, v.failures, v.Cleared = e.State, e.Failures, row.Cleared
		v.watch, v.FlashEnded = e.Watch, row.FlashEnded
		v.stored = v.encode()
		if v.FlashEnded {
			v.watch = watch{Overruled: slices.Concat(v.watch.Overruled, v.watch.Signs)}
		}
	}
	if !talks {
		return visits, nil
	}
	held, err := tx.GateHeld(ctx, keys, r.Phase)
	for _, h := range held {
		if v := byMAC[h.Holder]; v != nil {
			v.held = append(v.held, h.Gate)
		}
	}
	return visits, err
}

// subjects reads no more than the batch can need, and reports whether it may lead to a conversation.
// Only a change does, or one that is under way since other settings began it.
func (r runner[S]) subjects(ctx context.Context, q *db.Queries, macs []inventory.MAC, underWay bool) (subjects map[inventory.MAC]*Subject, talks bool, err error) {
	switch talks = underWay || r.env.Config.ChangesHardware(); {
	case r.Idle && !underWay:
		subjects, err = loadMachines(ctx, r.env, q, macs)
	case talks:
		subjects, err = Load(ctx, r.env, q, macs)
	default:
		subjects, err = load(ctx, r.env, q, macs, false)
	}
	return subjects, talks, err
}

// Load returns a Subject for each of the MACs that has a report.
func Load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Subject, error) {
	return load(ctx, env, q, macs, true)
}

// loadMachines returns a Subject that knows only its machine, for each of the MACs that has one.
func loadMachines(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Subject, error) {
	machines, err := store.Machines(ctx, q, macs)
	subjects := make(map[inventory.MAC]*Subject, len(machines))
	for mac, m := range machines {
		subjects[mac] = &Subject{Access: bmc.Unknown(env, mac), Report: &inventory.Report{Kind: m.Kind}, Machine: m}
	}
	return subjects, err
}

// load leaves out logins, pauses and hosts unless the BMCs may be talked to.
func load(
	ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC, talks bool,
) (map[inventory.MAC]*Subject, error) {
	reports, err := store.Reports(ctx, q, macs)
	if err != nil || len(reports) == 0 {
		return nil, err
	}
	var explored, withBaseline []inventory.MAC
	for mac, r := range reports {
		explored = append(explored, mac)
		if model, _ := env.Config.Model(r.Vendor, r.Model); len(model.Components) > 0 {
			withBaseline = append(withBaseline, mac)
		}
	}
	if err := store.AddFirmware(ctx, q, reports, withBaseline); err != nil {
		return nil, err
	}
	access := bmc.Loader(bmc.LoadOffline)
	if talks {
		access = bmc.Load
	}
	all, err := access(ctx, env, q, explored)
	if err != nil {
		return nil, err
	}
	var (
		paused bool
		ready  map[inventory.Serial]bool
	)
	if talks {
		if paused, err = store.ChangesPaused(ctx, q); err != nil {
			return nil, err
		}
		if err := bmc.FindHosts(ctx, q, all); err != nil {
			return nil, err
		}
		if ready, err = readySerials(ctx, q, all); err != nil {
			return nil, err
		}
	}
	for _, a := range all {
		if a.Host != nil {
			explored = append(explored, a.Host.BMCMAC)
		}
	}
	machines, err := store.Machines(ctx, q, explored)
	subjects := make(map[inventory.MAC]*Subject, len(all))
	for mac, a := range all {
		inService := ready[a.Endpoint.Serial] || a.Host != nil && isReady(machines[a.Host.BMCMAC])
		subjects[mac] = &Subject{Access: a, Report: reports[mac], Machine: machines[mac], inService: inService, allPaused: paused}
	}
	return subjects, err
}

// readySerials finds which of the BMCs' serials belong to a ready machine.
func readySerials(ctx context.Context, q *db.Queries, all map[inventory.MAC]*bmc.Access) (map[inventory.Serial]bool, error) {
	var serials []string
	for _, a := range all {
		serials = append(serials, string(a.Endpoint.Serial))
	}
	found, err := q.MachineSerialsReady(ctx, serials)
	ready := map[inventory.Serial]bool{}
	for _, serial := range found {
		ready[serial] = true
	}
	return ready, err
}
