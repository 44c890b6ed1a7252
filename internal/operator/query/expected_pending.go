package query

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// PendingDevices returns the pending entries: those whose MAC is not known yet.
func PendingDevices(ctx context.Context, q *db.Queries) ([]reconcile.Device, error) {
	rows, err := q.SurveyPending(ctx)
	return column.Of(rows, func(r db.SurveyPendingRow) reconcile.Device {
		return reconcile.Device{Key: r.Key, Kind: r.Kind, Serial: r.Serial, Name: r.Name, Rack: r.Rack, Slot: r.Slot}
	}), err
}

// FindPending returns the key of the pending entry that has the given key, serial, name or "RACK:SLOT".
// It returns "" if there is no such entry.
func FindPending(ctx context.Context, q *db.Queries, key string) (string, error) {
	devices, err := PendingDevices(ctx, q)
	if err != nil {
		return "", err
	}
	named := func(name string) bool { return key != "" && strings.EqualFold(name, key) }
	var found []string
	for _, d := range devices {
		if d.Key == key {
			return key, nil
		}
		if slices.ContainsFunc([]string{d.Key, string(d.Serial), d.Name, d.Rack + ":" + d.Slot}, named) {
			found = append(found, d.Key)
		}
	}
	switch len(found) {
	case 0:
		return "", nil
	case 1:
		return found[0], nil
	}
	const shown = 10
	return "", refusal.Conflict.Errorf("%q stands for several entries that have no MAC: name one of %q",
		key, found[:min(len(found), shown)])
}

// pendingCursor starts the cursor of a page that ends among the pending entries.
const pendingCursor = "pending:"

// fillWithPending makes a page of the items, and of as many pending entries after the given key as fit.
func (s Reader) fillWithPending(
	ctx context.Context, items []inventory.Expected, after string, limit int,
) (client.Page[inventory.Expected], error) {
	p := client.Page[inventory.Expected]{Items: items}
	if !utf8.ValidString(after) || strings.ContainsRune(after, 0) {
		return p, errCursor
	}
	rows, err := s.Store.SurveyPendingPage(ctx, after, int32(limit-len(items)))
	for _, row := range rows {
		var e inventory.Expected
		if err := json.Unmarshal(row.Entry, &e); err != nil {
			return p, err
		}
		p.Items = append(p.Items, e)
		if len(p.Items) == limit {
			p.Next = pendingCursor + row.Key
		}
	}
	return p, err
}
