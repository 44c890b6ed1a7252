package dhcp

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// quarantine is how long a declined address is kept from everyone.
	quarantine = 24 * time.Hour
	// mostDeclined is how many addresses one MAC can keep from everyone, lest it empty the segment.
	mostDeclined = 32
	// repeatWindow is how soon after an ACK another REQUEST counts as the same arrival.
	repeatWindow = 3 * time.Second
)

// leases is one batch's changes to the addresses table.
type leases struct {
	tx      *store.Tx
	cfg     *config.Config
	checker *addresscheck.Checker
	held    map[inventory.MAC]*db.Address
	// progress has a row for each MAC that is expected or is an endpoint.
	progress map[inventory.MAC]*db.Progress
	ports    map[inventory.MAC]db.InterfacesAtRow

	wanted                   map[string][]*exchange
	renewing                 []*exchange
	moved                    []db.Address
	offered, aside, released []netip.Addr
	decliners                []inventory.MAC
	acked                    db.AddressLeaseParams
}

// apply decides each exchange and stores the results.
func (s *server) apply(ctx context.Context, tx *store.Tx, batch []*exchange, macs []inventory.MAC) error {
	l := &leases{
		tx: tx, cfg: s.Config, checker: s.checker,
		wanted: map[string][]*exchange{}, ports: map[inventory.MAC]db.InterfacesAtRow{},
	}
	if err := l.load(ctx, macs); err != nil {
		return err
	}
	for _, x := range batch {
		if !x.segment.Prefix.IsValid() {
			x.outcome = noSegment
			l.noteUnknownRelay(x)
			continue
		}
		x.standing = l.standing(x)
		var c client
		if a := l.held[x.mac]; a != nil {
			c.ip, c.reserved = a.IP, a.State == store.AddressReserved
		}
		c.dormant = l.ports[x.mac].Role == record.PortDormant && !c.reserved
		x.ip, x.outcome = c.ip, decide(l.cfg, x.request, x.segment, c)
		l.note(x)
	}
	if err := l.adopt(ctx); err != nil {
		return err
	}
	if err := l.allocate(ctx); err != nil {
		return err
	}
	return l.write(ctx)
}

func (l *leases) load(ctx context.Context, macs []inventory.MAC) error {
	held, err := l.tx.AddressLock(ctx, macs)
	if err != nil {
		return err
	}
	l.held = store.Index(held, func(a *db.Address) inventory.MAC { return a.MAC })
	if l.progress, err = store.ProgressIn(ctx, l.tx.Queries, macs, inventory.PhaseDHCP); err != nil {
		return err
	}
	ports, err := l.tx.InterfacesAt(ctx, macs)
	for _, port := range ports {
		// The host that a DPU has left may still list its port.
		if l.ports[port.MAC].Role != record.PortBoot {
			l.ports[port.MAC] = port
		}
	}
	return err
}

func (l *leases) note(x *exchange) {
	held := l.held[x.mac]
	switch x.outcome {
	case allocate:
		l.wanted[x.segment.name] = append(l.wanted[x.segment.name], x)
		if held != nil {
			l.moved = append(l.moved, *held)
			l.tx.Note(x.mac, inventory.PhaseDHCP, "moved", fmt.Sprintf("left %s in segment %s for another address in segment %s", held.IP, held.Segment, x.segment.name))
		}
	case adopt:
		l.renewing = append(l.renewing, x)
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
		// Declining ends the lease, as releasing does.
		l.released, l.aside, l.decliners = append(l.released, x.ip), append(l.aside, x.ip), append(l.decliners, x.mac)
		l.replaceAdminAddress(x)
		l.tx.Note(x.mac, inventory.PhaseDHCP, "declined", fmt.Sprintf("found %s in use; it is set aside for %s", x.ip, quarantine))
	case wrongSegment:
		l.refuse(x, reason.ReservationMismatch.Blocked("it has %s reserved, but asks from segment %s (%s)", x.ip, x.segment.name, x.segment.Prefix))
	case noReservation:
		l.refuse(x, reason.NoReservation.Blocked("it asks from segment %s, where it has no reservation", x.segment.name))
	default:
	}
}

// refuse stores why an endpoint got nothing. Strangers are only counted: there is no end to them.
func (l *leases) refuse(x *exchange, why reason.Outcome) {
	if l.progress[x.mac] != nil {
		l.tx.Progress(x.mac, inventory.PhaseDHCP, why)
	}
}

// replaceAdminAddress has the creator find another for a host whose boot port has lost its address.
func (l *leases) replaceAdminAddress(x *exchange) {
	if port, ok := l.ports[x.mac]; ok && l.held[x.mac] != nil && l.held[x.mac].MachineID.Valid {
		l.tx.Emit(inventory.HostIdentified, port.BMCMAC)
	}
}

func (l *leases) acknowledge(x *exchange, held *db.Address) {
	progress := l.progress[x.mac]
	// Any ACK, a renewal's too, ends whatever held an endpoint back.
	arrival := held.LeasedAt == nil || !x.current.IsValid() && l.tx.Now.Sub(*held.LeasedAt) > repeatWindow ||
		progress != nil && progress.State != reason.StateDone
	a := &l.acked
	a.IPs, a.Fresh = append(a.IPs, x.ip), append(a.Fresh, arrival)
	a.VendorClasses, a.CircuitIDs = append(a.VendorClasses, x.vendorClass), append(a.CircuitIDs, x.circuitID)
	if arrival && (x.segment.Type == config.Underlay || progress != nil) {
		l.tx.ProgressSince(x.mac, inventory.PhaseDHCP, reason.Done(), held.OfferedAt)
		l.tx.Enter(x.mac, inventory.PhaseExploration)
		l.tx.Emit(inventory.EndpointLeased, x.mac)
	}
}

func (l *leases) write(ctx context.Context) error {
	tx, now := l.tx, l.tx.Now
	l.acked.Now, l.acked.ExpiresAt = now, now.Add(l.cfg.DHCP.LeaseTime.Duration)
	return store.WriteAll(
		store.Write{Rows: len(l.offered), Do: func() error { return tx.AddressHold(ctx, now.Add(l.cfg.DHCP.OfferTime.Duration), l.offered) }},
		store.Write{Rows: len(l.acked.IPs), Do: func() error { return tx.AddressLease(ctx, l.acked) }},
		store.Write{Rows: len(l.released), Do: func() error { return tx.AddressRelease(ctx, now, l.released) }},
		store.Write{Rows: len(l.aside), Do: func() error { return tx.AddressSetAside(ctx, now.Add(quarantine), l.aside) }},
		store.Write{Rows: len(l.decliners), Do: func() error { return tx.AddressLimitSetAside(ctx, now, mostDeclined, l.decliners) }},
	)
}
