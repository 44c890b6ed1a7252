package command

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// storedEntries returns entries as they were imported, with their logins and their DPUs'.
func (s Runner) storedEntries(
	ctx context.Context, tx *store.Tx, macs []inventory.MAC,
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
		password, _ := s.Key.Open(row.MAC, row.Password)
		entries[row.MAC].Login = inventory.Login{Username: row.Username, Password: password}
	}
	dpus, err := tx.ExpectedDPUsOf(ctx, macs)
	for _, row := range dpus {
		nics := entries[row.Host].NICs
		if i := slices.IndexFunc(nics, func(nic inventory.ExpectedNIC) bool { return nic.MAC == row.MAC }); i >= 0 {
			password, _ := s.Key.Open(row.MAC, row.Password)
			nics[i].Login = inventory.Login{Username: row.Username, Password: password}
		}
	}
	return entries, err
}

// moveAndWrite is writeEntries for entries of which some have a new MAC. An operator's pause goes with them.
func (s Runner) moveAndWrite(
	ctx context.Context, tx *store.Tx, file string, changed []expected.Entry, removed []inventory.MAC, moves []move,
) error {
	if len(moves) == 0 {
		return s.writeEntries(ctx, tx, file, changed, removed)
	}
	var former []inventory.MAC
	newMAC := map[inventory.MAC]inventory.MAC{}
	for _, m := range moves {
		former = append(former, m.from)
		newMAC[m.from] = m.to
	}
	paused, err := tx.ExpectedPausedAmong(ctx, former)
	if err != nil {
		return err
	}
	if err := s.writeEntries(ctx, tx, file, changed, slices.Concat(removed, former)); err != nil {
		return err
	}
	for i, mac := range paused {
		paused[i] = newMAC[mac]
	}
	return tx.ExpectedPauseAll(ctx, paused)
}

// sendQueued keeps a transaction from gathering all the writes of a large import in memory.
func sendQueued(ctx context.Context, tx *store.Tx) error {
	_, err := tx.ExpectedSendQueued(ctx)
	return err
}

// writeEntries stores some entries and removes others, with all that they reserve.
func (s Runner) writeEntries(
	ctx context.Context, tx *store.Tx, file string, changed []expected.Entry, removed []inventory.MAC,
) error {
	if err := s.storeEntries(ctx, tx, changed, removed); err != nil {
		return err
	}
	if err := s.storeDPULogins(ctx, tx, file, changed, removed); err != nil {
		return err
	}
	return s.reserve(ctx, tx, file, changed, removed)
}

func (s Runner) storeDPULogins(
	ctx context.Context, tx *store.Tx, file string, changed []expected.Entry, removed []inventory.MAC,
) error {
	var put db.ExpectedDPUPutParams
	hosts, places := slices.Clone(removed), map[inventory.MAC]string{}
	for _, e := range changed {
		hosts = append(hosts, e.BMCMAC)
		for _, nic := range e.NICs {
			if nic.Login.Password != "" {
				places[nic.MAC] = e.Where
				put.MACs = append(put.MACs, nic.MAC)
				put.Hosts = append(put.Hosts, e.BMCMAC)
				put.Usernames = append(put.Usernames, nic.Login.Username)
				put.Passwords = append(put.Passwords, s.Key.Seal(nic.MAC, nic.Login.Password))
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
			Where: placeIn(file, places[row.MAC]), Field: "DPU " + row.MAC.String(),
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

// placeIn starts a place with the file's name, if there is a file.
func placeIn(file, where string) string { return strings.TrimPrefix(file+": "+where, ": ") }

func (s Runner) storeEntries(
	ctx context.Context, tx *store.Tx, changed []expected.Entry, removed []inventory.MAC,
) error {
	for batch := range slices.Chunk(changed, entryBatch) {
		if err := s.putEntries(ctx, tx, batch); err != nil {
			return err
		}
	}
	for _, mac := range removed {
		tx.Emit(inventory.ExpectedChanged, mac)
	}
	if len(removed) == 0 {
		return nil
	}
	// Corrections from a removed MAC go too: it has had an entry since, so it is a real BMC's and may be listed again.
	for _, drop := range []func(context.Context, []inventory.MAC) error{
		tx.ExpectedDrop, tx.CorrectionsDropTo, tx.CorrectionsDropFrom,
	} {
		if err := drop(ctx, removed); err != nil {
			return err
		}
	}
	return tx.DropUnfinished(ctx, removed, inventory.PhaseDHCP)
}

func (s Runner) putEntries(ctx context.Context, tx *store.Tx, entries []expected.Entry) error {
	var put db.ExpectedPutParams
	for _, e := range entries {
		put.MACs = append(put.MACs, e.BMCMAC)
		put.Kinds = append(put.Kinds, string(e.Kind))
		put.Serials = append(put.Serials, string(inventory.NormalizeSerial(e.Serial)))
		put.Names = append(put.Names, e.Name)
		put.Racks = append(put.Racks, e.Rack)
		put.Entries = append(put.Entries, store.JSON(e.Expected))
		put.Usernames = append(put.Usernames, e.Login.Username)
		put.Passwords = append(put.Passwords, s.Key.Seal(e.BMCMAC, e.Login.Password))
		tx.Enter(e.BMCMAC, inventory.PhaseDHCP)
		tx.Emit(inventory.ExpectedChanged, e.BMCMAC)
	}
	if err := tx.ExpectedPut(ctx, put); err != nil {
		return err
	}
	return sendQueued(ctx, tx)
}

func storeRacks(ctx context.Context, tx *store.Tx, racks []inventory.ExpectedRack, replace bool) error {
	if racks == nil {
		return nil
	}
	ids, entries := rackIDs(racks), make([][]byte, len(racks))
	for i, rack := range racks {
		entries[i] = store.JSON(rack)
	}
	if err := tx.RackPut(ctx, ids, entries); err != nil || !replace {
		return err
	}
	return tx.RackKeepOnly(ctx, ids)
}

func rackIDs(racks []inventory.ExpectedRack) []string {
	ids := make([]string, len(racks))
	for i, rack := range racks {
		ids[i] = rack.ID
	}
	return ids
}

// editInventory runs fn in a transaction that holds the lock on the expected inventory.
func (s Runner) editInventory(ctx context.Context, dryRun bool, fn txFunc) error {
	return s.transact(ctx, dryRun, nil, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.AllowPauses(ctx); err != nil {
			return err
		}
		if err := tx.Lock(ctx, store.ConfigureLock); err != nil {
			return err
		}
		return fn(ctx, tx)
	})
}

func (s Runner) unreachableEntries(file *expected.File) (warnings []string) {
	needsDHCP := func(e expected.Entry) bool { return !e.BMCIP.IsValid() }
	if !s.Config.DHCP.Enabled && slices.ContainsFunc(file.Entries, needsDHCP) {
		return []string{"dhcp.enabled is false, so the entries that have no bmc_ip_address will never be found"}
	}
	return nil
}
