package bmc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

var noLogins = store.JSON(credentials.State{})

func loadLogins(ctx context.Context, q *db.Queries, all Accesses, macs []inventory.MAC, adoptable []netip.Addr) error {
	rows, err := q.LoginsAndAdoptions(ctx, macs, adoptable)
	for _, row := range rows {
		switch a := all[row.MAC]; {
		case a == nil: // the address has just changed hands
		case row.Failures > 0:
			a.Adoption = credentials.Failures{Count: int(row.Failures), Last: row.LastAt}
		default:
			if err := json.Unmarshal(row.State, &a.State); err != nil {
				return fmt.Errorf("the login state of %s: %w", row.MAC, err)
			}
			a.storedLogins = store.JSON(a.State)
		}
	}
	return err
}

// SaveLogins writes the login states that have changed. An empty state has no row, or every
// client that ever took a lease would leave one behind.
func SaveLogins(tx *store.Tx, all ...*Access) {
	for _, a := range all {
		state := store.JSON(a.State)
		switch {
		case bytes.Equal(state, a.storedLogins):
			continue
		case bytes.Equal(state, noLogins):
			tx.SetLogins(a.MAC, nil)
		default:
			tx.SetLogins(a.MAC, state)
		}
		// A commit that seems to fail may have happened, so until it is sure, nothing is known of the row.
		a.storedLogins = nil
		tx.OnCommit(func() { a.storedLogins = state })
	}
}

// CommitLogins stores the login state in mid-conversation. A login is counted this way just before
// it is sent, so that a crash leaves as few as possible without a verdict.
func (a *Access) CommitLogins(ctx context.Context, job *worker.Job) error {
	return job.Commit(ctx, func(_ context.Context, tx *store.Tx) error {
		SaveLogins(tx, a)
		return nil
	})
}
