package addresscheck

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// connect tries a port at each address, and reports those that answer. It needs no privilege, and finds both a
// device that serves the port and one that does not. The sockets are polled together, because a net.Dialer
// and a goroutine for each of them cost as much again as the kernel's work.
func connect(ctx context.Context, ips []netip.Addr, port uint16, hear func(netip.Addr, answers)) error {
	a := &attempts{ips: ips, hear: hear}
	defer a.close()
	for i := range ips {
		if err := a.begin(i, port); err != nil {
			return err
		}
	}
	// longestPoll is how soon it notices that ctx has ended.
	const longestPoll = 250 * time.Millisecond
	for deadline := time.Now().Add(probeTime); ctx.Err() == nil; {
		left := max(time.Until(deadline), 0)
		err := a.poll(min(left, longestPoll))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || left == 0 {
			return err
		}
	}
	return ctx.Err()
}

// attempts are connections that are being made. sockets[i] is that to ips[i].
type attempts struct {
	ips     []netip.Addr
	sockets []unix.PollFd
	hear    func(netip.Addr, answers)
}

// closed takes the place of a socket, and poll passes over it.
const closed = -1

func (a *attempts) begin(i int, port uint16) error {
	fd, err := newSocket()
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	a.sockets = append(a.sockets, unix.PollFd{Fd: int32(fd), Events: unix.POLLOUT})
	err = unix.Connect(fd, &unix.SockaddrInet4{Addr: a.ips[i].As4(), Port: int(port)})
	if errors.Is(err, unix.EINPROGRESS) || errors.Is(err, unix.EINTR) {
		return nil
	}
	return a.conclude(i, err)
}

// poll waits until some attempts have a result, and concludes those.
func (a *attempts) poll(wait time.Duration) error {
	milliseconds := (wait + time.Millisecond - 1).Milliseconds()
	if _, err := unix.Poll(a.sockets, int(milliseconds)); err != nil {
		return os.NewSyscallError("poll", err)
	}
	for i, socket := range a.sockets {
		if socket.Fd == closed || socket.Revents == 0 {
			continue
		}
		code, result := unix.GetsockoptInt(int(socket.Fd), unix.SOL_SOCKET, unix.SO_ERROR)
		if code != 0 {
			result = syscall.Errno(code)
		}
		if err := a.conclude(i, result); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempts) conclude(i int, result error) error {
	_ = unix.Close(int(a.sockets[i].Fd))
	a.sockets[i].Fd = closed
	how, err := meaningOf(os.NewSyscallError("connect", result))
	a.hear(a.ips[i], how)
	return err
}

func (a *attempts) close() {
	for _, socket := range a.sockets {
		if socket.Fd != closed {
			_ = unix.Close(int(socket.Fd))
		}
	}
}

// meaningOf tells the causes of a connection's result apart: a device, no device, and trouble on this machine.
func meaningOf(err error) (answers, error) {
	isAny := func(causes ...error) bool {
		return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	}
	switch {
	case err == nil:
		return accepted, nil
	case isAny(syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.ENOPROTOOPT):
		return refused, nil
	case isAny(syscall.ETIMEDOUT):
		return 0, nil
	case isAny(syscall.EHOSTUNREACH, syscall.EHOSTDOWN, syscall.ENETUNREACH):
		return 0, nil // a router says so of an address that it could not resolve
	}
	return 0, err
}
