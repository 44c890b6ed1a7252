package command

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// reservation is an address that an entry asks for.
type reservation struct {
	ip         netip.Addr
	mac, owner inventory.MAC
	// bmc says that a BMC answers there.
	bmc          bool
	where, field string
}

func reservationsOf(entries []*expected.Entry) (list []reservation) {
	for _, e := range entries {
		if e.BMCIP.IsValid() {
			list = append(list, reservation{e.BMCIP, e.BMCMAC, e.BMCMAC, true, e.Where, "bmc_ip_address"})
		}
		for _, nic := range e.NICs {
			if nic.FixedIP.IsValid() {
				field := "address of port " + nic.MAC.String()
				list = append(list, reservation{nic.FixedIP, nic.MAC, e.BMCMAC, nic.BMC, e.Where, field})
			}
		}
	}
	return list
}

// reserve replaces the reservations of the owners' entries by the wanted ones.
func (tx siteTx) reserve(ctx context.Context, owners []inventory.MAC, wanted []reservation) error {
	old, err := tx.AddressesReserved(ctx, owners)
	if err != nil || len(old)+len(wanted) == 0 {
		return err
	}
	if err := tx.carryFailures(ctx, old, wanted); err != nil {
		return err
	}
	addressless, err := tx.unreserve(ctx, old, wanted)
	if err != nil {
		return err
	}
	if err := tx.clearWay(ctx, old, wanted); err != nil {
		return err
	}
	if err := tx.writeReservations(ctx, wanted); err != nil {
		return err
	}
	return tx.awaitDHCP(ctx, addressless)
}

// unreserve ends the old reservations, and returns the MACs that are left with no address.
// An address that was leased goes on as an ordinary lease, unless another MAC is to have it.
func (tx siteTx) unreserve(ctx context.Context, old []db.Address, wanted []reservation) ([]inventory.MAC, error) {
	byMAC := store.Index(wanted, func(r *reservation) inventory.MAC { return r.mac })
	byIP := store.Index(wanted, func(r *reservation) netip.Addr { return r.ip })
	var gone []db.Address
	for _, a := range old {
		unused := a.LeasedAt == nil && !a.MachineID.Valid
		if byMAC[a.MAC] == nil && (unused || byIP[a.IP] != nil) {
			gone = append(gone, a)
			if a.MachineID.Valid {
				tx.Emit(inventory.HostIdentified, a.ReservedBy) // The creator gives it another admin address.
			}
		}
	}
	if err := tx.AddressUnreserve(ctx, column.Of(old, func(a db.Address) netip.Addr { return a.IP })); err != nil {
		return nil, err
	}
	return column.Of(gone, func(a db.Address) inventory.MAC { return a.MAC }), tx.Withdraw(ctx, tx.Config, gone)
}

