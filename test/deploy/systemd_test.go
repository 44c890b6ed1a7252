package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "systemd-analyze")
	// The check wants the unit's program to exist.
	self, err := os.Executable()
	harness.Must(t, err)
	unit := strings.Replace(harness.ReadFile(t, top+"/deploy/systemd/muster.service"), "/usr/local/bin/muster", self, 1)
	path := filepath.Join(t.TempDir(), "muster.service")
	harness.Must(t, os.WriteFile(path, []byte(unit), 0o644))

	// A misspelt key is only a warning, and other units of this machine may have their own.
	out, err := command(".", "systemd-analyze", "verify", path).CombinedOutput()
	if err != nil || strings.Contains(string(out), "muster.service") {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}
}
