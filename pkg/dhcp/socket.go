package dhcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/ipv4"
	"golang.org/x/time/rate"
)

const (
	maxPacket    = 4096
	arrivalFlags = ipv4.FlagInterface | ipv4.FlagDst
	// readBuffer holds the packets of a burst while the reader waits for a processor.
	readBuffer = 8 << 20
	// packetsPerRead is how many packets one system call can return.
	packetsPerRead = 64

	// The replies to one relay are paced, because its socket holds some 160 packets by default.
	repliesPerSecond = 24_000
	longestBurst     = 64
	repliesPerWrite  = 32
	// unsentBatches is how far the shards can get ahead of that pace.
	unsentBatches = 4
)

// sizeBuffer asks for the socket's buffer, and says in the log and the status if the kernel grants less.
func (s *server) sizeBuffer(conn *net.UDPConn) {
	granted, err := growReadBuffer(conn, readBuffer)
	if err != nil {
		s.Log.Warn("cannot size the DHCP socket's buffer", zap.Error(err))
	} else if granted < readBuffer {
		note := fmt.Sprintf("the kernel capped the DHCP socket's buffer at %d KiB, so a burst may lose packets: "+
			"run `sysctl -w %s=%d` on this machine and restart Muster", granted>>10, bufferSysctl, readBuffer)
		s.Log.Warn(note)
		s.Notes.Set("dhcp buffer", note)
	}
}

// read hands each valid packet to deal, until ctx ends.
func (s *server) read(ctx context.Context, deal func(*request)) error {
	messages := make([]ipv4.Message, packetsPerRead)
	for i := range messages {
		messages[i] = ipv4.Message{Buffers: [][]byte{make([]byte, maxPacket)}, OOB: ipv4.NewControlMessage(arrivalFlags)}
	}
	for {
		n, err := s.conn.ReadBatch(messages, 0)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // the read was cut short in order to stop
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("read DHCP: %w", err)
		case err != nil:
			s.count(failed)
			continue
		}
		now := time.Now()
		for i := range messages[:n] {
			r, err := s.accept(&messages[i], now)
			if err != nil {
				s.count(malformed)
				s.Log.Debug("malformed DHCP packet", zap.Stringer("from", messages[i].Addr), zap.Error(err))
				continue
			}
			deal(r)
		}
	}
}

// accept parses a packet, and notes how it arrived.
func (s *server) accept(m *ipv4.Message, now time.Time) (*request, error) {
	r, err := parse(m.Buffers[0][:m.N])
	if err != nil {
		return nil, err
	}
	r.arrived = now
	if from, ok := m.Addr.(*net.UDPAddr); ok {
		r.from = netip.AddrPortFrom(from.AddrPort().Addr().Unmap(), from.AddrPort().Port())
	}
	// A relayed packet is placed by its relay alone, but must not be given the address of the link that it came over.
	if r.relay.IsValid() && len(s.links) == 0 {
		return r, nil
	}
	var control ipv4.ControlMessage
	if err := control.Parse(m.OOB[:m.NN]); err == nil {
		r.local, r.broadcast = s.links[control.IfIndex], addr(control.Dst) == broadcast
	}
	return r, nil
}

// answered is a packet whose transaction is over, and its reply.
type answered struct {
	*request

	outcome outcome
	reply   []byte
}

// write sends the replies of each batch, until s.unsent is closed. The shards meanwhile store their next batches.
func (s *server) write() {
	pace := rate.NewLimiter(repliesPerSecond, longestBurst)
	messages := make([]ipv4.Message, repliesPerWrite)
	for i := range messages {
		messages[i].Buffers = make([][]byte, 1)
	}
	for batch := range s.unsent {
		for replies := range slices.Chunk(batch, repliesPerWrite) {
			for i, a := range replies {
				s.address(&messages[i], a)
			}
			time.Sleep(pace.ReserveN(time.Now(), mostForOneRelay(replies)).Delay())
			s.send(replies, messages[:len(replies)])
		}
	}
}

// mostForOneRelay counts the replies that go to the busiest relay. Those that need none count as one relay's.
func mostForOneRelay(replies []answered) (most int) {
	counts := make(map[netip.Addr]int, repliesPerWrite)
	for _, a := range replies {
		counts[a.relay]++
		most = max(most, counts[a.relay])
	}
	return most
}

func (s *server) address(m *ipv4.Message, a answered) {
	to := destination(s.Config, a.request, a.outcome)
	m.Buffers[0], m.Addr, m.OOB = a.reply, net.UDPAddrFromAddrPort(to), nil
	if to.Addr() == broadcast {
		m.OOB = (&ipv4.ControlMessage{IfIndex: a.local.index, Src: a.local.addr.AsSlice()}).Marshal()
	}
}

// send goes on past a reply that cannot be sent. The system reports an error only for the first of those it is given.
func (s *server) send(replies []answered, messages []ipv4.Message) {
	for len(replies) > 0 {
		n, err := s.conn.WriteBatch(messages, 0)
		if err != nil {
			s.Log.Debug("cannot send a DHCP reply", zap.Stringer("to", messages[0].Addr), zap.Error(err))
			n, replies[0].outcome = 1, failed
		}
		for _, a := range replies[:n] {
			s.finish(a.request, a.outcome)
		}
		replies, messages = replies[n:], messages[n:]
	}
}
