package dhcp

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"net"
	"net/netip"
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

const (
	maxPacket    = 4096
	arrivalFlags = ipv4.FlagInterface | ipv4.FlagDst
	// readBuffer holds the packets of a burst while the reader waits for a processor.
	readBuffer = 8 << 20
	// retryEvery is how often a shard with waiting packets sees whether they can be served.
	retryEvery = 25 * time.Millisecond
	// Replies leave in bursts, because they all go to a few relays, whose sockets hold some 160 packets by default.
	burst    = 32
	burstGap = 200 * time.Microsecond
)

type server struct {
	*worker.Env

	conn    *net.UDPConn
	checker addresscheck.Checker
	// links has dhcp.interfaces, by index.
	links map[int]localLink
}

// Run serves on conn until ctx ends. Only Muster itself can call it, because Env is an internal type.
func Run(ctx context.Context, env *worker.Env, conn *net.UDPConn) error {
	s := &server{Env: env, conn: conn, links: map[int]localLink{}}
	for _, name := range env.Config.DHCP.Interfaces {
		link, err := findLink(env.Config, name)
		if err != nil {
			return fmt.Errorf("dhcp.interfaces: %s: %w", name, err)
		}
		s.links[link.index] = link
	}
	if err := ipv4.NewPacketConn(conn).SetControlMessage(arrivalFlags, true); err != nil {
		return fmt.Errorf("dhcp.listen: %w", err)
	}
	for _, o := range finalOutcomes {
		s.Metrics.DHCPPackets.WithLabelValues(string(o)) // Prometheus's rate() misses a counter's first value
	}
	s.sizeBuffer()
	checker, stopChecks := addresscheck.Start(ctx, env, slices.Collect(maps.Keys(env.Config.Networks)))
	defer stopChecks()
	s.checker = checker
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	shards := make([]*shard, env.Config.DHCP.Shards)
	for i := range shards {
		trouble := pace.NewTrouble(s.Log, "store leases")
		shards[i] = &shard{s, make(chan *request, queueLength), newWaitingRoom(), trouble}
		wg.Go(func() { shards[i].run(ctx) })
	}
	wg.Go(func() { pace.Every(ctx, time.Second, env.Log, "reclaim addresses", s.reclaim) })
	context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	return s.read(ctx, shards)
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

// sizeBuffer asks for the socket's buffer, and says in the log and the status if the kernel grants less.
func (s *server) sizeBuffer() {
	granted, err := growReadBuffer(s.conn, readBuffer)
	if err != nil {
		s.Log.Warn("cannot size the DHCP socket's buffer", zap.Error(err))
	} else if granted < readBuffer {
		note := fmt.Sprintf("the kernel capped the DHCP socket's buffer at %d KiB, so a burst may lose packets: "+
			"run `sysctl -w %s=%d` on this machine and restart Muster", granted>>10, bufferSysctl, readBuffer)
		s.Log.Warn(note)
		s.Notes.Set("dhcp buffer", note)
	}
}

// read deals packets to the shards. A MAC always goes to the same shard.
func (s *server) read(ctx context.Context, shards []*shard) error {
	seed, heard := maphash.MakeSeed(), newHeard(heardSets, time.Now())
	buf, oob := make([]byte, maxPacket), ipv4.NewControlMessage(arrivalFlags)
	for {
		n, oobn, _, from, err := s.conn.ReadMsgUDPAddrPort(buf, oob)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // the read was cut short in order to stop
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("read DHCP: %w", err)
		case err != nil:
			s.count(failed)
			continue
		}
		r, err := parse(buf[:n])
		if err != nil {
			s.count(malformed)
			s.Log.Debug("malformed DHCP packet", zap.Stringer("from", from), zap.Error(err))
			continue
		}
		r.from, r.arrived = netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), time.Now()
		var control ipv4.ControlMessage
		if err := control.Parse(oob[:oobn]); err == nil {
			r.local, r.broadcast = s.links[control.IfIndex], addr(control.Dst) == broadcast
		}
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
	for i, x := range exchanges {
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
	s.Metrics.BatchSize.WithLabelValues(string(phase)).Observe(float64(len(exchanges)))
	return err
}

func (s *server) send(x *exchange) {
	if packet := reply(s.Config, x.request, x.segment, x.outcome, x.ip); packet != nil {
		to := destination(s.Config, x.request, x.outcome)
		var oob []byte
		if to.Addr() == broadcast {
			oob = (&ipv4.ControlMessage{IfIndex: x.local.index, Src: x.local.addr.AsSlice()}).Marshal()
		}
		if _, _, err := s.conn.WriteMsgUDPAddrPort(packet.ToBytes(), oob, to); err != nil {
			s.Log.Debug("cannot send a DHCP reply", zap.Stringer("to", to), zap.Error(err))
			x.outcome = failed
		}
	}
	s.finish(x.request, x.outcome)
}

// finish counts and logs what became of a packet.
func (s *server) finish(r *request, o outcome) {
	s.count(o)
	if entry := s.Log.Check(zap.DebugLevel, "DHCP"); entry != nil {
		entry.Write(zap.Stringer("mac", r.mac), zap.Stringer("xid", r.packet.TransactionID),
			zap.Stringer("type", r.kind), zap.Stringer("origin", r.origin()), zap.String("outcome", string(o)))
	}
}

func (s *server) count(o outcome) { s.Metrics.DHCPPackets.WithLabelValues(string(o)).Inc() }
