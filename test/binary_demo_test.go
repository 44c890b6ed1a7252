package test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/demo"
)

// demoShell is a shell whose folder is also its TMPDIR, and belongs to the user if one is given.
func demoShell(t *testing.T, user *syscall.Credential) *shell {
	sh := newShell(t)
	if sh.user = user; user != nil {
		dir, err := os.MkdirTemp("/tmp", "muster-test-") //nolint:usetesting // t.TempDir is closed to other users.
		sh.must(err)
		t.Cleanup(func() { sh.must(os.RemoveAll(dir)) })
		sh.must(os.Chown(dir, int(user.Uid), int(user.Gid)))
		sh.dir = dir
	}
	sh.set("TMPDIR", sh.dir)
	sh.set("HOME", sh.dir)
	return sh
}

func (sh *shell) wantEmpty() {
	sh.t.Helper()
	if left, err := os.ReadDir(sh.dir); err != nil || len(left) > 0 {
		sh.t.Errorf("left behind: %v (%v)", left, err)
	}
}

func TestBinaryDemo(t *testing.T) {
	t.Parallel()
	t.Run("as this user", func(t *testing.T) {
		sh := demoShell(t, nil)
		if r := printed[demo.Result](sh.run(0, "demo --hosts 10 --dpus 2 --exit -o json")); r.Machines != 30 || len(r.Phases) != 6 {
			t.Errorf("%d machines and %d phases, want 30 and 6", r.Machines, len(r.Phases))
		}
		sh.wantEmpty()
	})
	t.Run("as an ordinary user", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("only root can act as another user")
		}
		sh := demoShell(t, &syscall.Credential{Uid: 65534, Gid: 65534})
		if c := sh.run(0, "demo --hosts 5 --dpus 1 --exit"); !strings.Contains(c.stdout.String(), "10 machines") {
			t.Errorf("want 10 machines: %s", c)
		}
		sh.wantEmpty()
	})
	t.Run("interrupted", func(t *testing.T) {
		sh := demoShell(t, nil)
		c := sh.start("demo --hosts 20 --latency 1m --exit")
		c.awaitLog("dhcp 60")
		pid, socketDir := sh.embeddedPostgres("muster-demo-*")
		c.signal(syscall.SIGINT).exit(1).complains("interrupted")
		sh.wantGone(pid, socketDir)
		sh.wantEmpty()
	})
}
