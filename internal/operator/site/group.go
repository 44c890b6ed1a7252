package site

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// withGroup runs fn in a transaction that owns a machine's managed host: the host, which comes first, and its DPUs.
func (s Site) withGroup(ctx context.Context, m db.Machine, dryRun bool, fn func(context.Context, *store.Tx, *db.Machine, []db.Machine) error) error {
	ids := []uuid.UUID{cmp.Or(m.HostID.UUID, m.ID)}
	load := func(q *db.Queries) ([]db.Machine, error) {
		host, err := q.MachinesByID(ctx, ids)
		if err != nil {
			return nil, err
		}
		dpus, err := q.MachinesByHost(ctx, ids)
		return append(host, dpus...), err
	}
	group, err := load(s.Store.Queries)
	if err != nil {
		return err
	}
	macs := bmcsOf(group)
	return s.rehearsable(ctx, dryRun, macs, func(ctx context.Context, tx *store.Tx) error {
		group, err := load(tx.Queries)
		if err != nil {
			return err
		}
		if len(group) == 0 || !slices.Equal(bmcsOf(group), macs) {
			return Conflict.errorf("machine %s changed just now: try again", m.ID)
		}
		return fn(ctx, tx, new(group[0]), group)
	})
}

func bmcsOf(machines []db.Machine) []inventory.MAC {
	macs := make([]inventory.MAC, len(machines))
	for i, m := range machines {
		macs[i] = m.BMCMAC
	}
	return macs
}
