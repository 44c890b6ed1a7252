package command

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// storedEntries returns entries as they were imported, with their logins and their DPUs'.
func (tx siteTx) storedEntries(
	ctx context.Context, macs []inventory.MAC,
) (map[inventory.MAC]*inventory.Expected, error) {
	rows, err := tx.ExpectedOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	entries, err := store.ImportedEntries(rows)
	if err != nil {
		return nil, err
	}
	// A password that does not open reads as none, so that giving it again repairs the entry.
	for _, row := range rows {
		password, _ := tx.Key.Open(row.MAC, row.Password)
		entries[row.MAC].Login = inventory.Login{Username: row.Username, Password: password}
	}
	dpus, err := tx.ExpectedDPUsOf(ctx, macs)
	for _, row := range dpus {
		nics := entries[row.Host].NICs
		if i := slices.IndexFunc(nics, func(nic inventory.ExpectedNIC) bool { return nic.MAC == row.MAC }); i >= 0 {
			password, _ := tx.Key.Open(row.MAC, row.Password)
			nics[i].Login = inventory.Login{Username: row.Username, Password: password}
		}
	}
	return entries, err
}

// moves gives the new MAC of each entry whose MAC is corrected.
type moves map[inventory.MAC]inventory.MAC

// moveEntries is writeEntries for entries of which some have a new MAC. An operator's pause goes with them.
func (tx siteTx) moveEntries(ctx context.Context, changed []*expected.Entry, removed []inventory.MAC, to moves) error {
	former := slices.SortedFunc(maps.Keys(to), inventory.MAC.Compare)
	paused, err := tx.ExpectedPausedAmong(ctx, former)
	if err != nil {
		return err
	}
	if err := tx.writeEntries(ctx, changed, slices.Concat(removed, former)); err != nil {
		return err
	}
	return tx.ExpectedPauseAll(ctx, column.Of(paused, func(mac inventory.MAC) inventory.MAC { return to[mac] }))
}

// sendQueued keeps a transaction from gathering all the writes of a large import in memory.
func (tx siteTx) sendQueued(ctx context.Context) error {
	_, err := tx.ExpectedSendQueued(ctx)
	return err
}

// writeEntries stores some entries and removes others, with all that they reserve.
func (tx siteTx) writeEntries(ctx context.Context, changed []*expected.Entry, removed []inventory.MAC) error {
	// PostgreSQL sorts every list of keys that it looks up, which is quick if it is in order already.
	byMAC := slices.Clone(changed)
	slices.SortFunc(byMAC, func(a, b *expected.Entry) int { return a.BMCMAC.Compare(b.BMCMAC) })
	for batch := range slices.Chunk(byMAC, entryBatch) {
		if err := tx.putEntries(ctx, batch); err != nil {
			return err
		}
	}
	if err := tx.dropEntries(ctx, removed); err != nil {
		return err
	}
	owners := slices.Concat(removed, column.Of(byMAC, func(e *expected.Entry) inventory.MAC { return e.BMCMAC }))
	if err := tx.storeDPULogins(ctx, owners, changed); err != nil {
		return err
	}
	if err := tx.AddressReconsider(ctx, removed); err != nil {
		return err
	}
	return tx.reserve(ctx, owners, reservationsOf(changed))
}

// storeDPULogins replaces the logins of the hosts' DPUs by those that the entries give.
func (tx siteTx) storeDPULogins(ctx context.Context, hosts []inventory.MAC, entries []*expected.Entry) error {
	var put db.ExpectedDPUPutParams
	places := map[inventory.MAC]string{}
	for _, e := range entries {
		for _, nic := range e.NICs {
			if nic.Login.Password != "" {
				places[nic.MAC] = e.Where
				put.MACs = append(put.MACs, nic.MAC)
				put.Hosts = append(put.Hosts, e.BMCMAC)
				put.Usernames = append(put.Usernames, nic.Login.Username)
				put.Passwords = append(put.Passwords, tx.Key.Seal(nic.MAC, nic.Login.Password))
			}
		}
	}
	if err := tx.ExpectedDPUDrop(ctx, hosts); err != nil || len(put.MACs) == 0 {
		return err
	}
	taken, err := tx.ExpectedDPUsAt(ctx, put.MACs)
	if err != nil {
		return err
	}
	var problems expected.Problems
	for _, row := range taken {
		problems = append(problems, expected.Problem{
			Where: places[row.MAC], Field: "DPU " + row.MAC.String(),
			Cause: "the entry of " + row.Host.String() + " gives its login: change that entry too",
		})
	}
	if len(problems) > 0 {
		return problems
	}
	// A DPU that already has a lease may be waiting for this login.
	addresses, err := tx.AddressesOf(ctx, put.MACs)
	if err != nil {
		return err
	}
	for _, a := range addresses {
		tx.Emit(inventory.EndpointRequested, a.MAC)
	}
	return tx.ExpectedDPUPut(ctx, put)
}

func (tx siteTx) dropEntries(ctx context.Context, macs []inventory.MAC) error {
	for _, mac := range macs {
		tx.Emit(inventory.ExpectedChanged, mac)
	}
	return errors.Join(
		tx.ExpectedDrop(ctx, macs),
		tx.CorrectionsDropTo(ctx, macs),
		// A removed MAC has had an entry since it was corrected, so it is a real BMC's and may be listed again.
		tx.CorrectionsDropFrom(ctx, macs),
		tx.DropUnfinished(ctx, macs, inventory.PhaseDHCP),
	)
}

