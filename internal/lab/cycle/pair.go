package cycle

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// readPower asks, one at a time, whether each complete host and DPU has a machine, and reads
// the power state of each host that has none. It leaves the reload of all reports to pair.
func (t *turn) readPower(ctx context.Context) error {
	endpoints, err := t.reload(ctx, scope{})
	if err != nil {
		return err
	}
	t.endpoints, t.created = endpoints, map[inventory.MAC]bool{}
	var hosts []inventory.MAC
	for _, e := range endpoints {
		if !e.Complete || e.Kind != inventory.KindHost && e.Kind != inventory.KindDPU {
			continue
		}
		t.created[e.MAC], err = hasMachine(ctx, t.Store.Queries, e.MAC)
		if err != nil {
			return err
		}
		if e.Kind == inventory.KindHost && !t.created[e.MAC] {
			hosts = append(hosts, e.MAC)
		}
	}
	for hosts := range slices.Chunk(hosts, chunk) {
		access, err := bmc.Load(ctx, t.Env, t.Store.Queries, hosts)
		if err != nil {
			return err
		}
		reports, err := store.Reports(ctx, t.Store.Queries, hosts)
		if err != nil {
			return err
		}
		for _, mac := range hosts {
			if err := t.readOnePower(ctx, access[mac], reports[mac]); err != nil {
				return err
			}
		}
	}
	return nil
}

// readOnePower is there for its cost. Nothing uses the answer, so an unreachable BMC is no error.
func (t *turn) readOnePower(ctx context.Context, a *bmc.Access, report *inventory.Report) error {
	login, err := a.Proven()
	if err != nil || login == nil || report == nil {
		return err
	}
	_ = t.dialer.Talk(a, new(worker.Job), func(client *redfish.Client) error {
		if err := client.Login(ctx, login.Login); err != nil {
			return err
		}
		_, err := client.Power(ctx, report)
		return err
	})
	t.PowerReads++
	return ctx.Err()
}

// pair runs the pairing code over the whole site, ingested hosts included, and refills the table.
func (t *turn) pair(ctx context.Context) error {
	var dpus, others []inventory.MAC
	for _, e := range t.endpoints {
		switch e.Kind {
		case "": // it has no report
		case inventory.KindDPU:
			dpus = append(dpus, e.MAC)
		default:
			others = append(others, e.MAC)
		}
	}
	// DPUs first, so that each host finds its DPUs in the index.
	for keys := range slices.Chunk(slices.Concat(dpus, others), chunk) {
		if _, err := t.plan(ctx, t.identify, keys); err != nil {
			return err
		}
	}
	rows, err := survey(ctx, t.Store, (*db.Queries).SurveyCyclePairings)
	if err != nil {
		return err
	}
	t.identified = map[inventory.Kind][]inventory.MAC{}
	var hosts []db.ExploredManagedHost
	for _, row := range rows {
		var p record.Pairing
		if err := json.Unmarshal(row.Pairing, &p); err != nil {
			return err
		}
		if !p.Outcome.IsDone() {
			continue
		}
		t.identified[p.Kind] = append(t.identified[p.Kind], row.MAC)
		if p.Kind == inventory.KindHost {
			hosts = append(hosts, row)
		}
	}
	t.HostsPaired = len(hosts)
	// Delete the identified hosts, and write them back row by row.
	return t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.PairingDrop(ctx, t.identified[inventory.KindHost]); err != nil {
			return err
		}
		for _, h := range hosts {
			err := tx.PairingPut(ctx, []inventory.MAC{h.MAC}, []string{string(h.Reason)}, [][]byte{h.Pairing})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
