package dhcp

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/ipv4"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
)

// retryEvery is how often a shard with waiting packets sees whether they can be served.
const retryEvery = 25 * time.Millisecond

type server struct {
	*worker.Env

	conn    *ipv4.PacketConn
	unsent  chan []answered
	checker addresscheck.Checker
	// links has dhcp.interfaces, by index.
	links map[int]localLink
}

// Run serves on conn until ctx ends. Only Muster itself can call it, because Env is an internal type.
func Run(ctx context.Context, env *worker.Env, conn *net.UDPConn) error {
	s := &server{
		Env: env, conn: ipv4.NewPacketConn(conn), unsent: make(chan []answered, unsentBatches),
		links: map[int]localLink{},
	}
	for _, name := range env.Config.DHCP.Interfaces {
		link, err := findLink(env.Config, name)
		if err != nil {
			return fmt.Errorf("dhcp.interfaces: %s: %w", name, err)
		}
		s.links[link.index] = link
	}
	if err := s.conn.SetControlMessage(arrivalFlags, true); err != nil {
		return fmt.Errorf("dhcp.listen: %w", err)
	}
	for _, o := range finalOutcomes {
		s.Metrics.DHCPPackets.WithLabelValues(string(o)) // Prometheus's rate() misses a counter's first value
	}
	s.sizeBuffer(conn)
	checker, stopChecks := addresscheck.Start(ctx, env, slices.Collect(maps.Keys(env.Config.Networks)))
	defer stopChecks()
	s.checker = checker
	ctx, cancel := context.WithCancel(ctx)
	var writer, wg sync.WaitGroup
	writer.Go(s.write)
	defer writer.Wait()
	defer close(s.unsent)
	defer wg.Wait()
	defer cancel()
	shards := make([]*shard, env.Config.DHCP.Shards)
	for i := range shards {
		trouble := pace.NewTrouble(s.Log, "store leases")
		shards[i] = &shard{s, make(chan *request, queueLength), newWaitingRoom(), trouble}
		wg.Go(func() { shards[i].run(ctx) })
	}
	wg.Go(func() {
		env.Store.Every(ctx, time.Second, env.Log, "reclaim addresses", store.WorkAddresses, s.reclaim)
	})
	context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	return s.read(ctx, s.dealer(shards))
}

// findLink places an interface in the first segment that has one of the interface's addresses.
func findLink(cfg *config.Config, name string) (localLink, error) {
	iface, err := net.InterfaceByName(name)
	if err != nil {
		return localLink{}, err
	}
	addrs, err := iface.Addrs()
	if err != nil {
		return localLink{}, err
	}
	for _, a := range addrs {
		if ipNet, ok := a.(*net.IPNet); ok {
			if _, network, ok := cfg.NetworkOf(addr(ipNet.IP)); ok {
				return localLink{iface.Index, addr(ipNet.IP), network.Prefix}, nil
			}
		}
	}
	return localLink{}, fmt.Errorf("none of its addresses %v is in any of [networks]", addrs)
}

// dealer returns a function, for one goroutine, that queues a packet. A MAC always goes to the same shard.
func (s *server) dealer(shards []*shard) func(*request) {
	seed, heard := maphash.MakeSeed(), newHeard(heardSets, time.Now())
	return func(r *request) {
		r.familiarity = heard.note(r.mac, r.arrived)
		// This goroutine is the only sender, so a queue with room cannot block it.
		queue := shards[maphash.Comparable(seed, r.mac)%uint64(len(shards))].queue
		if len(queue) < room(r.kind, r.familiarity) {
			queue <- r
		} else {
			s.finish(r, overload)
		}
	}
}

// shard serves the packets of some of the MACs, in one goroutine.
type shard struct {
	*server

	queue   chan *request
	waiting *waitingRoom
	trouble *pace.Trouble
}

func (s *shard) run(ctx context.Context) {
	var next *request
	var retried time.Time
	for ctx.Err() == nil {
		if time.Since(retried) >= retryEvery {
			s.serveWaiting(ctx)
			retried = time.Now()
		}
		if next == nil {
			next = s.receive(ctx)
		}
		if next != nil {
			var exchanges []*exchange
			exchanges, next = gather(s.Config, next, s.queue, time.Now(), s.finish)
			s.serve(ctx, exchanges)
		}
	}
}

// receive returns the next packet, or nil when it is time to stop or to look at the waiting packets.
func (s *shard) receive(ctx context.Context) *request {
	var retry <-chan time.Time
	if len(s.waiting.byMAC) > 0 {
		retry = time.After(retryEvery)
	}
	select {
	case r := <-s.queue:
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
	for exchanges := range slices.Chunk(retry, s.Config.Pipeline.BatchSize) {
		s.serve(ctx, exchanges)
	}
}

// serve answers a batch, and puts the packets that must wait in the waiting room.
func (s *shard) serve(ctx context.Context, exchanges []*exchange) {
	if len(exchanges) == 0 {
		return
	}
	s.trouble.OK(ctx, s.answer(ctx, exchanges))
	for _, x := range exchanges {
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

// answer commits a batch and then replies. It never waits for the database to come back, because
// clients retransmit. Any other failure halves the batch, so that one packet cannot fail the rest.
func (s *server) answer(ctx context.Context, exchanges []*exchange) error {
	err := s.commit(ctx, exchanges)
	if half := len(exchanges) / 2; half > 0 && store.WorthHalving(err) {
		return errors.Join(s.answer(ctx, exchanges[:half]), s.answer(ctx, exchanges[half:]))
	}
	replies := make([]answered, 0, len(exchanges))
	for _, x := range exchanges {
		if err != nil {
			x.outcome = failed
		}
		if packet := reply(s.Config, x.request, x.segment, x.outcome, x.ip); packet != nil {
			replies = append(replies, answered{x.request, x.outcome, packet})
		} else if x.outcome != wait {
			s.finish(x.request, x.outcome)
		}
	}
	s.unsent <- replies
	s.Metrics.BatchSize.WithLabelValues(string(phase)).Observe(float64(len(exchanges)))
	return err
}

// finish counts and logs what became of a packet.
func (s *server) finish(r *request, o outcome) {
	s.count(o)
	if entry := s.Log.Check(zap.DebugLevel, "DHCP"); entry != nil {
		entry.Write(zap.Stringer("mac", r.mac), zap.Stringer("xid", r.header.xid()),
			zap.Stringer("type", r.kind), zap.Stringer("origin", r.origin()), zap.String("outcome", string(o)))
	}
}

func (s *server) count(o outcome) { s.Metrics.DHCPPackets.WithLabelValues(string(o)).Inc() }