// clearWay withdraws the addresses that the reserving MACs have elsewhere, and mere offers
// of the addresses that they want. Whatever else is in the way is returned as an expected.Problems.
func (tx siteTx) clearWay(ctx context.Context, old []db.Address, wanted []reservation) error {
	var problems expected.Problems
	byMAC := store.Index(wanted, func(r *reservation) inventory.MAC { return r.mac })
	byIP := store.Index(wanted, func(r *reservation) netip.Addr { return r.ip })
	refuse := func(r *reservation, format string, args ...any) {
		cause := fmt.Sprintf(format, args...)
		problems = append(problems, expected.Problem{Where: r.where, Field: r.field, Cause: cause})
	}
	held, err := tx.AddressLock(ctx, slices.Collect(maps.Keys(byMAC)))
	if err != nil {
		return err
	}
	for _, a := range held {
		if a.State == store.AddressReserved {
			refuse(byMAC[a.MAC], "%s already has %s, reserved by the entry of %s", a.MAC, a.IP, a.ReservedBy)
		}
	}
	held = slices.DeleteFunc(held, func(a db.Address) bool { return a.IP == byMAC[a.MAC].ip })
	if err := tx.Withdraw(ctx, tx.Config, held); err != nil {
		return err
	}
	for _, a := range held {
		if a.MachineID.Valid {
			tx.Emit(inventory.HostIdentified, byMAC[a.MAC].owner) // The creator adopts the new address.
		}
	}
	taken, err := tx.AddressesLockAt(ctx, slices.Collect(maps.Keys(byIP)))
	if err != nil {
		return err
	}
	// givenUp are the addresses that this same import frees.
	givenUp := store.Index(slices.Concat(old, held), func(a *db.Address) netip.Addr { return a.IP })
	var offers []netip.Addr
	for _, a := range taken {
		switch r := byIP[a.IP]; {
		case a.MAC == r.mac:
		case a.State == store.AddressDynamic && a.LeasedAt == nil && !a.MachineID.Valid:
			offers = append(offers, a.IP)
		case a.State == store.AddressReserved:
			refuse(r, "%s is reserved for %s by the entry of %s: change that entry too", a.IP, a.MAC, a.ReservedBy)
		case a.State == store.AddressSetAside && givenUp[a.IP] == nil:
			refuse(r, "%s may be in use by %s until %s", a.IP, a.MAC, a.ReclaimAt.UTC().Format(time.RFC3339))
		case tx.LeaseRuns(a):
			// A refused import is undone, so the holder would go on renewing.
			refuse(r, "%s is leased to %s until %s: reserve another address for that MAC or unplug it, "+
				"and import this once the lease has ended", a.IP, a.MAC, a.ExpiresAt.UTC().Format(time.RFC3339))
		default:
			refuse(r, "%s is kept for %s: reserve another address for that MAC, or delete its endpoint or machine",
				a.IP, a.MAC)
		}
	}
	for i, r := range wanted {
		if name, network, ok := tx.Config.NetworkOf(r.ip); ok && !usable(network, r.ip) {
			refuse(&wanted[i], "%s is the gateway, network or broadcast address of segment %s", r.ip, name)
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return tx.FreeAddresses(ctx, tx.Config, offers)
}

func usable(network config.Network, ip netip.Addr) bool {
	return ip != network.Gateway && ip != network.Prefix.Addr() && network.Prefix.Contains(ip.Next())
}

func (tx siteTx) writeReservations(ctx context.Context, wanted []reservation) error {
	put := db.AddressReserveParams{Now: tx.Now}
	for _, r := range wanted {
		name, _, _ := tx.Config.NetworkOf(r.ip)
		put.IPs = append(put.IPs, r.ip)
		put.MACs = append(put.MACs, r.mac)
		put.Segments = append(put.Segments, cmp.Or(name, store.StaticSegment))
		put.Owners = append(put.Owners, r.owner)
		if r.bmc {
			tx.Progress(r.mac, inventory.PhaseDHCP, reason.Done())
			tx.Enter(r.mac, inventory.PhaseExploration)
			if r.mac != r.owner {
				tx.Emit(inventory.EndpointRequested, r.mac)
			}
		}
	}
	// Pools are locked before addresses, as an allocation locks them, to avoid a deadlock.
	if err := tx.ExcludeAddresses(ctx, tx.Config, put.IPs); err != nil {
		return err
	}
	n, err := tx.AddressReserve(ctx, put)
	if err == nil && int(n) != len(wanted) {
		return refusal.Conflict.Errorf("one of the reserved addresses was offered to a client just now: import again")
	}
	return err
}

// awaitDHCP sends BMCs that lost their address back to the first phase.
func (tx siteTx) awaitDHCP(ctx context.Context, macs []inventory.MAC) error {
	reports, err := store.Reports(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	for mac := range reports {
		tx.Alert(mac, reason.BMCUnreachable, "its reserved address was removed, and it has taken no lease since")
	}
	return tx.Forget(ctx, slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return reports[mac] != nil }))
}
