package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
func (tx siteTx) storedPending(ctx context.Context, keys []string) (map[string]*inventory.Expected, error) {
	entries := map[string]*inventory.Expected{}
	rows, err := tx.PendingOf(ctx, keys)
	for _, row := range rows {
		e := new(inventory.Expected)
		if err := json.Unmarshal(row.Entry, e); err != nil {
			return nil, err
		}
		// Logins that do not open read as none, so that giving them again repairs the entry.
		logins := pendingLogins{}
		if plain, err := tx.Key.Open(inventory.MAC{}, row.Logins); err == nil {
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
	return entries, err
}

func (tx siteTx) storePending(ctx context.Context, entries []pendingEntry) error {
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
			put.Logins = append(put.Logins, tx.Key.Seal(inventory.MAC{}, inventory.Password(store.JSON(logins))))
		}
		if err := errors.Join(tx.PendingPut(ctx, put), tx.sendQueued(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// inheritPending lets a new entry take the place of the pending one that it stands for, if there is one.
func (tx siteTx) inheritPending(ctx context.Context, e *expected.Entry) error {
	devices, err := query.PendingDevices(ctx, tx.Queries)
	if err != nil {
		return err
	}
	pending := reconcile.Pair([]reconcile.Device{reconcile.DeviceOf(e)}, devices)[0]
	if pending == nil {
		return nil
	}
	keys := []string{pending.Key}
	entries, err := tx.storedPending(ctx, keys)
	if err != nil {
		return err
	}
	reconcile.Inherit(e, entries[keys[0]])
	return tx.PendingDrop(ctx, keys)
}

// changePending stores a pending entry again, and returns the key that it then has.
func (tx siteTx) changePending(ctx context.Context, formerKey string, e *expected.Entry) (string, error) {
	devices, err := query.PendingDevices(ctx, tx.Queries)
	if err != nil {
		return "", err
	}
	if err := tx.PendingDrop(ctx, []string{formerKey}); err != nil {
		return "", err
	}
	key := reconcile.NewPendingKeys(devices).Assign(reconcile.DeviceOf(e), formerKey)
	return key, tx.storePending(ctx, []pendingEntry{{key, &e.Expected}})
}

// completePending makes an ordinary entry of a pending one that was given its MAC.
func (tx siteTx) completePending(ctx context.Context, key string, e expected.Entry) error {
	if err := tx.refuseListed(ctx, e.BMCMAC); err != nil {
		return err
	}
	if err := tx.PendingDrop(ctx, []string{key}); err != nil {
		return err
	}
	return tx.writeEntries(ctx, []*expected.Entry{&e}, nil)
}

// withPendingEntry runs fn on the pending entry that a key names.
func (tx siteTx) withPendingEntry(ctx context.Context, key string, fn entryFunc) error {
	pendingKey, err := query.FindPending(ctx, tx.Queries, key)
	if err != nil {
		return err
	}
	entries, err := tx.storedPending(ctx, []string{pendingKey})
	if entries[pendingKey] == nil {
		return cmp.Or(err, refusal.Conflict.Errorf("the entry of %q was changed just now", key))
	}
	return fn(ctx, tx, entries[pendingKey], pendingKey)
}
