package dhcp

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

const (
	phase = inventory.PhaseDHCP

	// quarantine is how long a declined address is set aside.
	quarantine = 24 * time.Hour
	// maxDeclined is how many addresses one MAC can have set aside, so that no client can empty a segment.
	maxDeclined = 32
	// repeatWindow is how soon after an ACK another REQUEST counts as the same arrival.
	repeatWindow = 3 * time.Second
)

// plan is what one batch of packets changes in the database.
type plan struct {
	cfg     *config.Config
	now     time.Time
	effects effect.List

	// applicants need a new address, by segment. Those in moved give up an old address first.
	applicants map[string][]*exchange
	moved      []inventory.MAC
	// unrecorded renew a lease that the database lacks.
	unrecorded []*exchange

	leased                      []*exchange
	offered, released, declined []netip.Addr
	decliners                   []inventory.MAC
	// assigned[i] becomes the admin address of the machine assignees[i].
	assigned  []netip.Addr
	assignees []uuid.UUID
}

// newPlan gives each exchange its outcome, and lists what follows from it.
func newPlan(cfg *config.Config, batch []*exchange, now time.Time) *plan {
	p := &plan{cfg: cfg, now: now, applicants: map[string][]*exchange{}}
	for _, x := range batch {
		x.ip, x.outcome = x.client.ip, noSegment
		if x.segment.Prefix.IsValid() {
			x.outcome = decide(cfg, x.request, x.segment, x.client)
		}
		p.add(x)
	}
	return p
}

func (p *plan) add(x *exchange) {
	switch x.outcome {
	case allocate:
		p.applicants[x.segment.name] = append(p.applicants[x.segment.name], x)
		if x.ip.IsValid() {
			p.moved = append(p.moved, x.mac)
			p.effects.Note(x.mac, phase, "moved", fmt.Sprintf(
				"left %s in segment %s for another address in segment %s", x.ip, x.client.segment, x.segment.name))
		}
	case adopt:
		x.outcome = wait // unless this transaction concludes or refuses the adoption
		p.unrecorded = append(p.unrecorded, x)
	case offer:
		p.offered = append(p.offered, x.ip)
	case ack:
		p.acknowledge(x)
	case released:
		p.released = append(p.released, x.ip)
	case declined:
		p.decline(x)
	case wrongSegment:
		p.block(x, reason.ReservationMismatch.Blocked(
			"it has %s reserved, but asks from segment %s (%s)", x.ip, x.segment.name, x.segment.Prefix))
	case noReservation:
		p.block(x, reason.NoReservation.Blocked("it asks from segment %s, where it has no reservation", x.segment.name))
	case noSegment:
		// A client that has just got its lease through another relay is not blocked.
		if p.now.Sub(x.client.leasedAt) > repeatWindow {
			p.block(x, unknownRelay(x.request))
		}
	default:
	}
}

// block stores why a BMC got no address. Unlisted devices are only counted, because their number has no bound.
func (p *plan) block(x *exchange, why reason.Outcome) {
	if x.client.tracked {
		p.effects.Progress(x.mac, phase, why)
	}
}

// unknownRelay names nothing of the client, so that the status can group BMCs by the relay.
func unknownRelay(r *request) reason.Outcome {
	if r.link.IsValid() {
		return reason.UnknownRelay.Blocked("relay %s selects the link %s, which lies in no segment", r.relay, r.link)
	}
	return reason.UnknownRelay.Blocked("relay %s lies in no segment", r.relay)
}

// acknowledge stores a lease, and hands a BMC that has just arrived to the explorer.
func (p *plan) acknowledge(x *exchange) {
	c := x.client
	rebooted := !x.current.IsValid() && p.now.Sub(c.leasedAt) > repeatWindow
	// Any ACK, even for a renewal, ends whatever held an awaited BMC back.
	x.arrival = c.leasedAt.IsZero() || rebooted || c.awaited
	p.leased = append(p.leased, x)
	if x.arrival && (x.segment.Type == config.Underlay || c.tracked) {
		p.effects.Add(effect.Progress{MAC: x.mac, Phase: phase, Outcome: reason.Done(), Started: c.offeredAt})
		p.effects.Enter(x.mac, inventory.PhaseExploration)
		p.effects.Emit(inventory.EndpointLeased, x.mac)
	}
	// A BMC that has moved to another segment has a new address, and no circuit id is stored with that yet.
	if c.role == record.PortBMC && (x.circuitID != "" && x.circuitID != c.circuitID || c.leasedAt.IsZero()) {
		p.effects.Wake(inventory.PhaseInspection, x.mac, 0)
	}
}

// decline ends the lease and sets its address aside (RFC 2131 4.3.3). Only the operator can change a reservation.
func (p *plan) decline(x *exchange) {
	if x.client.reserved {
		p.block(x, reason.AddressInUse.Blocked("the BMC declined its reserved address %s", x.ip))
		return
	}
	p.released = append(p.released, x.ip)
	p.declined = append(p.declined, x.ip)
	p.decliners = append(p.decliners, x.mac)
	p.replaceAdminAddress(x.client)
	p.effects.Note(x.mac, phase, "declined", fmt.Sprintf("found %s in use; it is set aside for %s", x.ip, quarantine))
}

// replaceAdminAddress has the creator find a new address for a host whose boot port has lost the old one.
func (p *plan) replaceAdminAddress(c client) {
	if c.role != "" && c.machine != uuid.Nil {
		p.effects.Emit(inventory.HostIdentified, c.bmc)
	}
}

// refuseAdoption answers NAK to whoever renews an address that is another MAC's, or is set aside.
func (p *plan) refuseAdoption(taken netip.Addr) {
	for _, x := range p.unrecorded {
		if x.current == taken {
			x.outcome = nak
		}
	}
	p.unrecorded = slices.DeleteFunc(p.unrecorded, func(x *exchange) bool { return x.outcome == nak })
}

// concludeAdoption lets a client keep its address, unless another client was recorded with that address first.
func (p *plan) concludeAdoption(x *exchange, recorded bool) {
	if !recorded {
		x.outcome = nak
		return
	}
	x.ip, x.outcome, x.client.offeredAt = x.current, ack, p.now
	p.acknowledge(x)
	p.effects.Note(x.mac, phase, "kept", fmt.Sprintf("renewed %s, of which there was no record", x.ip))
}

// overdueAddress is an offer that was never taken up, an expired lease, or an address whose quarantine is over.
type overdueAddress struct {
	ip  netip.Addr
	mac inventory.MAC
	// leased is set for the expired lease. The MAC may be known hardware, and may have moved to another address.
	leased, known, moved bool
}

// sortOverdue lets known hardware keep its lease however long it stays away, and frees every other address.
// An unlisted device is forgotten with its last address.
func sortOverdue(overdue []overdueAddress) (keep, free []netip.Addr, forget []inventory.MAC) {
	for _, a := range overdue {
		if a.known && a.leased {
			keep = append(keep, a.ip)
			continue
		}
		free = append(free, a.ip)
		if !a.known && !a.moved {
			forget = append(forget, a.mac)
		}
	}
	return keep, free, forget
}
