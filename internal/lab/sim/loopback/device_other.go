//go:build !linux

package loopback

import (
	"errors"
	"net/netip"
	"syscall"
)

func bindToLoopback(_, _ string, _ syscall.RawConn) error {
	return errors.New("only Linux answers on all of 127.0.0.0/8: use proxy mode")
}

// From returns no control message: here every datagram comes from 127.0.0.1.
func From(netip.Addr) []byte { return nil }
