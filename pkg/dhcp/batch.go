package dhcp

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// staleAfter is when a packet is no longer worth serving, because its client has sent it again (RFC 2131 4.1).
const staleAfter = 4 * time.Second

// exchange is a routed request, what is stored about its client, and what was decided.
type exchange struct {
	*request

	// segment is the zero value for a request through a relay that lies in no segment.
	segment segment
	client  client
	outcome outcome
	ip      netip.Addr
	// arrival is set with an ACK, unless that is for a renewal or a repeat, which wake no other stage.
	arrival bool
}

// gather makes a batch of r and whatever is queued, with each MAC once, and drops the packets that it leaves out.
// A retransmission, or a second relay's copy, replaces the packet that it repeats.
// Any other second packet of a MAC ends the batch, and is returned to start the next.
func gather(
	cfg *config.Config, r *request, queue <-chan *request, now time.Time, drop func(*request, outcome),
) (batch []*exchange, next *request) {
	byMAC := make(map[inventory.MAC]*exchange, min(1+len(queue), cfg.Pipeline.BatchSize))
	for {
		seg, refusal := route(cfg, r)
		switch earlier := byMAC[r.mac]; {
		case now.Sub(r.arrived) > staleAfter:
			drop(r, overload)
		case refusal != "" && !viaUnknownRelay(cfg, r):
			drop(r, refusal)
		case earlier == nil:
			x := &exchange{request: r, segment: seg}
			byMAC[r.mac] = x
			batch = append(batch, x)
		case earlier.kind != r.kind || earlier.header.xid() != r.header.xid():
			return batch, r
		case refusal != "":
			drop(r, refusal) // a copy that cannot be served replaces nothing
		default:
			drop(earlier.request, duplicate)
			earlier.request, earlier.segment = r, seg
		}
		if len(batch) == cfg.Pipeline.BatchSize || len(queue) == 0 {
			return batch, nil
		}
		r = <-queue
	}
}

func macsOf(exchanges []*exchange) []inventory.MAC {
	return column.Of(exchanges, func(x *exchange) inventory.MAC { return x.mac })
}

func currentAddresses(exchanges []*exchange) []netip.Addr {
	return column.Of(exchanges, func(x *exchange) netip.Addr { return x.current })
}

// maxWaiting bounds each priority in a shard separately, so that a flood crowds out only its own kind.
const maxWaiting = 4096

// mostReleased is how many of a segment's packets leave the waiting room at a time. Checks end in large rounds,
// and all of their offers at once would hold up the shard's queue and overflow the relay.
const mostReleased = 128

// waitingRoom holds the packets that a shard cannot answer yet, one for each MAC, so that they
// hold up no others. Those are mostly DISCOVERs of a burst that has outrun the checked addresses.
type waitingRoom struct {
	byMAC  map[inventory.MAC]*exchange
	counts [newcomer + 1]int
}

func newWaitingRoom() *waitingRoom { return &waitingRoom{byMAC: map[inventory.MAC]*exchange{}} }

// add reports whether there was room. The MAC must not be waiting already.
func (w *waitingRoom) add(x *exchange) bool {
	if w.counts[x.priority()] == maxWaiting {
		return false
	}
	w.byMAC[x.mac] = x
	w.counts[x.priority()]++
	return true
}

// remove returns the MAC's packet, or nil if the MAC is not waiting.
func (w *waitingRoom) remove(mac inventory.MAC) *exchange {
	x := w.byMAC[mac]
	if x != nil {
		delete(w.byMAC, mac)
		w.counts[x.priority()]--
	}
	return x
}

// release removes the packets that are worth another try, and those that are stale. The function ready says
// how many of a segment's clients can be served. Known hardware comes first, and then whoever asked first.
func (w *waitingRoom) release(ready func(segment string) int, now time.Time) (retry, expired []*exchange) {
	places := map[string]int{}
	var hopeful []*exchange
	for _, x := range w.byMAC {
		if _, asked := places[x.segment.name]; !asked {
			places[x.segment.name] = min(ready(x.segment.name), mostReleased)
		}
		switch {
		case now.Sub(x.arrived) > staleAfter:
			expired = append(expired, w.remove(x.mac))
		case x.current.IsValid() || places[x.segment.name] > 0:
			hopeful = append(hopeful, x)
		}
	}
	slices.SortFunc(hopeful, func(a, b *exchange) int {
		return cmp.Or(comparePriority(a, b), a.arrived.Compare(b.arrived))
	})
	for _, x := range hopeful {
		switch {
		case x.current.IsValid(): // a renewal names its own address, and needs no checked one
			retry = append(retry, w.remove(x.mac))
		case places[x.segment.name] > 0:
			places[x.segment.name]--
			retry = append(retry, w.remove(x.mac))
		}
	}
	return retry, expired
}
