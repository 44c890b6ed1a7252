package server

import (
	"bytes"
	"os"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

func TestAnUpgradeRecognisesTheFirstReleasesDigests(t *testing.T) {
	const dir = "../../test/testdata/dumps/format-1/"
	dump, err := os.ReadFile(dir + "dump.sql")
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(dir + "muster.toml")
	if err != nil {
		t.Fatal(err)
	}
	for phase, digest := range legacyDigests(cfg, "") {
		// Exploration's digest holds a port and a path of the run that made the dump.
		if phase != inventory.PhaseExploration && !bytes.Contains(dump, []byte(digest)) {
			t.Errorf("an upgrade with the same settings would wake %s", phase)
		}
	}
}
