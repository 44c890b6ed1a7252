package site

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// Expected lists the operator's entries by MAC, without their logins. Those that have no MAC yet come last.
func (s Site) Expected(ctx context.Context, cursor string, limit int) (Page[inventory.Expected], error) {
	p := Page[inventory.Expected]{Items: []inventory.Expected{}}
	after, amongPending := strings.CutPrefix(cursor, pendingCursor)
	if amongPending && (!utf8.ValidString(after) || strings.ContainsRune(after, 0)) {
		return p, errCursor
	}
	if !amongPending {
		var err error
		p, err = s.expectedByMAC(ctx, cursor, limit)
		if err != nil || p.Next != "" {
			return p, err
		}
		after = ""
	}
	err := s.appendPending(ctx, &p, after, limit)
	return p, err
}

func (s Site) expectedByMAC(ctx context.Context, cursor string, limit int) (Page[inventory.Expected], error) {
	after, err := macCursor(cursor)
	if err != nil {
		return Page[inventory.Expected]{}, err
	}
	rows, err := s.Store.ExpectedPage(ctx, after, int32(limit))
	if err != nil {
		return Page[inventory.Expected]{}, err
	}
	entries, err := store.DecodeEntries(rows)
	if err != nil {
		return Page[inventory.Expected]{}, err
	}
	items := make([]inventory.Expected, len(rows))
	for i, row := range rows {
		items[i] = *entries[row.MAC]
	}
	return page(items, limit, func(e inventory.Expected) string { return e.BMCMAC.String() }), nil
}

// editInventory runs fn in a transaction beside which nothing else changes the inventory.
func (s Site) editInventory(ctx context.Context, dryRun bool, fn func(context.Context, *store.Tx) error) error {
	return s.rehearsable(ctx, dryRun, nil, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.AllowPauses(ctx); err != nil {
			return err
		}
		if err := tx.Lock(ctx, store.ChoreConfigure); err != nil {
			return err
		}
		return fn(ctx, tx)
	})
}

func (s Site) unreachableEntries(file *expected.File) (warnings []string) {
	if !s.Config.DHCP.Enabled && slices.ContainsFunc(file.Entries, func(e expected.Entry) bool { return !e.BMCIP.IsValid() }) {
		return []string{"dhcp.enabled is false, so the entries that have no bmc_ip_address will never be found"}
	}
	return nil
}
