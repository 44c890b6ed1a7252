// Package loopback opens sockets that stand for many addresses of 127.0.0.0/8, and that no other machine can reach.
package loopback

import (
	"context"
	"net"
	"net/netip"
)

// Scope is the set of addresses that a socket stands for.
type Scope int

const (
	// All is the whole of 127.0.0.0/8. Only Linux has it.
	All Scope = iota
	// One is 127.0.0.1 alone.
	One
)

// Localhost is the one loopback address that every system has.
func Localhost() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

func (s Scope) config(port uint16) (*net.ListenConfig, string) {
	// Keep-alive probes find nothing on loopback, and cost four system calls a connection.
	lc, addr := &net.ListenConfig{KeepAlive: -1}, Localhost()
	if s == All {
		lc.Control, addr = bindToLoopback, netip.IPv4Unspecified()
	}
	return lc, netip.AddrPortFrom(addr, port).String()
}

// ListenTCP listens on the port, or on a free one for 0.
func ListenTCP(s Scope, port uint16) (*net.TCPListener, error) {
	lc, addr := s.config(port)
	l, err := lc.Listen(context.Background(), "tcp4", addr)
	if err != nil {
		return nil, err
	}
	return l.(*net.TCPListener), nil
}

// ListenUDP binds the port, or a free one for 0.
func ListenUDP(s Scope, port uint16) (*net.UDPConn, error) {
	lc, addr := s.config(port)
	c, err := lc.ListenPacket(context.Background(), "udp4", addr)
	if err != nil {
		return nil, err
	}
	return c.(*net.UDPConn), nil
}
