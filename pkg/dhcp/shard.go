package dhcp

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// stale is when a queued packet is no longer worth serving: its client has sent it again.
const stale = 4 * time.Second

// A relay's socket holds some 160 packets by default, and a batch's replies all go to a few relays.
const (
	burst    = 32
	burstGap = 200 * time.Microsecond
)

// exchange is a routed request, and what was decided for it.
type exchange struct {
	*request

	segment segment
	outcome outcome
	ip      netip.Addr
}

func (s *server) serveShard(ctx context.Context, queue chan *request) {
	trouble := pace.NewTrouble(s.Log, "store leases")
	var next *request
	for ctx.Err() == nil {
		if next == nil {
			select {
			case <-ctx.Done():
				return
			case next = <-queue:
			}
		}
		var batch []*exchange
		if batch, next = s.gather(next, queue); len(batch) > 0 {
			trouble.OK(ctx, s.serve(ctx, batch))
		}
	}
}

// gather takes what is queued, with each MAC once. A retransmission stands in for the packet
// that it repeats; any other second packet ends the batch, and is returned to start the next.
func (s *server) gather(r *request, queue chan *request) (batch []*exchange, next *request) {
	byMAC := map[inventory.MAC]*exchange{}
	for {
		seg, refusal := route(s.Config, r)
		switch earlier := byMAC[r.mac]; {
		case time.Since(r.arrived) > stale:
			s.finish(r, overload)
		case refusal != "":
			s.finish(r, refusal)
		case earlier == nil:
			byMAC[r.mac] = &exchange{request: r, segment: seg}
			batch = append(batch, byMAC[r.mac])
		case earlier.kind == r.kind && earlier.packet.TransactionID == r.packet.TransactionID && earlier.relay == r.relay:
			s.finish(earlier.request, duplicate)
			earlier.request, earlier.segment = r, seg
		default:
			return batch, r
		}
		if len(batch) == s.Config.Pipeline.BatchSize || len(queue) == 0 {
			return batch, nil
		}
		r = <-queue
	}
}

// serve commits a batch and then replies. It never waits for the database to come back:
// clients retransmit. Any other failure halves the batch, so one packet cannot fail the rest.
func (s *server) serve(ctx context.Context, batch []*exchange) error {
	macs := make([]inventory.MAC, len(batch))
	for i, x := range batch {
		macs[i] = x.mac
	}
	err := s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error { return apply(ctx, tx, s.Config, batch, macs) })
	if err != nil && len(batch) > 1 && !store.Unavailable(err) {
		return errors.Join(s.serve(ctx, batch[:len(batch)/2]), s.serve(ctx, batch[len(batch)/2:]))
	}
	for i, x := range batch {
		if err != nil {
			x.outcome = failed
		}
		if i > 0 && i%burst == 0 {
			time.Sleep(burstGap)
		}
		s.send(x)
	}
	s.Metrics.BatchSize.WithLabelValues(string(inventory.PhaseDHCP)).Observe(float64(len(batch)))
	return err
}
