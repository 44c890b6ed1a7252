package preingest

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

func TestBaselines(t *testing.T) {
	component := func(id, below, target string) config.Component {
		return config.Component{ReportedAs: regexp.MustCompile(id), UpgradeWhenBelow: below, Known: []config.Image{{Version: target, Default: true}}}
	}
	model := config.HostModel{Ordering: []string{"bmc", "uefi"}, Components: map[string]config.Component{
		"bmc": component("^Installed-.*iDRAC", "6.10", "7.0"), "uefi": component("BIOS", "", "1.9"),
	}}
	for name, c := range map[string]struct {
		bmc, uefi string
		outdated  bool
		updates   []string
	}{
		"below the threshold":  {"6.9", "1.8", true, []string{"bmc", "uefi"}},
		"at the threshold":     {"6.10.0", "1.9", false, []string{"bmc"}},
		"newer than the image": {"6.0", "2.0", true, []string{"bmc"}},
		"unreadable":           {"unknown", "", false, nil},
	} {
		firmware := []inventory.Firmware{{ID: "Previous-1-iDRAC", Version: "1.0"}, {ID: "Installed-1-iDRAC", Version: c.bmc}, {ID: "BIOS", Version: c.uefi}}
		var got []string
		for _, u := range updates(model, &inventory.Report{Firmware: firmware}) {
			got = append(got, u.Component)
		}
		if fault := baseline.Outdated(model, firmware); (fault != "") != c.outdated || !slices.Equal(got, c.updates) {
			t.Errorf("%s: outdated is %q, and the updates are %v", name, fault, got)
		}
	}
}

func TestAComponentStandsForEveryPartWhoseIDOrNameMatches(t *testing.T) {
	firmware := []inventory.Firmware{
		{ID: "2", Name: "System ROM", Version: "2.60"}, {ID: "8", Name: "Redundant System ROM", Version: "1.0"},
		{ID: "GPU_0", Version: "3.0"}, {ID: "11", Name: "GPU 1", Version: "2.9"},
	}
	for pattern, want := range map[string]string{"System ROM": "2.60", "^GPU": "2.9", "Redundant": "1.0", "NIC": ""} {
		if got := baseline.Running(config.Component{ReportedAs: regexp.MustCompile(pattern)}, firmware); got != want {
			t.Errorf("%s runs %q, want %q", pattern, got, want)
		}
	}
}

func TestActivation(t *testing.T) {
	const off, ac, drain, on = rules.PowerOff, rules.CycleAC, rules.Drain, rules.PowerOn
	for _, c := range []struct {
		kind              inventory.Kind
		vendor, component string
		drains            int
		retry             bool
		want              []rules.Action
	}{
		{inventory.KindHost, "Dell Inc.", "bmc", 0, false, nil},
		{inventory.KindHost, "Dell Inc.", "bmc", 0, true, []rules.Action{rules.ResetBMC}},
		{inventory.KindHost, "Lenovo", "bmc", 0, false, []rules.Action{rules.ResetBMC}},
		{inventory.KindHost, "WIWYNN", "bmc", 0, false, []rules.Action{rules.ResetBMC}},
		{inventory.KindHost, "Dell Inc.", "uefi", 0, false, []rules.Action{rules.Restart}},
		{inventory.KindHost, "Dell Inc.", "uefi", 0, true, []rules.Action{off, ac, drain, on}},
		{inventory.KindHost, "Lenovo", "cpldmb", 0, false, []rules.Action{off, ac, drain, on}},
		{inventory.KindHost, "NVIDIA", "cec", 0, true, []rules.Action{off, ac, drain, on, rules.ResetRoT}},
		{inventory.KindHost, "Dell Inc.", "uefi", 2, false, []rules.Action{off, ac, drain, on, off, ac, drain, on}},
		{inventory.KindHost, "NVIDIA", "hgxbmc", 0, false, []rules.Action{off, drain, on}},
		{inventory.KindDPU, "Nvidia", "cec", 0, false, []rules.Action{rules.ResetRoT}},
		{inventory.KindDPU, "Nvidia", "uefi", 1, false, []rules.Action{rules.Restart}},
		{inventory.KindSwitch, "NVIDIA", "uefi", 1, false, nil},
		{inventory.KindSwitch, "NVIDIA", "combinedbmcuefi", 1, false, []rules.Action{rules.ResetBMC}},
		{inventory.KindPowerShelf, "LITE-ON", "cpldmb", 2, true, nil},
	} {
		if got := activation(&inventory.Report{Kind: c.kind, Vendor: c.vendor}, c.component, c.drains, c.retry); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestActivationInWords(t *testing.T) {
	for component, want := range map[string]string{
		"cec": "reset the root of trust", "uefi": "restart",
		"combinedbmcuefi": "restart and reset the BMC", "cpldmb": "power off, cycle the AC power, wait and power on",
	} {
		if got := Activation(&inventory.Report{Kind: inventory.KindHost}, component, 0); got != want {
			t.Errorf("%s: got %q, want %q", component, got, want)
		}
	}
}

func TestClockFault(t *testing.T) {
	var cfg config.Config
	cfg.Changes.MaxClockSkew.Duration = 5 * time.Minute
	fault := func(r inventory.Report) string { return clockFault(&rules.Target{Config: &cfg, Report: &r}) }
	for seconds, want := range map[int64]string{
		300: "", -300: "", 55740 * 60: "the BMC's clock is 39 days ahead", -600: "the BMC's clock is 10 minutes behind",
	} {
		if got := fault(inventory.Report{ClockSkewSeconds: &seconds}); got != want {
			t.Errorf("%d s: got %q, want %q", seconds, got, want)
		}
	}
	if got := fault(inventory.Report{}); got != "" {
		t.Errorf("a BMC with no clock: got %q", got)
	}
}
