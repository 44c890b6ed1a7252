package config

import (
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

const nicoSite = `
[site_explorer]
enabled = true
dpu_mode = "dpu_mode"
reset_rate_limit = "2h"
[firmware_global]
max_concurrent_bfb_copies = 8
[machine_state_controller]
power_down_wait = "1m"
[machine_state_controller.controller]
max_concurrency = 90
iteration_time = "10s"
` + component + `known_firmware = [{ version = "1", filenames = ["a.bin"], checksum = "00112233445566778899aabbccddeeff", pre_update_resets = false }]
`

func TestNICoSettings(t *testing.T) {
	c := mustParse(t, noDHCP+nicoSite)
	image, _ := c.HostModels["m"].Components["bmc"].Target()
	if c.SiteExplorer.DPUPolicy != inventory.PolicyManage || c.StateController.MaxConcurrency != 90 || image.Filename != "a.bin" {
		t.Errorf("policy %q, concurrency %d, image %+v", c.SiteExplorer.DPUPolicy, c.StateController.MaxConcurrency, image)
	}
	want := []string{
		"m.toml:4: site_explorer.enabled",
		"m.toml:6: site_explorer.reset_rate_limit",
		"m.toml:8: firmware_global.max_concurrent_bfb_copies",
		"m.toml:10: machine_state_controller.power_down_wait",
		"m.toml:13: machine_state_controller.controller.iteration_time",
		"m.toml:19: " + images + "[0].pre_update_resets",
	}
	got := c.Warnings()
	if len(got) != len(want) {
		t.Fatalf("warnings: %q", got)
	}
	for i := range want {
		if !strings.HasPrefix(got[i], want[i]+": has no effect") {
			t.Errorf("got %q, want %s", got[i], want[i])
		}
	}
}

func TestNICosListsOfHostsToUpdateLoadOnlyWhenEmpty(t *testing.T) {
	c := mustParse(t, noDHCP+`
[site_explorer]
dpu_policy = "use_as_nic"
[firmware_global]
host_enable_autoupdate = []
host_disable_autoupdate = []
requires_manual_upgrade = false
`)
	if c.SiteExplorer.DPUPolicy != inventory.PolicyNIC || len(c.Warnings()) != 3 {
		t.Errorf("policy %q, warnings %q", c.SiteExplorer.DPUPolicy, c.Warnings())
	}
	// To ignore this list would flash a model that the operator ruled out.
	_, err := Parse("m.toml", []byte(noDHCP+"[firmware_global]\nhost_disable_autoupdate = [\"R750\"]\n"), nil)
	if err == nil || !strings.Contains(err.Error(), "changes.racks") {
		t.Errorf("a list that names a model gives %v", err)
	}
}
