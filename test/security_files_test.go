package test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/muster/muster/test/harness"
)

func TestSecurityDataIsClosedToOtherUsers(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Configure(harness.FreePort(t), harness.FreePort(t))
	serve := sh.Serve()
	dir := filepath.Join(sh.Dir, "muster-data")
	_, socketDir := embeddedPostgres(sh, "muster-data")

	// What it holds is closed too, since an operator may name a folder that is open.
	paths, _ := filepath.Glob(filepath.Join(dir, "*")) // the pattern is well formed
	for _, name := range []string{"pgdata", "jetstream", "muster.key"} {
		if !slices.Contains(paths, filepath.Join(dir, name)) {
			t.Errorf("%s is not among %q", name, paths)
		}
	}
	for _, path := range append(paths, dir, socketDir) {
		info, err := os.Stat(path)
		sh.Must(err)
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s is open to others: %s", path, info.Mode())
		}
	}
	serve.Signal(syscall.SIGTERM).Exit(0)
}
