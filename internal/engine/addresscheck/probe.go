package addresscheck

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

const (
	// probeTime includes TCP's first retransmission, after a second. Many routers drop the
	// packet that makes them resolve an address.
	probeTime = 1500 * time.Millisecond
	// controlLead lets the control address use up a firewall's first refusal, as those are rate-limited.
	controlLead = 10 * time.Millisecond
)

// answers is the set of ways in which an address answered.
type answers uint8

const (
	echoed answers = 1 << iota
	accepted
	refused
)

func (a answers) String() string {
	var ways []string
	for i, way := range []string{"answers pings", "accepts connections", "refuses connections"} {
		if a&(1<<i) != 0 {
			ways = append(ways, way)
		}
	}
	return strings.Join(ways, " and ")
}

// probe pings the addresses and connects to their Redfish port, all at once. It sends nothing over
// a connection. An error means that this machine could not ask, so that silence proves nothing.
func probe(ctx context.Context, ips []netip.Addr, control netip.Addr, port uint16) (map[netip.Addr]answers, error) {
	heard := map[netip.Addr]answers{}
	var mu sync.Mutex
	var group errgroup.Group
	hear := func(ip netip.Addr, how answers) {
		mu.Lock()
		defer mu.Unlock()
		heard[ip] |= how
	}
	ask := func(ips []netip.Addr) {
		group.Go(func() error { return connect(ctx, ips, port, hear) })
		for some := range slices.Chunk(ips, pingsPerSocket) {
			group.Go(func() error { return ping(ctx, some, func(ip netip.Addr) { hear(ip, echoed) }) })
		}
	}
	ask([]netip.Addr{control})
	time.Sleep(controlLead)
	ask(ips)
	return heard, errors.Join(group.Wait(), ctx.Err())
}

// hasRoute asks the routing table. Connecting a UDP socket sends no packet.
func hasRoute(to netip.Addr) bool {
	const anyPort = 9
	conn, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(to, anyPort)))
	if err != nil {
		return !errors.Is(err, syscall.ENETUNREACH) && !errors.Is(err, syscall.EHOSTUNREACH)
	}
	_ = conn.Close()
	return true
}

const (
	// pingsPerSocket keeps within the send buffer, which is charged for each ping that waits for ARP.
	pingsPerSocket = 64
	pingTries      = 2
)

// ping reports the addresses that answer an ICMP echo request, which finds devices that filter TCP.
// It needs a group in net.ipv4.ping_group_range, or CAP_NET_RAW. With neither it does nothing.
func ping(ctx context.Context, ips []netip.Addr, answered func(netip.Addr)) error {
	conn, err := icmp.ListenPacket("udp4", "0.0.0.0")
	if err != nil {
		conn, err = icmp.ListenPacket("ip4:icmp", "0.0.0.0")
	}
	if errors.Is(err, os.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for range pingTries {
		if err := sendEchoes(conn, ips); err != nil {
			return err
		}
		if err := readEchoes(conn, ips, answered); err != nil {
			return err
		}
	}
	return nil
}

// echoRequest is a constant message, which always encodes.
var echoRequest, _ = (&icmp.Message{Type: ipv4.ICMPTypeEcho, Body: &icmp.Echo{Data: []byte("muster")}}).Marshal(nil)

// sendEchoes begins a try, and sets the deadline for its replies.
func sendEchoes(conn *icmp.PacketConn, ips []netip.Addr) error {
	if err := conn.SetDeadline(time.Now().Add(probeTime / pingTries)); err != nil {
		return err
	}
	_, unprivileged := conn.LocalAddr().(*net.UDPAddr)
	for _, ip := range ips {
		var to net.Addr = &net.IPAddr{IP: ip.AsSlice()}
		if unprivileged {
			to = &net.UDPAddr{IP: ip.AsSlice()}
		}
		// A local firewall may forbid pings, and TCP then decides alone. A full neighbour table stops TCP too.
		if _, err := conn.WriteTo(echoRequest, to); errors.Is(err, syscall.ENOBUFS) {
			return err
		}
	}
	return nil
}

// readEchoes reads until the deadline. Any echo reply shows that its sender is there, whoever asked for it.
func readEchoes(conn *icmp.PacketConn, ips []netip.Addr, answered func(netip.Addr)) error {
	buf := make([]byte, 256)
	for {
		n, from, err := conn.ReadFrom(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
		if err != nil {
			return err
		}
		host, _, _ := strings.Cut(from.String(), ":") // an unprivileged socket adds a port
		ip, _ := netip.ParseAddr(host)
		if n > 0 && ipv4.ICMPType(buf[0]) == ipv4.ICMPTypeEchoReply && slices.Contains(ips, ip) {
			answered(ip)
		}
	}
}

const (
	mostSockets = 8192
	// largestRound is how many addresses are probed together, and become ready together.
	largestRound = 256
	// resolveTime is how long the kernel keeps trying ARP for an address, during which its entry cannot be evicted.
	resolveTime = 3200 * time.Millisecond
	// stockNeighbourLimit is Linux's default for net.ipv4.neigh.default.gc_thresh3.
	stockNeighbourLimit = 1024
)

// budget keeps probes to a share of the process's open files, and a quarter of the kernel's neighbour
// table. Were that table to overflow, the machine could reach no new neighbour, not even its database.
type budget struct {
	round               int
	sockets, neighbours *semaphore.Weighted
}

// processBudgets are shared by all checkers, because they share the open files and the neighbour table.
// They go by whether the replica only serves DHCP: otherwise most of its files are for the BMCs.
var processBudgets = sync.OnceValue(func() map[bool]*budget {
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // if this fails, the usual limit is assumed
	neighbours := neighbourLimit() / 4
	return map[bool]*budget{
		false: newBudget(int(min(files.Cur/8, mostSockets)), neighbours),
		true:  newBudget(int(min(files.Cur/2, mostSockets)), neighbours),
	}
})

func newBudget(sockets, neighbours int) *budget {
	sockets, neighbours = max(sockets, 1), max(neighbours, 1)
	return &budget{
		round:   min(largestRound, sockets, neighbours),
		sockets: semaphore.NewWeighted(int64(sockets)), neighbours: semaphore.NewWeighted(int64(neighbours)),
	}
}

// acquire waits until n addresses, at most a round, may be probed. Only a directly attached segment
// needs neighbour entries. They go back to the budget once the kernel has given up on them.
func (b *budget) acquire(ctx context.Context, n int, attached bool) (release func(), _ error) {
	var entries int64
	if attached {
		entries = int64(n)
		if err := b.neighbours.Acquire(ctx, entries); err != nil {
			return nil, err
		}
	}
	if err := b.sockets.Acquire(ctx, int64(n)); err != nil {
		b.neighbours.Release(entries)
		return nil, err
	}
	time.AfterFunc(resolveTime, func() { b.neighbours.Release(entries) })
	return func() { b.sockets.Release(int64(n)) }, nil
}

// isAttached reports whether this machine has an interface on the segment. In doubt it says yes.
func isAttached(segment netip.Prefix) bool {
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool {
		link, err := netip.ParsePrefix(a.String())
		return err == nil && link.Overlaps(segment)
	})
}
