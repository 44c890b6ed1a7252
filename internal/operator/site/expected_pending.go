package site

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// pendingEntry is an entry whose MAC is not known yet.
type pendingEntry struct {
	key string
	*inventory.Expected
}

// pendingLogins is sealed whole. It has a pending entry's login under the zero MAC, and its DPUs' under theirs.
type pendingLogins map[inventory.MAC]struct{ Username, Password string }

func (l pendingLogins) put(mac inventory.MAC, login inventory.Login) {
	l[mac] = struct{ Username, Password string }{login.Username, string(login.Password)}
}

func (l pendingLogins) get(mac inventory.MAC) inventory.Login {
	return inventory.Login{Username: l[mac].Username, Password: inventory.Password(l[mac].Password)}
}

func pendingDevices(ctx context.Context, q *db.Queries) ([]reconcile.Device, error) {
	rows, err := q.SurveyPending(ctx)
	devices := make([]reconcile.Device, len(rows))
	for i, row := range rows {
		devices[i] = reconcile.Device{
			Key: row.Key, Kind: row.Kind, Serial: row.Serial, Name: row.Name, Rack: row.Rack, Slot: row.Slot,
		}
	}
	return devices, err
}

// storedPending returns pending entries with their logins.
func (s Site) storedPending(ctx context.Context, q *db.Queries, keys []string) (map[string]*inventory.Expected, error) {
	entries := map[string]*inventory.Expected{}
	if len(keys) == 0 {
		return entries, nil
	}
	rows, err := q.PendingOf(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		e := new(inventory.Expected)
		if err := json.Unmarshal(row.Entry, e); err != nil {
			return nil, err
		}
		// Logins that do not open read as none, so that giving them again mends the entry.
		logins := pendingLogins{}
		if plain, err := s.Key.Open(inventory.MAC{}, row.Logins); err == nil {
			if err := json.Unmarshal([]byte(plain), &logins); err != nil {
				return nil, err
			}
		}
		e.Login = logins.get(inventory.MAC{})
		for i := range e.NICs {
			e.NICs[i].Login = logins.get(e.NICs[i].MAC)
		}
		entries[row.Key] = e
	}
	return entries, nil
}

func (s Site) storePending(ctx context.Context, tx *store.Tx, entries []pendingEntry) error {
	for batch := range slices.Chunk(entries, entryBatch) {
		var put db.PendingPutParams
		for _, e := range batch {
			logins := pendingLogins{}
			logins.put(inventory.MAC{}, e.Login)
			for _, nic := range e.NICs {
				logins.put(nic.MAC, nic.Login)
			}
			put.Keys = append(put.Keys, e.key)
			put.Kinds = append(put.Kinds, string(e.Kind))
			put.Serials = append(put.Serials, string(inventory.NormalizeSerial(e.Serial)))
			put.Names = append(put.Names, e.Name)
			put.Racks = append(put.Racks, e.Rack)
			put.Entries = append(put.Entries, store.JSON(e.Expected))
			put.Logins = append(put.Logins, s.Key.Seal(inventory.MAC{}, inventory.Password(store.JSON(logins))))
		}
		if err := tx.PendingPut(ctx, put); err != nil {
			return err
		}
		if err := sendQueued(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// findPending returns the pending entry with a key, serial, name or "RACK:SLOT", or nil if there is none.
func (s Site) findPending(ctx context.Context, q *db.Queries, key string) (*pendingEntry, error) {
	devices, err := pendingDevices(ctx, q)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, d := range devices {
		if d.Key == key {
			found = []string{key}
			break
		}
		named := func(name string) bool { return strings.EqualFold(name, key) }
		if key != "" && slices.ContainsFunc([]string{d.Key, string(d.Serial), d.Name, d.Rack + ":" + d.Slot}, named) {
			found = append(found, d.Key)
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	if len(found) > 1 {
		const most = 10
		return nil, Conflict.errorf("%q stands for several entries that have no MAC: name one of %q",
			key, found[:min(len(found), most)])
	}
	entries, err := s.storedPending(ctx, q, found)
	if err != nil || entries[found[0]] == nil {
		return nil, err
	}
	return &pendingEntry{found[0], entries[found[0]]}, nil
}

// inheritPending lets a new entry take the place of the pending one that it stands for, if there is one.
func (s Site) inheritPending(ctx context.Context, tx *store.Tx, e *expected.Entry) error {
	devices, err := pendingDevices(ctx, tx.Queries)
	if err != nil {
		return err
	}
	i := reconcile.Pair([]reconcile.Device{reconcile.DeviceOf(e)}, devices)[0]
	if i < 0 {
		return nil
	}
	keys := []string{devices[i].Key}
	entries, err := s.storedPending(ctx, tx.Queries, keys)
	if err != nil {
		return err
	}
	reconcile.Inherit(e, entries[keys[0]])
	return tx.PendingDrop(ctx, keys)
}

// changePending stores a pending entry again, and returns the key that it then has.
func (s Site) changePending(ctx context.Context, tx *store.Tx, formerKey string, e *expected.Entry) (string, error) {
	devices, err := pendingDevices(ctx, tx.Queries)
	if err != nil {
		return "", err
	}
	if err := tx.PendingDrop(ctx, []string{formerKey}); err != nil {
		return "", err
	}
	key := reconcile.NewPendingKeys(devices).Assign(reconcile.DeviceOf(e), formerKey)
	return key, s.storePending(ctx, tx, []pendingEntry{{key, &e.Expected}})
}

// completePending makes an ordinary entry of a pending one that was given its MAC.
func (s Site) completePending(ctx context.Context, tx *store.Tx, key string, e expected.Entry) error {
	if err := refuseListed(ctx, tx, e.BMCMAC); err != nil {
		return err
	}
	if err := tx.PendingDrop(ctx, []string{key}); err != nil {
		return err
	}
	return s.writeEntries(ctx, tx, "", []expected.Entry{e}, nil)
}

// pendingCursor starts the cursor of a page that ends among the pending entries.
const pendingCursor = "pending:"

// appendPending fills up a page with pending entries.
func (s Site) appendPending(ctx context.Context, p *Page[inventory.Expected], after string, limit int) error {
	rows, err := s.Store.SurveyPendingPage(ctx, after, int32(limit-len(p.Items)))
	if err != nil {
		return err
	}
	for _, row := range rows {
		var e inventory.Expected
		if err := json.Unmarshal(row.Entry, &e); err != nil {
			return err
		}
		p.Items = append(p.Items, e)
		if len(p.Items) == limit {
			p.Next = pendingCursor + row.Key
		}
	}
	return nil
}
