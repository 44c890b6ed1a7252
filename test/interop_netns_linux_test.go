package test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/test/harness/testenv"
)

// netns is a network namespace with no way out. It has no name: a process holds it, and
// that ends when its input closes, so even a killed test leaves nothing behind.
type netns struct{ pid string }

func newNetns(t *testing.T) netns {
	t.Helper()
	holder := exec.Command("cat")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	input, err := holder.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := holder.Start(); err != nil {
		testenv.Unavailable(t, err)
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = holder.Wait()
	})
	ns := netns{strconv.Itoa(holder.Process.Pid)}
	ns.run(t, "ip", "link", "set", "lo", "up")
	return ns
}

func (ns netns) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--net=/proc/" + ns.pid + "/ns/net"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // no MUSTER_ setting of the developer's
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, time.Minute
	return cmd
}

func (ns netns) run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := ns.command(t.Context(), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// start runs a daemon until stop is called or the test ends. A failed test shows its output.
func (ns netns) start(t *testing.T, args ...string) (stop func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cmd := ns.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		cancel()
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait() // it reports the signal
	})
	t.Cleanup(func() {
		if stop(); t.Failed() {
			out, _ := os.ReadFile(log.Name())
			t.Logf("%s:\n%s", args[0], out)
		}
	})
	return stop
}

// cable joins two namespaces by a link of one name in both. An empty address is left to DHCP.
func (ns netns) cable(t *testing.T, name, address string, peer netns, peerAddress string) {
	t.Helper()
	ns.run(t, "ip", "link", "add", "name", name, "type", "veth", "peer", "name", name, "netns", peer.pid)
	for end, address := range map[netns]string{ns: address, peer: peerAddress} {
		if address != "" {
			end.run(t, "ip", "address", "add", address, "dev", name)
		}
		end.run(t, "ip", "link", "set", name, "up")
	}
}

func interopAwait(t *testing.T, what string, check func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !check(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func interopFile(t *testing.T, dir, name, format string, args ...any) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}