// putEntries copies in the entries that are new, which takes half the time of an upsert, and updates the others.
func (tx siteTx) putEntries(ctx context.Context, entries []*expected.Entry) error {
	stored, err := tx.ExpectedAmong(ctx, column.Of(entries, func(e *expected.Entry) inventory.MAC { return e.BMCMAC }))
	if err != nil {
		return err
	}
	isStored := store.Index(stored, func(mac *inventory.MAC) inventory.MAC { return *mac })
	added := make([]db.ExpectedAddParams, 0, len(entries)-len(stored))
	var put db.ExpectedPutParams
	for _, e := range entries {
		tx.Enter(e.BMCMAC, inventory.PhaseDHCP)
		tx.Emit(inventory.ExpectedChanged, e.BMCMAC)
		row := db.ExpectedAddParams{
			MAC: e.BMCMAC, Kind: e.Kind, Serial: inventory.NormalizeSerial(e.Serial), Name: e.Name, Rack: e.Rack,
			Entry: store.JSON(&e.Expected), Username: e.Login.Username, Password: tx.Key.Seal(e.BMCMAC, e.Login.Password),
		}
		if isStored[e.BMCMAC] == nil {
			added = append(added, row)
			continue
		}
		put.MACs = append(put.MACs, row.MAC)
		put.Kinds = append(put.Kinds, string(row.Kind))
		put.Serials = append(put.Serials, string(row.Serial))
		put.Names = append(put.Names, row.Name)
		put.Racks = append(put.Racks, row.Rack)
		put.Entries = append(put.Entries, row.Entry)
		put.Usernames = append(put.Usernames, row.Username)
		put.Passwords = append(put.Passwords, row.Password)
	}
	return store.WriteAll(
		store.Write{Rows: len(stored), Do: func() error { return tx.ExpectedPut(ctx, put) }},
		store.Write{Rows: len(added), Do: func() error {
			_, err := tx.ExpectedAdd(ctx, added)
			return err
		}},
	)
}

// editInventory runs fn in a transaction that holds the lock on the expected inventory.
func (s Runner) editInventory(ctx context.Context, dryRun bool, fn txFunc) error {
	return s.transact(ctx, dryRun, nil, func(ctx context.Context, tx siteTx) error {
		if err := tx.AllowPauses(ctx); err != nil {
			return err
		}
		if err := tx.Lock(ctx, store.ConfigureLock); err != nil {
			return err
		}
		return fn(ctx, tx)
	})
}

func (tx siteTx) unreachableEntries(file *expected.File) []string {
	needsDHCP := func(e expected.Entry) bool { return !e.BMCIP.IsValid() }
	if !tx.Config.DHCP.Enabled && slices.ContainsFunc(file.Entries, needsDHCP) {
		return []string{"dhcp.enabled is false, so the entries that have no bmc_ip_address will never be found"}
	}
	return nil
}

func (tx siteTx) rackNames(ctx context.Context) (*reconcile.RackNames, error) {
	stored, err := tx.SurveyRackNames(ctx)
	return reconcile.NewRackNames(stored), err
}

// devicesSharing returns the stored entries that have the serial or the name of one of the devices,
// or that are in the rack of one that has a slot. It leaves out the entries of some MACs.
func (tx siteTx) devicesSharing(
	ctx context.Context, racks *reconcile.RackNames, devices []reconcile.Device, without []inventory.MAC,
) ([]reconcile.Device, error) {
	var serials, names, spellings []string
	seen := map[string]bool{}
	for _, d := range devices {
		if d.Serial != "" {
			serials = append(serials, string(d.Serial))
		}
		if d.Name != "" {
			names = append(names, d.Name)
		}
		if d.Slot != "" && !seen[d.Rack] {
			seen[d.Rack] = true
			spellings = append(spellings, racks.Spellings(d.Rack)...)
		}
	}
	if len(serials)+len(names)+len(spellings) == 0 {
		return nil, nil
	}
	wanted := db.SurveySharingParams{Without: without, Serials: serials, Names: names, Racks: spellings}
	rows, err := tx.SurveySharing(ctx, wanted)
	return column.Of(rows, func(r db.SurveySharingRow) reconcile.Device {
		return reconcile.Device{MAC: r.MAC, Kind: r.Kind, Serial: r.Serial, Name: r.Name, Rack: r.Rack, Slot: r.Slot}
	}), err
}

// clashes names what devices that were just written share with each other, or with other stored entries.
func (tx siteTx) clashes(
	ctx context.Context, racks *reconcile.RackNames, written []reconcile.Device,
) ([]string, error) {
	var macs []inventory.MAC
	keys := map[string]bool{}
	for _, d := range written {
		if d.MAC.IsZero() {
			keys[d.Key] = true
		} else {
			macs = append(macs, d.MAC)
		}
	}
	entries, err := tx.devicesSharing(ctx, racks, written, macs)
	if err != nil {
		return nil, err
	}
	pending, err := query.PendingDevices(ctx, tx.Queries)
	if err != nil {
		return nil, err
	}
	pending = slices.DeleteFunc(pending, func(d reconcile.Device) bool { return keys[d.Key] })
	// The file's devices come first, so that each clash with a stored one has one of them in it.
	return reconcile.Clashes(append(written, append(entries, pending...)...)), nil
}
