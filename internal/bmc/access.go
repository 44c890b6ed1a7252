// Package bmc gathers what a stage needs in order to talk to a BMC: its current address,
// its entry, its logins and its certificate. Begin with Load, which reads them, and Dialer.Talk, which connects.
// The package credentials has the rules for logins, and every write to a BMC goes through the package change.
package bmc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Access is one BMC as the database has it.
type Access struct {
	credentials.Logins

	// IP is invalid while the BMC has no address that it has taken or that is reserved for it.
	IP netip.Addr
	// CircuitID is the relay's name for its switch port, if it has given one.
	CircuitID string
	// Endpoint is the zero value before the first probe.
	Endpoint record.Endpoint
	// ListedBy is the host whose entry gives a login or an address for the DPU at this MAC, if one does.
	ListedBy inventory.MAC

	storedLogins []byte
	// entryRow holds the entry's sealed password, and adoptable the address at which an adoption may have failed.
	entryRow  *db.Expected
	adoptable netip.Addr
}

// Unknown returns an Access that knows nothing of its BMC.
func Unknown(env *worker.Env, mac inventory.MAC) *Access {
	logins := credentials.Logins{Config: env.Config, Key: env.Key, MAC: mac}
	return &Access{Logins: logins, storedLogins: noLogins}
}

// Accesses holds an Access for each MAC that was asked for.
type Accesses = map[inventory.MAC]*Access

