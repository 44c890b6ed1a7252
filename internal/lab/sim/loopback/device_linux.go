package loopback

import (
	"fmt"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// bindToLoopback needs no privilege since Linux 5.7.
func bindToLoopback(_, _ string, c syscall.RawConn) error {
	var bindErr error
	if err := c.Control(func(fd uintptr) { bindErr = unix.BindToDevice(int(fd), "lo") }); err != nil {
		return err
	}
	if bindErr != nil {
		return fmt.Errorf("bind to device lo (proxy mode does without): %w", bindErr)
	}
	return nil
}

// From returns the control message that sends a datagram from the given address.
func From(addr netip.Addr) []byte {
	return unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: addr.As4()})
}
