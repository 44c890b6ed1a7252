package cycle

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// readPower asks, one at a time, whether each complete host and DPU has a machine, and reads
// the power state of each host that has none. It leaves the reload of all reports to pair.
func (t *turn) readPower(ctx context.Context) (err error) {
	endpoints, err := t.reload(ctx, scope{})
	if err != nil {
		return err
	}
	t.endpoints, t.created = store.Index(endpoints, func(e *endpoint) inventory.MAC { return e.mac }), map[inventory.MAC]bool{}
	var hosts []inventory.MAC
	for _, e := range endpoints {
		if !e.complete || e.kind != inventory.KindHost && e.kind != inventory.KindDPU {
			continue
		}
		if t.created[e.mac], err = hasMachine(ctx, t.Store.Queries, e.mac); err != nil {
			return err
		}
		if e.kind == inventory.KindHost && !t.created[e.mac] {
			hosts = append(hosts, e.mac)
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

// readOnePower wants only the cost: no pairing depends on power, or on a BMC that is away.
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
