package site

import (
	"context"
	"errors"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

var errRehearsed = errors.New("a dry run")

// rehearsable runs a transaction. A dry run does the same work and rolls it back, so that it meets the same refusals.
func (s Site) rehearsable(ctx context.Context, dryRun bool, macs []inventory.MAC, fn func(context.Context, *store.Tx) error) error {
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
