// Package peer finds out which local user is at the other end of a loopback TCP connection.
package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
)

type UID uint32

var errNoSocket = errors.New("no process on this machine holds the other end of the connection")

// Owner returns the user whose socket is the other end of conn. It returns an error whenever it cannot be sure.
func Owner(ctx context.Context, conn net.Conn) (UID, error) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return 0, errors.New("the connection is not over TCP")
	}
	uid, err := socketOwner(ctx, addressOf(tcp.RemoteAddr()), addressOf(tcp.LocalAddr()))
	if err != nil {
		return 0, err
	}
	// Once a connection is reset, another user's connection can take its addresses and ports.
	// If this connection still stands after the lookup, the socket that was found is its own peer.
	if err := checkConnected(tcp); err != nil {
		return 0, fmt.Errorf("the connection has ended: %w", err)
	}
	return uid, nil
}

func addressOf(address net.Addr) netip.AddrPort { return unmap(address.(*net.TCPAddr).AddrPort()) }

// unmap turns ::ffff:127.0.0.1 into 127.0.0.1. Either end may be an IPv6 socket that carries IPv4.
func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

func checkConnected(conn *net.TCPConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peerErr error
	err = raw.Control(func(fd uintptr) { _, peerErr = syscall.Getpeername(int(fd)) })
	return errors.Join(err, peerErr)
}
