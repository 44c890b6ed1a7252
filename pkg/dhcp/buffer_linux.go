package dhcp

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

const bufferSysctl = "net.core.rmem_max"

// growReadBuffer returns the size that the kernel granted, which it caps without an error.
func growReadBuffer(conn *net.UDPConn, size int) (granted int, err error) {
	if err := conn.SetReadBuffer(size); err != nil {
		return 0, err
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var readErr error
	err = raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, size) // only with CAP_NET_ADMIN
		granted, readErr = unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF)
	})
	// Linux doubles the size, to allow for its own bookkeeping.
	return granted / 2, errors.Join(err, readErr)
}
