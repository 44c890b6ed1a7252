package harness

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/test/harness/testenv"
)

// Netns is a network namespace with no way out. It has no name: a process holds it, and
// that process ends when its input closes, so even a killed test leaves nothing behind.
type Netns struct {
	// PID is the id of the process that holds the namespace.
	PID string
}

// NewNetns makes a namespace. Without the programs or the right to do so, the test is [testenv.Unavailable].
func NewNetns(t testing.TB) Netns {
	t.Helper()
	testenv.Program(t, "ip")
	testenv.Program(t, "nsenter")
	holder := exec.Command("cat")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	input, err := holder.StdinPipe()
	Must(t, err)
	if err := holder.Start(); err != nil {
		testenv.Unavailable(t, err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = holder.Wait()
	})
	ns := Netns{strconv.Itoa(holder.Process.Pid)}
	ns.Run(t, "ip", "link", "set", "lo", "up")
	return ns
}

func (ns Netns) path() string { return "/proc/" + ns.PID + "/ns/net" }

// Command prepares a program to run in the namespace, with none of the developer's MUSTER_* variables.
func (ns Netns) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--net=" + ns.path()}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	return cmd
}

// Run runs a program that must succeed, and returns its output.
func (ns Netns) Run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := ns.Command(t.Context(), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// Start runs a daemon until stop is called or the test ends.
func (ns Netns) Start(t testing.TB, args ...string) (stop func()) {
	t.Helper()
	daemon := Start(t, ns.Command(context.WithoutCancel(t.Context()), args...))
	return func() { daemon.Stop(syscall.SIGTERM) }
}

// Cable joins two namespaces by a link that has the same name in both. An empty address is left to DHCP.
func (ns Netns) Cable(t testing.TB, name, address string, peer Netns, peerAddress string) {
	t.Helper()
	ns.Run(t, "ip", "link", "add", "name", name, "type", "veth", "peer", "name", name, "netns", peer.PID)
	for end, address := range map[Netns]string{ns: address, peer: peerAddress} {
		if address != "" {
			end.Run(t, "ip", "address", "add", address, "dev", name)
		}
		end.Run(t, "ip", "link", "set", name, "up")
	}
}

// Within calls open in the namespace. The sockets that it opens stay there.
func (ns Netns) Within(t testing.TB, open func()) {
	t.Helper()
	enter := func(file *os.File) { Must(t, unix.Setns(int(file.Fd()), unix.CLONE_NEWNET)) }
	there, err := os.Open(ns.path())
	Must(t, err)
	defer there.Close()
	// The thread must come back and live on: its end would signal the servers that it has started.
	runtime.LockOSThread()
	home, err := os.Open("/proc/thread-self/ns/net")
	Must(t, err)
	defer home.Close()
	enter(there)
	open()
	enter(home)
	runtime.UnlockOSThread()
}