// LoadOffline is Load for a caller that will not talk to the BMCs: it leaves out addresses and logins.
func LoadOffline(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (Accesses, error) {
	endpoints, err := store.Endpoints(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	all := make(Accesses, len(macs))
	for _, mac := range macs {
		all[mac] = Unknown(env, mac)
		all[mac].Endpoint = endpoints[mac]
	}
	return all, FindEntries(ctx, q, all)
}

// Load reads all that is known of some BMCs, and decrypts their logins.
func Load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (Accesses, error) {
	all, err := LoadOffline(ctx, env, q, macs)
	if err != nil {
		return nil, err
	}
	if err := FindAddresses(ctx, q, all); err != nil {
		return nil, err
	}
	return all, FindLogins(ctx, env, q, all)
}

func macsOf(all Accesses) []inventory.MAC { return slices.Collect(maps.Keys(all)) }

// FindEntries sets Entry, without its login.
func FindEntries(ctx context.Context, q *db.Queries, all Accesses) error {
	rows, err := q.ExpectedOf(ctx, macsOf(all))
	if err != nil {
		return err
	}
	entries, err := store.DecodeEntries(rows)
	for i, row := range rows {
		all[row.MAC].Entry, all[row.MAC].entryRow = entries[row.MAC], &rows[i]
	}
	return err
}

// FindAddresses sets IP, CircuitID and ListedBy. It follows FindEntries.
func FindAddresses(ctx context.Context, q *db.Queries, all Accesses) error {
	addresses, err := q.AddressesOf(ctx, macsOf(all))
	for _, address := range addresses {
		a, reserved := all[address.MAC], address.State == store.AddressReserved
		// Failed adoptions are looked up only where there can be any. An unlisted device with a lease is
		// sent no login but a DPU's, and such a DPU is never adopted.
		if a.Entry != nil || reserved {
			a.adoptable = address.IP
		}
		if address.LeasedAt != nil || reserved {
			a.IP, a.CircuitID = address.IP, address.CircuitID
		}
		if address.ReservedBy != address.MAC {
			a.ListedBy = address.ReservedBy
		}
	}
	return err
}

// FindLogins reads and decrypts every login. It follows FindAddresses.
func FindLogins(ctx context.Context, env *worker.Env, q *db.Queries, all Accesses) error {
	var adoptable []netip.Addr
	for mac, a := range all {
		if a.adoptable.IsValid() {
			adoptable = append(adoptable, a.adoptable)
		}
		if a.entryRow == nil {
			continue
		}
		password, err := env.Key.Open(mac, a.entryRow.Password)
		if err != nil {
			return err
		}
		a.Entry.Login, a.entryRow = inventory.Login{Username: a.entryRow.Username, Password: password}, nil
	}
	macs := macsOf(all)
	if err := loadListed(ctx, env, q, all, macs); err != nil {
		return err
	}
	return loadLogins(ctx, q, all, macs, adoptable)
}

// loadListed reads the logins that hosts' entries give for DPUs which have no entry of their own.
func loadListed(ctx context.Context, env *worker.Env, q *db.Queries, all Accesses, macs []inventory.MAC) error {
	entryless := slices.DeleteFunc(slices.Clone(macs), func(mac inventory.MAC) bool { return all[mac].Entry != nil })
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

var noLogins = store.JSON(credentials.State{})

func loadLogins(ctx context.Context, q *db.Queries, all Accesses, macs []inventory.MAC, adoptable []netip.Addr) error {
	rows, err := q.LoginsAndAdoptions(ctx, macs, adoptable)
	for _, row := range rows {
		switch a := all[row.MAC]; {
		case a == nil: // the address has just changed hands
		case row.Failures > 0:
			a.Adoption = credentials.Failures{Count: int(row.Failures), Last: row.LastAt}
		default:
			if err := json.Unmarshal(row.State, &a.State); err != nil {
				return fmt.Errorf("the login state of %s: %w", row.MAC, err)
			}
			a.storedLogins = store.JSON(a.State)
		}
	}
	return err
}

// SaveLogins writes the login states that have changed. An empty state has no row, or every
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

// CommitLogins stores the login state in mid-conversation. A login is counted this way just before
// it is sent, so that a crash leaves as few as possible without a verdict.
func (a *Access) CommitLogins(ctx context.Context, job *worker.Job) error {
	return job.Commit(ctx, func(_ context.Context, tx *store.Tx) error {
		SaveLogins(tx, a)
		return nil
	})
}

// FindHosts sets Host for each DPU whose serial is its own alone, and is named by exactly one expected host.
func FindHosts(ctx context.Context, q *db.Queries, all Accesses) error {
	var serials []string
	var dpus []inventory.MAC
	for mac, a := range all {
		if a.Endpoint.Kind == inventory.KindDPU && a.Endpoint.Serial != "" {
			serials, dpus = append(serials, string(a.Endpoint.Serial)), append(dpus, mac)
		}
	}
	if len(dpus) == 0 {
		return nil
	}
	rows, err := q.SerialClaimants(ctx, serials, dpus)
	if err != nil || len(rows) == 0 {
		return err
	}
	var hosts []inventory.MAC
	claimants := map[inventory.MAC]int{}
	for _, row := range rows {
		hosts = append(hosts, row.Host)
		claimants[row.MAC]++
	}
	entries, err := store.Entries(ctx, q, hosts)
	for _, row := range rows {
		if claimants[row.MAC] == 1 {
			all[row.MAC].Host = entries[row.Host]
		}
	}
	return err
}

// FindListers sets Lister for each DPU whose MAC a host's entry gives.
func FindListers(ctx context.Context, q *db.Queries, all Accesses) error {
	var hosts []inventory.MAC
	for _, a := range all {
		if !a.ListedBy.IsZero() {
			hosts = append(hosts, a.ListedBy)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	entries, err := store.Entries(ctx, q, hosts)
	for _, a := range all {
		a.Lister = entries[a.ListedBy]
	}
	return err
}

// WithCurrentOwners returns a copy of the Access whose entry, host and lister are read afresh.
// The copy is only for deciding whether a change is still allowed, since its entry has no login.
func (a *Access) WithCurrentOwners(ctx context.Context, q *db.Queries) (*Access, error) {
	macs := []inventory.MAC{a.MAC}
	if !a.ListedBy.IsZero() {
		macs = append(macs, a.ListedBy)
	}
	entries, err := store.Entries(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	now := *a
	now.Entry, now.Host, now.Lister = entries[a.MAC], nil, entries[a.ListedBy]
	return &now, FindHosts(ctx, q, Accesses{a.MAC: &now})
}
