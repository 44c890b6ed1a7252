package server

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

func TestAnUpgradeRecognisesTheFirstReleasesDigests(t *testing.T) {
	data, err := os.ReadFile("../../test/testdata/dumps/format-1/muster.toml")
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse("/etc/muster/muster.toml", data, nil) // The digests cover paths.
	if err != nil {
		t.Fatal(err)
	}
	// The code of commit 0cee8e5 gives these for the same file and fingerprint.
	want := map[inventory.Phase]string{
		inventory.PhaseExploration:  "0bc8a5432237599b4bad55d29ebe832e5dff0dd1eedab4e10d0fed2a22f14433",
		inventory.PhasePreingestion: "3843482c790bf3f519710741af07e1c5ece564aa9f4e3cf497ca13afb97fb765",
		inventory.PhaseCreation:     "b84e2ff7ae8af2f072a6535ab9689058bd3a457712dd61d7e1172fcae829e61b",
		inventory.PhaseInit:         "6b37e3febf83fdfc6cff7660ec0f0a681d5b886c6456a11ad4caa0b3bbb1bea3",
	}
	if diff := cmp.Diff(want, legacyDigests(cfg, "fingerprint")); diff != "" {
		t.Errorf("an upgrade with the same settings would wake a stage (-want +got):\n%s", diff)
	}
}
