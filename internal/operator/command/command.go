// Package command carries out an operator's requests. A command never talks to a BMC: it changes the stored
// state in a transaction, and wakes the stages that must act on the change.
//
// Begin with action.go, for what can be done to one BMC, and bulk.go, for a selection. The expected inventory
// is written by import.go, entry.go and adopt.go, which all end in entry_store.go and reservations.go.
package command

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

type Runner struct{ query.Reader }

// siteTx is a transaction that also has the site's settings and sealing key. A command's steps are its methods.
type siteTx struct {
	*store.Tx
	*worker.Env
}

type txFunc = func(context.Context, siteTx) error

var errDryRun = errors.New("a dry run")

// transact runs fn in a transaction that owns the given BMCs.
// A dry run does the same work and rolls it back, so that it meets the same refusals.
func (s Runner) transact(ctx context.Context, dryRun bool, macs []inventory.MAC, fn txFunc) error {
	err := s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error {
		if err := fn(ctx, siteTx{tx, s.Env}); err != nil || !dryRun {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

// groupFunc gets a host, followed by its DPUs.
type groupFunc func(ctx context.Context, tx siteTx, group []db.Machine) error

// withGroup runs fn in a transaction that owns a machine's host and all of that host's DPUs.
func (s Runner) withGroup(ctx context.Context, m db.Machine, dryRun bool, fn groupFunc) error {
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
	return s.transact(ctx, dryRun, macs, func(ctx context.Context, tx siteTx) error {
		group, err := load(tx.Queries)
		if err != nil {
			return err
		}
		if len(group) == 0 || !slices.Equal(query.BMCsOf(group), macs) {
			return refusal.Conflict.Errorf("machine %s changed just now: try again", m.ID)
		}
		return fn(ctx, tx, group)
	})
}
