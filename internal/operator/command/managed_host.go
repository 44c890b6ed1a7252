package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
)

// withGroup runs fn in a transaction that owns a machine's managed host: the host, which comes first, and its DPUs.
func (s Runner) withGroup(ctx context.Context, m db.Machine, dryRun bool, fn func(context.Context, *store.Tx, *db.Machine, []db.Machine) error) error {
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
	macs := query.BMCsOf(group)
	return s.rehearsable(ctx, dryRun, macs, func(ctx context.Context, tx *store.Tx) error {
		group, err := load(tx.Queries)
		if err != nil {
			return err
		}
		if len(group) == 0 || !slices.Equal(query.BMCsOf(group), macs) {
			return refusal.Conflict.Errorf("machine %s changed just now: try again", m.ID)
		}
		return fn(ctx, tx, new(group[0]), group)
	})
}
