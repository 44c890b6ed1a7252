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
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"go.uber.org/zap"
	"golang.org/x/net/ipv4"

	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/worker"
)

const (
	// queueLength bounds each shard. Past three quarters it takes no DISCOVER, so that
	// under overload the exchanges already begun still finish.
	queueLength = 2048
	readBuffer  = 8 << 20
	maxPacket   = 4096
)

type server struct {
	*worker.Env

	conn  *net.UDPConn
	links map[int]localLink
}

// Run serves on conn until ctx ends. It is the service's entry point; the Env cannot be
// built outside this module.
func Run(ctx context.Context, env *worker.Env, conn *net.UDPConn) error {
	s := &server{Env: env, conn: conn}
	if err := s.findLinks(); err != nil {
		return err
	}
	if err := conn.SetReadBuffer(readBuffer); err != nil {
		env.Log.Debug("the system limits the DHCP socket's buffer", zap.Error(err))
	}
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
	context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	return s.read(ctx, shards)
}

func (s *server) read(ctx context.Context, shards []chan *request) error {
	seed := maphash.MakeSeed()
	buf, oob := make([]byte, maxPacket), ipv4.NewControlMessage(ipv4.FlagInterface)
	for {
		n, oobn, _, from, err := s.conn.ReadMsgUDPAddrPort(buf, oob)
		switch {
		case ctx.Err() != nil:
			return nil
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
		if control := new(ipv4.ControlMessage); len(s.links) > 0 && control.Parse(oob[:oobn]) == nil {
			r.local = s.links[control.IfIndex]
		}
		// This goroutine is the only sender, so a queue with room cannot block it.
		shard, limit := shards[maphash.Comparable(seed, r.mac)%uint64(len(shards))], queueLength
		if r.kind == dhcpv4.MessageTypeDiscover {
			limit = queueLength * 3 / 4
		}
		if len(shard) < limit {
			shard <- r
		} else {
			s.finish(r, overload)
		}
	}
}

// findLinks looks up, for each of dhcp.interfaces, its address in a configured segment.
func (s *server) findLinks() error {
	s.links = map[int]localLink{}
	for _, name := range s.Config.DHCP.Interfaces {
		iface, err := net.InterfaceByName(name)
		if err != nil {
			return fmt.Errorf("dhcp.interfaces: %s: %w", name, err)
		}
		addrs, err := iface.Addrs()
		if err != nil {
			return fmt.Errorf("dhcp.interfaces: %s: %w", name, err)
		}
		for _, a := range addrs {
			if ipNet, ok := a.(*net.IPNet); ok {
				if _, _, ok := s.Config.NetworkOf(addr(ipNet.IP)); ok {
					s.links[iface.Index] = localLink{iface.Index, addr(ipNet.IP)}
					break
				}
			}
		}
		if _, ok := s.links[iface.Index]; !ok {
			return fmt.Errorf("dhcp.interfaces: %s has no address in any of [networks]", name)
		}
	}
	if len(s.links) == 0 {
		return nil
	}
	return ipv4.NewPacketConn(s.conn).SetControlMessage(ipv4.FlagInterface, true)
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
