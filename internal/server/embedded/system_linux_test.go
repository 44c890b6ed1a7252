package embedded

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/zap/zaptest"
)

// initdb insists on an entry in the password file; a client needs none.
var ordinary, otherUser = account{nobody, nobody}, account{54321, 54321}

func needRoot(t *testing.T) {
	t.Helper()
	if self().uid != 0 {
		t.Skip("only root can act as other users")
	}
}

func ended(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || bytes.Contains(stat, []byte(") Z "))
}

func TestKilledOwnerLeavesNoProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	o := startOwner(t, self(), dir)
	remember(t, o.url)
	family := append(query[[]int](t, o.url, "SELECT array_agg(pid) FROM pg_stat_activity"), o.serverPID)
	must(t, o.Process.Kill())
	_, err := o.Process.Wait() // its lock on the folder lasts until its last thread has ended
	must(t, err)
	for _, pid := range family {
		await(func() bool { return ended(pid) })
	}
	recall(t, start(t, dir).URL())
}

func TestServerOutlivesTheThreadThatStartedIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var p *Postgres
	failure := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so the thread ends with the goroutine.
		var err error
		p, err = StartPostgres(t.Context(), dir, zaptest.NewLogger(t))
		failure <- err
	}()
	must(t, <-failure)
	query[string](t, p.URL(), "SELECT pg_sleep(0.5)::text")
	must(t, p.Stop())
}

func TestRootDropsPrivilegeUnderAClosedFolder(t *testing.T) {
	t.Parallel()
	needRoot(t)
	closed := t.TempDir()
	must(t, os.Chmod(closed, 0o700))
	p := start(t, filepath.Join(closed, "data"))
	remember(t, p.URL())

	process, err := os.Stat("/proc/" + strconv.Itoa(p.PID()))
	must(t, err)
	if ownerOf(process) != unprivileged() {
		t.Errorf("the server runs as %v", ownerOf(process))
	}
	info, err := os.Stat(closed)
	must(t, err)
	if info.Mode().Perm() != 0o700 || ownerOf(info) != self() {
		t.Errorf("the parent is now %v, of %v", info.Mode(), ownerOf(info))
	}
}

func TestRootOpensACopiedCluster(t *testing.T) {
	t.Parallel()
	needRoot(t)
	original, backup := t.TempDir(), t.TempDir()
	p := start(t, original)
	remember(t, p.URL())
	must(t, p.Stop())
	must(t, os.CopyFS(backup, os.DirFS(original)))
	must(t, os.Chmod(filepath.Join(backup, "pgdata"), 0o700))
	recall(t, start(t, backup).URL())
}

func TestOrdinaryUser(t *testing.T) {
	t.Parallel()
	needRoot(t)
	dir := homeFor(t, ordinary)
	must(t, os.Chmod(dir, 0o755))
	o := startOwner(t, ordinary, dir)
	remember(t, o.url)

	if said, err := play(t, ordinary, "client", o.url).Output(); err != nil {
		t.Errorf("the owner's other process cannot connect: %s", said)
	}
	if said, _ := play(t, otherUser, "client", o.url).Output(); !strings.Contains(string(said), "permission denied") {
		t.Errorf("another user got %q, want a refusal", said)
	}
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s is open to others: %v", entry.Name(), info.Mode())
		}
	}
	o.interrupt(t)

	// One run under sudo must not take the cluster away from its user.
	must(t, start(t, dir).Stop())
	recall(t, startOwner(t, ordinary, dir).url)
}

func TestRootsServerIsClosedToOthers(t *testing.T) {
	t.Parallel()
	needRoot(t)
	url := start(t, t.TempDir()).URL()
	if said, _ := play(t, otherUser, "client", url).Output(); !strings.Contains(string(said), "permission denied") {
		t.Errorf("another user got %q, want a refusal", said)
	}
}
