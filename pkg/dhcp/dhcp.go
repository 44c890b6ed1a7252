// Package dhcp is the first stage: a DHCPv4 server whose leases live in PostgreSQL.
//
// One goroutine reads the socket and deals packets to shards by MAC. Each shard commits
// whatever it has queued in one transaction, and replies only after the commit.
package dhcp

import (
	"bytes"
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

	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/util/pace"
)

const (
	maxPacket = 4096

	arrivalFlags = ipv4.FlagInterface | ipv4.FlagDst
)

type server struct {
	*worker.Env

	conn    *net.UDPConn
	links   map[int]localLink
	checker *addresscheck.Checker
}

// Run serves on conn until ctx ends. It is the service's entry point; the Env cannot be
// built outside this module.
func Run(ctx context.Context, env *worker.Env, conn *net.UDPConn) error {
	s := &server{Env: env, conn: conn, checker: addresscheck.New(env, slices.Collect(maps.Keys(env.Config.Networks)))}
	var err error
	if s.links, err = findLinks(env.Config); err != nil {
		return err
	}
	if err := ipv4.NewPacketConn(conn).SetControlMessage(arrivalFlags, true); err != nil {
		return fmt.Errorf("dhcp.listen: %w", err)
	}
	for _, o := range finalOutcomes() {
		s.Metrics.DHCPPackets.WithLabelValues(string(o)) // so that rate() sees the first one
	}
	s.sizeBuffer()
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	shards := make([]chan *request, env.Config.DHCP.Shards)
	for i := range shards {
		shards[i] = make(chan *request, queueLength)
		wg.Go(func() { s.serveShard(ctx, shards[i]) })
	}
	wg.Go(func() { pace.Every(ctx, reclaimInterval, env.Log, "reclaim addresses", s.reclaim) })
	wg.Go(func() { s.checker.Run(ctx) })
	context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	return s.read(ctx, shards)
}

func (s *server) read(ctx context.Context, shards []chan *request) error {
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
		r, err := parse(bytes.Clone(buf[:n]))
		if err != nil {
			s.count(malformed)
			s.Log.Debug("malformed DHCP packet", zap.Stringer("from", from), zap.Error(err))
			continue
		}
		r.from, r.arrived = netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), time.Now()
		if control := new(ipv4.ControlMessage); control.Parse(oob[:oobn]) == nil {
			r.local, r.broadcast = s.links[control.IfIndex], addr(control.Dst) == broadcast
		}
		r.familiarity = heard.note(r.mac, r.arrived)
		// This goroutine is the only sender, so a queue with room cannot block it.
		if shard := shards[maphash.Comparable(seed, r.mac)%uint64(len(shards))]; len(shard) < room(r.kind, r.familiarity) {
			shard <- r
		} else {
			s.finish(r, overload)
		}
	}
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

func (s *server) finish(r *request, o outcome) {
	s.count(o)
	if entry := s.Log.Check(zap.DebugLevel, "DHCP"); entry != nil {
		entry.Write(zap.Stringer("mac", r.mac), zap.Stringer("xid", r.packet.TransactionID), zap.Stringer("type", r.kind),
			zap.Stringer("origin", r.origin()), zap.String("outcome", string(o)))
	}
}

func (s *server) count(o outcome) { s.Metrics.DHCPPackets.WithLabelValues(string(o)).Inc() }
