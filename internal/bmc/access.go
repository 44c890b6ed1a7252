// Package bmc gathers what a stage needs in order to talk to a BMC: its current address,
// its entry, its logins and its certificate.
package bmc

import (
	"context"
	"net/netip"

	login "github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Access is one BMC as the database has it.
type Access struct {
	login.Ladder

	// IP is invalid while the BMC has no address that it has taken or that is reserved for it.
	IP netip.Addr
	// Endpoint is the zero value before the first probe.
	Endpoint db.EndpointStatesRow
	// ListedBy is the host whose entry gives a login or an address for the DPU at this MAC, if one does.
	ListedBy inventory.MAC

	storedLogins []byte
}

// Unknown returns an Access that knows nothing of its BMC.
func Unknown(env *worker.Env, mac inventory.MAC) *Access {
	return &Access{Ladder: login.Logins{Config: env.Config, Key: env.Key, MAC: mac}, storedLogins: noLogins}
}

// A Loader returns an Access for every MAC.
type Loader func(context.Context, *worker.Env, *db.Queries, []inventory.MAC) (map[inventory.MAC]*Access, error)

// LoadOffline is Load for those who will not talk to the BMCs: it leaves out addresses and logins.
func LoadOffline(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Access, error) {
	all, _, err := loadKnown(ctx, env, q, macs)
	return all, err
}

// loadKnown reads endpoints and entries. It also returns the entries' rows, which hold their sealed passwords.
func loadKnown(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Access, []db.Expected, error) {
	endpoints, err := q.EndpointStates(ctx, macs)
	if err != nil {
		return nil, nil, err
	}
	rows, err := q.ExpectedOf(ctx, macs)
	if err != nil {
		return nil, nil, err
	}
	entries, err := store.DecodeEntries(rows)
	if err != nil {
		return nil, nil, err
	}
	all := make(map[inventory.MAC]*Access, len(macs))
	for _, mac := range macs {
		all[mac] = Unknown(env, mac)
		all[mac].Entry = entries[mac]
	}
	for _, e := range endpoints {
		all[e.MAC].Endpoint = e
	}
	return all, rows, nil
}

// Load returns an Access for every MAC.
func Load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Access, error) {
	all, entries, err := loadKnown(ctx, env, q, macs)
	if err != nil {
		return nil, err
	}
	for _, row := range entries {
		password, err := env.Key.Open(row.MAC, row.Password)
		if err != nil {
			return nil, err
		}
		all[row.MAC].Entry.Login = inventory.Login{Username: row.Username, Password: password}
	}
	addresses, err := q.AddressesOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	// A stranger with a lease is sent no login but a DPU's, and such a DPU is never adopted.
	var adoptable []netip.Addr
	for _, a := range addresses {
		if all[a.MAC].Entry != nil || a.State == store.AddressReserved {
			adoptable = append(adoptable, a.IP)
		}
		if a.LeasedAt != nil || a.State == store.AddressReserved {
			all[a.MAC].IP = a.IP
		}
		if a.ReservedBy != a.MAC {
			all[a.MAC].ListedBy = a.ReservedBy
		}
	}
	if err := loadListed(ctx, env, q, all); err != nil {
		return nil, err
	}
	return all, loadLogins(ctx, q, all, macs, adoptable)
}

func loadListed(ctx context.Context, env *worker.Env, q *db.Queries, all map[inventory.MAC]*Access) error {
	var entryless []inventory.MAC
	for mac, a := range all {
		if a.Entry == nil {
			entryless = append(entryless, mac)
		}
	}
	if len(entryless) == 0 {
		return nil
	}
	rows, err := q.ExpectedDPUsAt(ctx, entryless)
	for _, row := range rows {
		password, err := env.Key.Open(row.MAC, row.Password)
		if err != nil {
			return err
		}
		all[row.MAC].Listed = inventory.Login{Username: row.Username, Password: password}
		all[row.MAC].ListedBy = row.Host
	}
	return err
}
