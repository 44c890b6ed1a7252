package peer

import (
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const otherUser = 54321

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns both ends of a connection whose client socket belongs to otherUser.
// With mapped, the client is an IPv6 socket that reaches an IPv4 listener.
func connect(t *testing.T, address string, mapped bool) (client, server *net.TCPConn) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Skipf("this machine lacks the address: %v", err)
	}
	defer listener.Close()
	at := addressOf(listener.Addr())
	family, target := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: int(at.Port()), Addr: at.Addr().As16()})
	if at.Addr().Is4() && !mapped {
		family, target = unix.AF_INET, &unix.SockaddrInet4{Port: int(at.Port()), Addr: at.Addr().As4()}
	}

	// A socket belongs to the file-system uid of the thread that makes it.
	runtime.LockOSThread()
	must(t, unix.Setfsuid(otherUser))
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(t, unix.Setfsuid(0))
	runtime.UnlockOSThread()
	must(t, err)
	file := os.NewFile(uintptr(fd), "client")
	defer file.Close()
	must(t, unix.Connect(fd, target))

	dialled, err := net.FileConn(file)
	must(t, err)
	accepted, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { _, _ = dialled.Close(), accepted.Close() })
	return dialled.(*net.TCPConn), accepted.(*net.TCPConn)
}

func TestOwnerIsTheClientsUser(t *testing.T) {
	for name, c := range map[string]struct {
		address string
		mapped  bool
	}{
		"IPv4": {"127.0.0.1:0", false}, "another loopback address": {"127.0.0.7:0", false},
		"IPv6": {"[::1]:0", false}, "IPv4 from an IPv6 socket": {"127.0.0.1:0", true},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := connect(t, c.address, c.mapped)
			if uid, err := Owner(t.Context(), server); uid != otherUser || err != nil {
				t.Errorf("got %d (%v)", uid, err)
			}
			must(t, client.CloseWrite())
			if uid, err := Owner(t.Context(), server); uid != otherUser || err != nil {
				t.Errorf("after the client has finished sending, got %d (%v)", uid, err)
			}
		})
	}
}

func TestAClientThatHasGoneHasNoOwner(t *testing.T) {
	reset := func(t *testing.T, client *net.TCPConn) {
		must(t, client.SetLinger(0))
		must(t, client.Close())
	}
	for name, leave := range map[string]func(t *testing.T, client, server *net.TCPConn){
		"closed": func(t *testing.T, client, _ *net.TCPConn) { must(t, client.Close()) },
		"in TIME_WAIT": func(t *testing.T, client, server *net.TCPConn) {
			must(t, client.Close())
			must(t, server.CloseWrite())
		},
		"reset": func(t *testing.T, client, _ *net.TCPConn) { reset(t, client) },
		"reset, and root listens on its port": func(t *testing.T, client, _ *net.TCPConn) {
			reset(t, client)
			listener, err := net.Listen("tcp", client.LocalAddr().String())
			must(t, err)
			t.Cleanup(func() { _ = listener.Close() })
		},
		"reset, and root connects from its port": func(t *testing.T, client, server *net.TCPConn) {
			reset(t, client)
			listener, err := net.Listen("tcp", server.LocalAddr().String())
			must(t, err)
			t.Cleanup(func() { _ = listener.Close() })
			successor, err := (&net.Dialer{LocalAddr: client.LocalAddr()}).Dial("tcp", server.LocalAddr().String())
			must(t, err)
			t.Cleanup(func() { _ = successor.Close() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := connect(t, "127.0.0.1:0", false)
			leave(t, client, server)
			_, _ = io.Copy(io.Discard, server) // It returns once the client's leaving has arrived.
			if uid, err := Owner(t.Context(), server); err == nil {
				t.Errorf("got %d, want an error", uid)
			}
		})
	}
}

func TestLsofFindsTheUserOfTheClientsProcess(t *testing.T) {
	program, err := exec.LookPath("lsof")
	if err != nil {
		t.Skip(err)
	}
	client, server := connect(t, "127.0.0.1:0", false)
	from, to := addressOf(server.RemoteAddr()), addressOf(server.LocalAddr())
	file, err := client.File()
	must(t, err)
	holder := exec.CommandContext(t.Context(), "sleep", "600")
	holder.Stdin = file
	holder.SysProcAttr = &unix.SysProcAttr{Credential: &syscall.Credential{Uid: otherUser, Gid: otherUser}}
	must(t, holder.Start())
	must(t, file.Close())
	must(t, client.Close())
	if uid, err := askLsof(t.Context(), program, from, to); uid != otherUser || err != nil {
		t.Errorf("got %d (%v)", uid, err)
	}

	must(t, holder.Process.Kill())
	_ = holder.Wait() // It was killed.
	if uid, err := askLsof(t.Context(), program, from, to); err == nil {
		t.Errorf("got %d for a client that has gone", uid)
	}
}

func FuzzDiagReply(f *testing.F) {
	f.Add([]byte{36, 0, 0, 0, unix.NLMSG_ERROR, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 254, 255, 255, 255})
	f.Fuzz(func(t *testing.T, packet []byte) {
		const whole = unix.SizeofNlMsghdr + 72
		if reply, err := decodeDiagReply(packet); err == nil && len(packet) < whole {
			t.Errorf("got %+v from %d bytes", reply, len(packet))
		}
	})
}
