package cycle

import (
	"context"
	"slices"
	"sync"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// adminLock stands for the modelled system's exclusive lock on the admin segments.
const adminLock = "cycle/admin"

func hasMachine(ctx context.Context, q *db.Queries, mac inventory.MAC) (bool, error) {
	machines, err := q.MachinesByBMC(ctx, []inventory.MAC{mac})
	return len(machines) > 0, err
}

// createHosts walks the identified hosts until it has met as many new hosts as the cap allows.
func (t *turn) createHosts(ctx context.Context) error {
	walk, room := t.shuffled(t.identified[inventory.KindHost]), t.Knobs.MachinesCreatedPerRun
	for i, mac := range walk {
		if !t.created[mac] {
			room--
		}
		if room == 0 {
			walk = walk[:i+1]
			break
		}
	}
	var mu sync.Mutex
	return each(ctx, walk, t.Knobs.CreationConcurrency, func(ctx context.Context, mac inventory.MAC) error {
		existed, err := t.create(ctx, mac)
		mu.Lock()
		defer mu.Unlock()
		if err == nil && existed {
			t.HostsRechecked++
		} else if err == nil {
			t.HostsCreated++
		}
		return err
	})
}

// create is one transaction under the admin lock, whether or not there is anything to create.
func (e *engine) create(ctx context.Context, mac inventory.MAC) (existed bool, _ error) {
	keys := []inventory.MAC{mac}
	err := e.Store.Do(ctx, keys, func(ctx context.Context, tx *store.Tx) (err error) {
		if err := tx.Lock(ctx, adminLock); err != nil {
			return err
		}
		existed, err = hasMachine(ctx, tx.Queries, mac)
		if err == nil && !existed {
			_, err = e.creator(ctx, tx, keys)
		}
		return err
	})
	return existed, err
}

// createOthers reloads the complete endpoints for the shelves, and again for the switches.
func (t *turn) createOthers(ctx context.Context) error {
	if err := t.createKind(ctx, inventory.KindPowerShelf, t.Knobs.ShelvesCreatedPerRun); err != nil {
		return err
	}
	return t.createKind(ctx, inventory.KindSwitch, t.Knobs.SwitchesCreatedPerRun)
}

func (t *turn) createKind(ctx context.Context, kind inventory.Kind, room int) error {
	endpoints, err := t.reload(ctx, scope{completeOnly: true, withReports: true})
	if err != nil {
		return err
	}
	for _, e := range endpoints {
		_, identified := slices.BinarySearchFunc(t.identified[kind], e.MAC, inventory.MAC.Compare)
		if !identified || room == 0 {
			continue
		}
		existed, err := t.create(ctx, e.MAC)
		if err != nil {
			return err
		}
		if !existed {
			room--
		}
	}
	return nil
}

// audit reloads all reports, and brings each BMC's health alert up to date in a transaction of its own.
func (t *turn) audit(ctx context.Context) error {
	endpoints, err := t.reload(ctx, scope{withReports: true})
	if err != nil {
		return err
	}
	for _, e := range endpoints {
		var detail string
		if e.Failures > 0 {
			detail = "its last probe failed"
		}
		err := t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			created, err := hasMachine(ctx, tx.Queries, e.MAC)
			if created {
				tx.Alert(e.MAC, reason.BMCUnreachable, detail)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
