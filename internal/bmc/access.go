// Package bmc gathers what a stage needs in order to talk to a BMC: its current address,
// its entry, its logins and its certificate.
package bmc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/login"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/inventory"
)

// Access is one BMC as the database has it.
type Access struct {
	login.Ladder

	// IP is invalid while the BMC has no address that it has taken or that is reserved for it.
	IP netip.Addr
	// Endpoint is the zero value before the first probe.
	Endpoint db.EndpointStatesRow

	storedLogins []byte
}

// Unknown returns an Access that knows nothing of its BMC.
func Unknown(env *worker.Env, mac inventory.MAC) *Access {
	return &Access{Ladder: login.Ladder{Config: env.Config, Key: env.Key, MAC: mac}, storedLogins: noLogins}
}

// A Loader returns an Access for every MAC.
type Loader func(context.Context, *worker.Env, *db.Queries, []inventory.MAC) (map[inventory.MAC]*Access, error)

// LoadOffline is Load for those who will not talk to the BMCs: it leaves out address and login state.
func LoadOffline(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Access, error) {
	all := make(map[inventory.MAC]*Access, len(macs))
	for _, mac := range macs {
		all[mac] = Unknown(env, mac)
	}
	endpoints, err := q.EndpointStates(ctx, macs)
	if err != nil {
		return nil, err
	}
	for _, e := range endpoints {
		all[e.MAC].Endpoint = e
	}
	return all, loadEntries(ctx, env, q, all, macs)
}

// Load returns an Access for every MAC.
func Load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Access, error) {
	all, err := LoadOffline(ctx, env, q, macs)
	if err != nil {
		return nil, err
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
	}
	if err := loadListed(ctx, env, q, all); err != nil {
		return nil, err
	}
	return all, loadLogins(ctx, q, all, macs, adoptable)
}

func loadLogins(ctx context.Context, q *db.Queries, all map[inventory.MAC]*Access, macs []inventory.MAC, adoptable []netip.Addr) error {
	rows, err := q.LoginsAndAdoptions(ctx, macs, adoptable)
	for _, row := range rows {
		switch a := all[row.MAC]; {
		case a == nil: // the address has just changed hands
		case row.Failures > 0:
			a.Adoption = login.Failures{Count: int(row.Failures), Last: row.LastAt}
		default:
			if err := json.Unmarshal(row.State, &a.State); err != nil {
				return fmt.Errorf("the login state of %s: %w", row.MAC, err)
			}
			a.storedLogins = store.JSON(a.State)
		}
	}
	return err
}

func loadEntries(ctx context.Context, env *worker.Env, q *db.Queries, all map[inventory.MAC]*Access, macs []inventory.MAC) error {
	rows, err := q.ExpectedOf(ctx, macs)
	if err != nil {
		return err
	}
	entries, err := store.DecodeEntries(rows)
	if err != nil {
		return err
	}
	for _, row := range rows {
		entry := entries[row.MAC]
		entry.Login.Username = row.Username
		if entry.Login.Password, err = env.Key.Open(row.MAC, row.Password); err != nil {
			return err
		}
		all[row.MAC].Entry = entry
	}
	return nil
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
	}
	return err
}

// FindHosts sets Host for each DPU whose serial is its own alone, and is named by exactly one expected host.
func FindHosts(ctx context.Context, q *db.Queries, all map[inventory.MAC]*Access) error {
	var serials, roles []string
	for _, a := range all {
		if a.Endpoint.Kind == inventory.KindDPU && a.Endpoint.Serial != "" {
			serials = append(serials, string(a.Endpoint.Serial), string(a.Endpoint.Serial))
			roles = append(roles, record.RoleClaim, string(inventory.KindDPU))
		}
	}
	if len(serials) == 0 {
		return nil
	}
	rows, err := q.SerialHolders(ctx, serials, roles, 2)
	if err != nil {
		return err
	}
	var hosts []inventory.MAC
	claimers, owners := map[inventory.Serial][]inventory.MAC{}, map[inventory.Serial][]inventory.MAC{}
	for _, row := range rows {
		if row.Role != record.RoleClaim {
			owners[row.Serial] = append(owners[row.Serial], row.MAC)
		} else if !slices.Contains(claimers[row.Serial], row.MAC) {
			claimers[row.Serial], hosts = append(claimers[row.Serial], row.MAC), append(hosts, row.MAC)
		}
	}
	entries, err := store.Entries(ctx, q, hosts)
	for mac, a := range all {
		serial := a.Endpoint.Serial
		twin := slices.ContainsFunc(owners[serial], func(owner inventory.MAC) bool { return owner != mac })
		if a.Endpoint.Kind == inventory.KindDPU && len(claimers[serial]) == 1 && !twin {
			a.Host = entries[claimers[serial][0]]
		}
	}
	return err
}

// SaveLogins writes the login states that have changed. An empty one has no row, or every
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

var noLogins = store.JSON(login.State{})

// CommitLogins stores the login state in mid-conversation. A login is counted this way just before
// it is sent, so that a crash leaves as few as possible without a verdict.
func (a *Access) CommitLogins(ctx context.Context, job *worker.Job) error {
	return job.Commit(ctx, func(_ context.Context, tx *store.Tx) error {
		SaveLogins(tx, a)
		return nil
	})
}
