package dhcp

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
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

	// segment is the zero value for a request through a relay that lies in none.
	segment  segment
	standing standing
	outcome  outcome
	ip       netip.Addr
}

func macsOf(batch []*exchange) []inventory.MAC {
	macs := make([]inventory.MAC, len(batch))
	for i, x := range batch {
		macs[i] = x.mac
	}
	return macs
}

// shard serves the packets of some of the MACs, in one goroutine.
type shard struct {
	*server

	waiting *waitingRoom
	trouble *pace.Trouble
}

func (s *server) serveShard(ctx context.Context, queue chan *request) {
	sh := &shard{server: s, waiting: newWaitingRoom(), trouble: pace.NewTrouble(s.Log, "store leases")}
	var (
		next    *request
		retried time.Time
	)
	for ctx.Err() == nil {
		if time.Since(retried) >= retryEvery {
			sh.serveWaiting(ctx)
			retried = time.Now()
		}
		if next == nil {
			next = sh.receive(ctx, queue)
		}
		if next != nil {
			var batch []*exchange
			batch, next = s.gather(next, queue)
			sh.serveBatch(ctx, batch)
		}
	}
}

// receive returns the next packet, or nil when it is time to stop or to look at the waiting packets.
func (s *shard) receive(ctx context.Context, queue chan *request) *request {
	var retry <-chan time.Time
	if len(s.waiting.byMAC) > 0 {
		retry = time.After(retryEvery)
	}
	select {
	case r := <-queue:
		return r
	case <-retry:
	case <-ctx.Done():
	}
	return nil
}

func (s *shard) serveWaiting(ctx context.Context) {
	retry, expired := s.waiting.release(s.checker.Ready, time.Now())
	for _, x := range expired {
		s.finish(x.request, unchecked)
	}
	for batch := range slices.Chunk(retry, s.Config.Pipeline.BatchSize) {
		s.serveBatch(ctx, batch)
	}
}

func (s *shard) serveBatch(ctx context.Context, batch []*exchange) {
	if len(batch) == 0 {
		return
	}
	s.trouble.OK(ctx, s.serve(ctx, batch))
	for _, x := range batch {
		if x.outcome == noSegment {
			continue // a copy through a second relay does not replace a packet that can be served
		}
		if earlier := s.waiting.remove(x.mac); earlier != nil {
			s.finish(earlier.request, duplicate)
		}
		if x.outcome == wait && !s.waiting.add(x) {
			s.finish(x.request, overload)
		}
	}
}

// gather takes what is queued, with each MAC once. A retransmission, or a second relay's copy, stands in
// for the packet that it repeats. Any other second packet ends the batch, and is returned to start the next.
func (s *server) gather(r *request, queue chan *request) (batch []*exchange, next *request) {
	byMAC := map[inventory.MAC]*exchange{}
	for {
		seg, refusal := route(s.Config, r)
		switch earlier := byMAC[r.mac]; {
		case time.Since(r.arrived) > stale:
			s.finish(r, overload)
		case refusal != "" && !viaUnknownRelay(s.Config, r):
			s.finish(r, refusal)
		case earlier == nil:
			byMAC[r.mac] = &exchange{request: r, segment: seg}
			batch = append(batch, byMAC[r.mac])
		case earlier.kind != r.kind || earlier.packet.TransactionID != r.packet.TransactionID:
			return batch, r
		case refusal != "":
			s.finish(r, refusal) // a copy that cannot be served stands in for none
		default:
			s.finish(earlier.request, duplicate)
			earlier.request, earlier.segment = r, seg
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
	macs := macsOf(batch)
	err := s.Store.DoBatch(ctx, macs, func(ctx context.Context, tx *store.Tx) error {
		return s.apply(ctx, tx, batch, macs)
	})
	if len(batch) > 1 && store.WorthHalving(err) {
		return errors.Join(s.serve(ctx, batch[:len(batch)/2]), s.serve(ctx, batch[len(batch)/2:]))
	}
	for i, x := range batch {
		if err != nil {
			x.outcome = failed
		}
		if i > 0 && i%burst == 0 {
			time.Sleep(burstGap)
		}
		if x.outcome != wait {
			s.send(x)
		}
	}
	s.Metrics.BatchSize.WithLabelValues(string(inventory.PhaseDHCP)).Observe(float64(len(batch)))
	return err
}
