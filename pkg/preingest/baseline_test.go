package preingest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

func TestEveryPartThatAPatternMatchesIsChecked(t *testing.T) {
	model := config.HostModel{Ordering: []string{"gpu"}, Components: map[string]config.Component{"gpu": {
		ReportedAs: regexp.MustCompile("GPU"), UpgradeWhenBelow: "2.0", Known: []config.Image{{Version: "2.1"}},
	}}}
	// Each inventory is a list of id=version.
	for firmware, want := range map[string]struct {
		outdated, unverified string
		updates              int
	}{
		"GPU0=2.1,GPU1=2.0":                  {},
		"GPU0=2.1,GPU1=1.9,GPU2=1.10":        {outdated: "gpu (GPU1) is at 1.9", updates: 1},
		"GPU0=2.1,GPU1=unknown":              {unverified: `GPU1 shows "unknown"`},
		"GPU0=1.0,GPU1=":                     {outdated: "GPU0", unverified: `GPU1 shows ""`},
		"BMC=1.0":                            {unverified: `matches "GPU"`},
		"GPU0=2.1,GPU1=Not Present":          {},
		"GPU0=Not Present":                   {unverified: "GPU0"},
		"Installed-GPU=2.1,Previous-GPU=1.0": {},
		"GPU=2.1,Backup_GPU=1.0":             {},
		"Backup_GPU=1.0":                     {outdated: "gpu is at 1.0", updates: 1},
	} {
		var r inventory.Report
		for member := range strings.SplitSeq(firmware, ",") {
			id, version, _ := strings.Cut(member, "=")
			r.Firmware = append(r.Firmware, inventory.Firmware{ID: id, Version: version})
		}
		says := func(got, want string) bool { return (got == "") == (want == "") && strings.Contains(got, want) }
		if got := baseline.Outdated(model, r.Firmware); !says(got, want.outdated) {
			t.Errorf("%s: outdated is %q, want %q", firmware, got, want.outdated)
		}
		if got := baseline.Unverified(model, &r); !says(got, want.unverified) {
			t.Errorf("%s: unverified is %q, want %q", firmware, got, want.unverified)
		}
		if got := updates(model, &r); want.outdated != "" && len(got) != want.updates {
			t.Errorf("%s: the updates are %v, want %d", firmware, got, want.updates)
		}
		r.FirmwareIncomplete = true
		if baseline.Unverified(model, &r) == "" {
			t.Errorf("%s: an inventory that was read in part passes", firmware)
		}
	}
}
