package harness

import (
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Silence loses the link's connections as a firewall that forgets them does: nothing more
// arrives, not even an acknowledgement, and neither end is told. New connections work.
func (l *Link) Silence(t testing.TB) {
	dropAll := &unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	l.Each(func(near *net.TCPConn, far net.Conn) {
		delete(l.conns, near)
		t.Cleanup(func() { _, _ = near.Close(), far.Close() })
		raw, err := near.SyscallConn()
		Must(t, err)
		_ = far.SetReadDeadline(time.Now()) // This ends the copy towards the client.
		_ = raw.Control(func(fd uintptr) {
			err = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, dropAll)
		})
		Must(t, err)
	})
}
