package test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// demoShell is a shell whose folder is also its TMPDIR, and belongs to the user if one is given.
func demoShell(t *testing.T, user *syscall.Credential) *harness.Shell {
	sh := harness.NewShell(t)
	sh.User = user
	if user != nil {
		dir, err := os.MkdirTemp("/tmp", "muster-test-") //nolint:usetesting // t.TempDir is closed to other users.
		sh.Must(err)
		t.Cleanup(func() { sh.Must(os.RemoveAll(dir)) })
		sh.Must(os.Chown(dir, int(user.Uid), int(user.Gid)))
		sh.Dir = dir
	}
	sh.Set("TMPDIR", sh.Dir)
	sh.Set("HOME", sh.Dir)
	return sh
}

func wantEmpty(sh *harness.Shell) {
	sh.T.Helper()
	if left, err := os.ReadDir(sh.Dir); err != nil || len(left) > 0 {
		sh.T.Errorf("left behind: %v (%v)", left, err)
	}
}

func TestBinaryDemo(t *testing.T) {
	t.Parallel()
	t.Run("as this user", func(t *testing.T) {
		sh := demoShell(t, nil)
		r := harness.Printed[demo.Result](sh.Run(0, "demo --hosts 10 --dpus 2 --exit -o json"))
		if r.Machines != 30 || len(r.Phases) != 6 {
			t.Errorf("%d machines and %d phases, want 30 and 6", r.Machines, len(r.Phases))
		}
		if r.Verdicts[inventory.VerdictAccepted] != 30 {
			t.Errorf("the verdicts are %v, want 30 accepted", r.Verdicts)
		}
		wantEmpty(sh)
	})
	t.Run("as an ordinary user", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("only root can act as another user")
		}
		sh := demoShell(t, &syscall.Credential{Uid: 65534, Gid: 65534})
		if c := sh.Run(0, "demo --hosts 5 --dpus 1 --exit"); !strings.Contains(c.Stdout.String(), "10 machines") {
			t.Errorf("want 10 machines: %s", c)
		}
		wantEmpty(sh)
	})
	t.Run("factory-fresh, without changes", func(t *testing.T) {
		demoShell(t, nil).Run(1, "demo --hosts 2 --factory-passwords --exit").
			Complains(`6 BMCs demand a new password: set credentials.rotate = "unique"`)
	})
	t.Run("interrupted", func(t *testing.T) {
		sh := demoShell(t, nil)
		c := sh.Start("demo --hosts 20 --latency 1m --exit")
		c.AwaitLog("dhcp 60")
		pid, socketDir := embeddedPostgres(sh, "muster-demo-*")
		c.Signal(syscall.SIGINT).Exit(1).Complains("interrupted")
		wantGone(sh, pid, socketDir)
		wantEmpty(sh)
	})
}

// embeddedPostgres returns the process and the socket's folder of the cluster that the pattern finds.
func embeddedPostgres(sh *harness.Shell, dataDir string) (pid int, socketDir string) {
	sh.T.Helper()
	files, _ := filepath.Glob(filepath.Join(sh.Dir, dataDir, "pgdata", "postmaster.pid")) // the pattern is well formed
	if len(files) != 1 {
		sh.T.Fatalf("%d running clusters in %s, want one", len(files), dataDir)
	}
	content, err := os.ReadFile(files[0])
	sh.Must(err)
	lines := strings.Split(string(content), "\n")
	pid, err = strconv.Atoi(lines[0])
	sh.Must(err)
	return pid, lines[4]
}

func wantGone(sh *harness.Shell, pid int, socketDir string) {
	sh.T.Helper()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		sh.T.Errorf("PostgreSQL, process %d, is still there (%v)", pid, err)
	}
	if _, err := os.Stat(socketDir); !errors.Is(err, os.ErrNotExist) {
		sh.T.Errorf("%s is still there (%v)", socketDir, err)
	}
}
