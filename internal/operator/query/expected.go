package query

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Expected lists the operator's entries by MAC, without their logins. Those that have no MAC yet come last.
func (s Reader) Expected(ctx context.Context, cursor string, limit int) (p client.Page[inventory.Expected], _ error) {
	if after, amongPending := strings.CutPrefix(cursor, pendingCursor); amongPending {
		return s.fillWithPending(ctx, []inventory.Expected{}, after, limit)
	}
	after, err := macCursor(cursor)
	if err != nil {
		return p, err
	}
	rows, err := s.Store.ExpectedPage(ctx, after, int32(limit))
	if err != nil {
		return p, err
	}
	entries, err := store.DecodeEntries(rows)
	if err != nil {
		return p, err
	}
	items := column.Of(rows, func(row db.Expected) inventory.Expected { return *entries[row.MAC] })
	if len(items) < limit {
		return s.fillWithPending(ctx, items, "", limit)
	}
	return page(items, limit, func(e inventory.Expected) string { return e.BMCMAC.String() }), nil
}

// ExpectedEntry returns the one entry that a key stands for, without its login.
func (s Reader) ExpectedEntry(ctx context.Context, key string) (*inventory.Expected, error) {
	entry, notFound := s.entryWithMAC(ctx, key)
	if !refusal.Is(notFound, refusal.NotFound) {
		return entry, notFound
	}
	pendingKey, err := FindPending(ctx, s.Store.Queries, key)
	if pendingKey == "" {
		return nil, cmp.Or(err, notFound)
	}
	rows, err := s.Store.PendingOf(ctx, []string{pendingKey})
	if len(rows) == 0 {
		return nil, cmp.Or(err, notFound)
	}
	entry = new(inventory.Expected)
	return entry, json.Unmarshal(rows[0].Entry, entry)
}

func (s Reader) entryWithMAC(ctx context.Context, key string) (*inventory.Expected, error) {
	if mac, err := inventory.ParseMAC(key); err == nil {
		entries, err := store.Entries(ctx, s.Store.Queries, []inventory.MAC{mac})
		if err != nil || entries[mac] != nil {
			return entries[mac], err
		}
	}
	macs, err := s.Resolve(ctx, key)
	if err != nil {
		return nil, err
	}
	// A serial may also be that of an unlisted device: the very BMC whose MAC the entry has wrong.
	entries, err := store.Entries(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	switch found := slices.SortedFunc(maps.Keys(entries), inventory.MAC.Compare); len(found) {
	case 0:
		return nil, refusal.NotFound.Errorf("%s has no entry: "+
			"`muster expected add` makes one for a host, switch or shelf", macs[0])
	case 1:
		return entries[found[0]], nil
	default:
		return nil, refusal.Conflict.Errorf("%q stands for several entries, %v: name one by its MAC", key, found)
	}
}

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
