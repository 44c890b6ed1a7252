package addresscheck

import "golang.org/x/sys/unix"

// newSocket returns a TCP socket that does not block, and that no child process inherits.
func newSocket() (int, error) {
	return unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
}
