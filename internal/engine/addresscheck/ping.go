package addresscheck

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/net/icmp"
	"golang.org/x/net/ipv4"
)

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
		if err := conn.SetDeadline(time.Now().Add(probeTime / pingTries)); err != nil {
			return err
		}
		if err := sendEchoes(conn, ips); err != nil {
			return err
		}
		if err := readEchoes(conn, ips, answered); err != nil {
			return err
		}
	}
	return nil
}

func sendEchoes(conn *icmp.PacketConn, ips []netip.Addr) error {
	request, err := (&icmp.Message{Type: ipv4.ICMPTypeEcho, Body: &icmp.Echo{Data: []byte("muster")}}).Marshal(nil)
	if err != nil {
		return err
	}
	_, unprivileged := conn.LocalAddr().(*net.UDPAddr)
	for _, ip := range ips {
		var to net.Addr = &net.IPAddr{IP: ip.AsSlice()}
		if unprivileged {
			to = &net.UDPAddr{IP: ip.AsSlice()}
		}
		// A local firewall may forbid pings, and TCP then decides alone. A full neighbour table stops TCP too.
		if _, err := conn.WriteTo(request, to); errors.Is(err, syscall.ENOBUFS) {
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
		if ip := senderOf(from); n > 0 && ipv4.ICMPType(buf[0]) == ipv4.ICMPTypeEchoReply && slices.Contains(ips, ip) {
			answered(ip)
		}
	}
}

func senderOf(from net.Addr) netip.Addr {
	var ip netip.Addr
	switch a := from.(type) {
	case *net.UDPAddr:
		ip, _ = netip.AddrFromSlice(a.IP)
	case *net.IPAddr:
		ip, _ = netip.AddrFromSlice(a.IP)
	}
	return ip.Unmap()
}
