package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		if os.Getenv("MUSTER_TEST_INTEROP") == "required" {
			t.Fatalf("MUSTER_TEST_INTEROP is required, but: %v", err)
		}
		t.Skip(err)
	}
	// The check wants the unit's program to exist.
	self, err := os.Executable()
	must(t, err)
	unit := strings.Replace(readFile(t, top+"/deploy/systemd/muster.service"), "/usr/local/bin/muster", self, 1)
	path := filepath.Join(t.TempDir(), "muster.service")
	must(t, os.WriteFile(path, []byte(unit), 0o644))

	// A misspelt key is only a warning, and other units of this machine may have their own.
	out, err := command(".", "systemd-analyze", "verify", path).CombinedOutput()
	if err != nil || strings.Contains(string(out), "muster.service") {
		t.Errorf("systemd-analyze verify: %v\n%s", err, out)
	}
}
