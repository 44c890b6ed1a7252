// Package command carries out an operator's requests. A command never talks to a BMC: it changes the stored
// state in a transaction, and wakes the stages that must act on the change.
//
// Begin with action.go, for what can be done to one BMC, and bulk.go, for a selection. The expected inventory
// is written by import.go, entry.go and adopt.go, which all end in entry_store.go and reservations.go.
package command

import (
	"context"
	"errors"

	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// Runner runs commands on one site.
type Runner struct{ query.Reader }

var errRehearsed = errors.New("a dry run")

// rehearsable runs a transaction. A dry run does the same work and rolls it back, so that it meets the same refusals.
func (s Runner) rehearsable(ctx context.Context, dryRun bool, macs []inventory.MAC, fn func(context.Context, *store.Tx) error) error {
	err := s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error {
		if err := fn(ctx, tx); err != nil || !dryRun {
			return err
		}
		return errRehearsed
	})
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}
