package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"
)

func TestPostgresSettings(t *testing.T) {
	t.Parallel()
	url := start(t, t.TempDir()).URL()
	for sql, want := range map[string]string{
		"SELECT current_database()":      "muster",
		"SHOW is_superuser":              "on",
		"SHOW fsync":                     "on",
		"SHOW synchronous_commit":        "on",
		"SHOW server_encoding":           "UTF8",
		"SHOW listen_addresses":          "",
		"SHOW max_locks_per_transaction": "256",
		"SELECT datcollate::text FROM pg_database WHERE datname = 'muster'": "C",
	} {
		if got := query[string](t, url, sql); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestPostgresKeepsItsDataAndURLUnderAnAwkwardPath(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PGDATA", "/nonexistent")
	t.Setenv("PGPORT", "1")
	dir := filepath.Join("it's a folder", strings.Repeat("long ", 40))
	first := start(t, dir)
	remember(t, first.URL())
	must(t, first.Stop())
	must(t, first.Stop())

	if err := syscall.Kill(first.PID(), 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlived Stop: %v", err)
	}
	if _, err := os.Stat(first.cluster.socketDir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the socket's folder outlived Stop: %v", err)
	}
	_, err := os.Stat(filepath.Join(dir, "pgdata", "PG_VERSION"))
	must(t, err)
	start(t, dir)
	recall(t, first.URL())
}

func TestPostgresRefusesASecondProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startOwner(t, self(), dir)
	_, err := StartPostgres(t.Context(), dir, zaptest.NewLogger(t))
	if !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), dir) {
		t.Errorf("got %v, want ErrInUse with the folder's name", err)
	}
	first.interrupt(t)
}

func TestCtrlCReachesOnlyTheOwner(t *testing.T) {
	t.Parallel()
	o := startOwner(t, self(), t.TempDir())
	o.interrupt(t)
	if err := syscall.Kill(o.serverPID, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlived its owner: %v", err)
	}
}

func TestPostgresComesBackAfterACrash(t *testing.T) {
	t.Parallel()
	p := start(t, t.TempDir())
	remember(t, p.URL())
	crashed := p.PID()
	must(t, syscall.Kill(crashed, syscall.SIGKILL))
	await(func() bool { return p.PID() != crashed })
	recall(t, p.URL())
	must(t, p.Stop())
}

// After a reboot the recorded id may belong to any live process.
func TestPostgresStartsThoughItsOldIDIsReused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := start(t, dir)
	stale, err := os.ReadFile(p.cluster.pidFile())
	must(t, err)
	must(t, p.Stop())

	sleeper := p.cluster.account.command(t.Context(), "sleep", "3600")
	must(t, sleeper.Start())
	t.Cleanup(func() { _ = sleeper.Wait() })
	_, rest, _ := strings.Cut(string(stale), "\n")
	must(t, os.WriteFile(p.cluster.pidFile(), fmt.Appendf(nil, "%d\n%s", sleeper.Process.Pid, rest), 0o644))

	must(t, start(t, dir).Stop())
	must(t, syscall.Kill(sleeper.Process.Pid, 0))
}

// Outside Linux, a server outlives an owner that was killed.
func TestPostgresReplacesAnOrphan(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c, err := openCluster(t.Context(), dir, zaptest.NewLogger(t))
	must(t, err)
	orphan, err := c.launch(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = orphan.stop() })

	p := start(t, dir)
	<-orphan.exited
	must(t, orphan.err)
	remember(t, p.URL())
}

func TestPostgresStartsAfterAnInterruptedCreation(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	log := zaptest.NewLogger(t, zaptest.WrapOptions(zap.Hooks(func(entry zapcore.Entry) error {
		if entry.Level == zap.DebugLevel { // initdb has begun.
			cancel()
		}
		return nil
	})))
	if _, err := StartPostgres(ctx, dir, log); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the cancellation", err)
	}
	// A kill would also have left this.
	must(t, os.MkdirAll(filepath.Join(dir, "pgdata.new", "base"), 0o700))
	remember(t, start(t, dir).URL())
}

func TestPostgresQuotesTheServersComplaint(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, start(t, dir).Stop())
	must(t, os.WriteFile(filepath.Join(dir, "pgdata", "postgresql.auto.conf"), []byte("no_such_setting = 1\n"), 0o600))
	for range 2 { // The first failure must release the folder.
		if _, err := StartPostgres(t.Context(), dir, zaptest.NewLogger(t)); err == nil || !strings.Contains(err.Error(), "no_such_setting") {
			t.Errorf("got %v, want the setting's name", err)
		}
	}
}

func TestPostgresRefusesAForeignCluster(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, text, want string }{
		"another version": {"PG_VERSION", "99\n", "apt-get install postgresql-99"},
		"too old":         {"PG_VERSION", "9.6\n", "14 or newer"},
		"not a cluster":   {"notes", "", "not a PostgreSQL cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			file := filepath.Join(dir, "pgdata", c.file)
			must(t, os.Mkdir(filepath.Dir(file), 0o700))
			must(t, os.WriteFile(file, []byte(c.text), 0o600))
			if _, err := StartPostgres(t.Context(), dir, zaptest.NewLogger(t)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			_, err := os.Stat(file)
			must(t, err)
		})
	}
}
