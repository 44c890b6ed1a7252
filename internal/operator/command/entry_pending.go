package command

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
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

// storedPending returns pending entries with their logins.
func (s Runner) storedPending(
	ctx context.Context, q *db.Queries, keys []string,
) (map[string]*inventory.Expected, error) {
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
		// Logins that do not open read as none, so that giving them again repairs the entry.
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

func (s Runner) storePending(ctx context.Context, tx *store.Tx, entries []pendingEntry) error {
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

// inheritPending lets a new entry take the place of the pending one that it stands for, if there is one.
func (s Runner) inheritPending(ctx context.Context, tx *store.Tx, e *expected.Entry) error {
	devices, err := query.PendingDevices(ctx, tx.Queries)
	if err != nil {
		return err
	}
	pending := reconcile.Pair([]reconcile.Device{reconcile.DeviceOf(e)}, devices)[0]
	if pending == nil {
		return nil
	}
	keys := []string{pending.Key}
	entries, err := s.storedPending(ctx, tx.Queries, keys)
	if err != nil {
		return err
	}
	reconcile.Inherit(e, entries[keys[0]])
	return tx.PendingDrop(ctx, keys)
}

// changePending stores a pending entry again, and returns the key that it then has.
func (s Runner) changePending(ctx context.Context, tx *store.Tx, formerKey string, e *expected.Entry) (string, error) {
	devices, err := query.PendingDevices(ctx, tx.Queries)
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
func (s Runner) completePending(ctx context.Context, tx *store.Tx, key string, e expected.Entry) error {
	if err := refuseListed(ctx, tx, e.BMCMAC); err != nil {
		return err
	}
	if err := tx.PendingDrop(ctx, []string{key}); err != nil {
		return err
	}
	return s.writeEntries(ctx, tx, "", []expected.Entry{e}, nil)
}

// withPendingEntry runs fn on the pending entry that a key names.
func (s Runner) withPendingEntry(ctx context.Context, tx *store.Tx, key string, fn entryFunc) error {
	pendingKey, err := query.FindPending(ctx, tx.Queries, key)
	if err != nil {
		return err
	}
	entries, err := s.storedPending(ctx, tx.Queries, []string{pendingKey})
	if entries[pendingKey] == nil {
		return cmp.Or(err, refusal.Conflict.Errorf("the entry of %q was changed just now", key))
	}
	return fn(ctx, tx, entries[pendingKey], pendingKey)
}
