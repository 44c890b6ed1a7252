package dhcp

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// quarantine is how long a declined address is kept from everyone.
	quarantine = 24 * time.Hour
	// repeatWindow is how soon after an ACK another REQUEST counts as the same arrival.
	repeatWindow = 3 * time.Second
)

// leases is one batch's changes to the addresses table.
type leases struct {
	tx       *store.Tx
	cfg      *config.Config
	held     map[inventory.MAC]*db.Address
	expected map[inventory.MAC]bool
	ports    map[inventory.MAC]*db.InterfacesAtRow

	wanted                   map[string][]*exchange
	moved                    []db.Address
	offered, aside, released []netip.Addr
	acked                    db.AddressLeaseParams
}

// apply decides each exchange and stores the results.
func apply(ctx context.Context, tx *store.Tx, cfg *config.Config, batch []*exchange, macs []inventory.MAC) error {
	l := &leases{tx: tx, cfg: cfg, wanted: map[string][]*exchange{}, expected: map[inventory.MAC]bool{}}
	if err := l.load(ctx, batch, macs); err != nil {
		return err
	}
	for _, x := range batch {
		var c client
		if a := l.held[x.mac]; a != nil {
			c.ip, c.reserved = a.IP, a.State == store.AddressReserved
		}
		if port := l.ports[x.mac]; port != nil {
			c.dormant = port.Role == record.PortDormant && !c.reserved
		}
		x.ip, x.outcome = c.ip, decide(x.request, x.segment, c)
		l.note(x)
	}
	if err := l.allocate(ctx); err != nil {
		return err
	}
	return l.write(ctx)
}

func (l *leases) load(ctx context.Context, batch []*exchange, macs []inventory.MAC) error {
	held, err := l.tx.AddressLock(ctx, macs)
	if err != nil {
		return err
	}
	l.held = store.Index(held, func(a *db.Address) inventory.MAC { return a.MAC })
	expected, err := l.tx.ExpectedAmong(ctx, macs)
	if err != nil {
		return err
	}
	for _, mac := range expected {
		l.expected[mac] = true
	}
	var inband []inventory.MAC
	for _, x := range batch {
		if x.segment.Type != config.Underlay {
			inband = append(inband, x.mac)
		}
	}
	if len(inband) == 0 {
		return nil
	}
	ports, err := l.tx.InterfacesAt(ctx, inband)
	l.ports = store.Index(ports, func(p *db.InterfacesAtRow) inventory.MAC { return p.MAC })
	return err
}

func (l *leases) note(x *exchange) {
	held := l.held[x.mac]
	switch x.outcome {
	case allocate:
		l.wanted[x.segment.name] = append(l.wanted[x.segment.name], x)
		if held != nil {
			l.moved = append(l.moved, *held)
			l.tx.Note(x.mac, inventory.PhaseDHCP, "moved", fmt.Sprintf("left %s in segment %s for segment %s", held.IP, held.Segment, x.segment.name))
		}
	case offer:
		l.offered = append(l.offered, x.ip)
	case ack:
		l.acknowledge(x, held)
	case released:
		l.released = append(l.released, x.ip)
	case declined:
		if held.State == store.AddressReserved {
			l.refuse(x, reason.AddressInUse.Blocked("the BMC declined its reserved address %s", x.ip))
			break
		}
		l.aside = append(l.aside, x.ip)
		l.tx.Note(x.mac, inventory.PhaseDHCP, "declined", fmt.Sprintf("found %s in use; it is set aside for %s", x.ip, quarantine))
	case wrongSegment:
		l.refuse(x, reason.ReservationMismatch.Blocked("it has %s reserved, but asks from segment %s (%s)", x.ip, x.segment.name, x.segment.Prefix))
	case noReservation:
		l.refuse(x, reason.NoReservation.Blocked("it asks from segment %s, where it has no reservation", x.segment.name))
	default:
	}
}

// refuse stores why an expected BMC got nothing. Strangers are only counted: there is no end to them.
func (l *leases) refuse(x *exchange, why reason.Outcome) {
	if l.expected[x.mac] {
		l.tx.Progress(x.mac, inventory.PhaseDHCP, why)
	}
}

func (l *leases) acknowledge(x *exchange, held *db.Address) {
	arrival := held.LeasedAt == nil || !x.current.IsValid() && l.tx.Now.Sub(*held.LeasedAt) > repeatWindow
	a := &l.acked
	a.IPs, a.Fresh = append(a.IPs, x.ip), append(a.Fresh, arrival)
	a.VendorClasses, a.CircuitIDs = append(a.VendorClasses, x.vendorClass), append(a.CircuitIDs, x.circuitID)
	if arrival && (x.segment.Type == config.Underlay || l.expected[x.mac]) {
		l.tx.ProgressSince(x.mac, inventory.PhaseDHCP, reason.Done(), held.OfferedAt)
		l.tx.Enter(x.mac, inventory.PhaseExploration)
		l.tx.Emit(inventory.EndpointLeased, x.mac)
	}
}

func (l *leases) allocate(ctx context.Context) error {
	if err := l.tx.Withdraw(ctx, l.cfg, l.moved); err != nil {
		return err
	}
	var (
		ips      []netip.Addr
		machines []uuid.UUID
	)
	for _, name := range slices.Sorted(maps.Keys(l.wanted)) {
		var macs []inventory.MAC
		for _, x := range l.wanted[name] {
			macs = append(macs, x.mac)
		}
		given, err := l.tx.Allocate(ctx, name, macs, l.tx.Now.Add(l.cfg.DHCP.OfferTime.Duration))
		if err != nil {
			return err
		}
		for _, x := range l.wanted[name] {
			if x.ip, x.outcome = given[x.mac], offer; !x.ip.IsValid() {
				x.outcome = segmentFull
				l.refuse(x, reason.SegmentFull.Blocked("segment %s (%s) has no free address", name, x.segment.Prefix))
			} else if old := l.held[x.mac]; old != nil && old.MachineID.Valid {
				// A host's admin address follows its boot port.
				ips, machines = append(ips, x.ip), append(machines, old.MachineID.UUID)
			}
		}
	}
	if len(ips) == 0 {
		return nil
	}
	return l.tx.AddressAssign(ctx, ips, machines)
}

func (l *leases) write(ctx context.Context) error {
	tx, now := l.tx, l.tx.Now
	l.acked.Now, l.acked.ExpiresAt = now, now.Add(l.cfg.DHCP.LeaseTime.Duration)
	return store.WriteAll(
		store.Write{Rows: len(l.offered), Do: func() error { return tx.AddressHold(ctx, now.Add(l.cfg.DHCP.OfferTime.Duration), l.offered) }},
		store.Write{Rows: len(l.acked.IPs), Do: func() error { return tx.AddressLease(ctx, l.acked) }},
		store.Write{Rows: len(l.released), Do: func() error { return tx.AddressRelease(ctx, now, l.released) }},
		store.Write{Rows: len(l.aside), Do: func() error { return tx.AddressSetAside(ctx, now.Add(quarantine), l.aside) }},
	)
}
