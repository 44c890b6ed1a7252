package bluefield

import (
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func TestAPartNumberAndAPolicyGiveTheMode(t *testing.T) {
	for part, builtFor := range map[string]inventory.DPUMode{
		"900-9D3B6-00CV-AA0   ": inventory.ModeDPU,
		"sn37b36732":            inventory.ModeDPU,
		"900-9D3B4-00EN-EA0":    inventory.ModeNIC,
		" 900-9d3d4-00en-ha0":   inventory.ModeNIC,
		"MBF2H5":                "",
		"900-9D4B4-00CW":        "",
		"900-9D4A4-00CW":        "",
		"NVIDIA BlueField-3":    "",
	} {
		if !Is(part) {
			t.Errorf("%q is not taken for a BlueField", part)
		}
		for policy, want := range map[inventory.DPUPolicy]inventory.DPUMode{
			inventory.PolicyAuto: builtFor, inventory.PolicyManage: builtFor, inventory.PolicyNIC: inventory.ModeNIC, inventory.PolicyIgnore: "",
		} {
			if got := Mode(part, policy); got != want {
				t.Errorf("%q under %s: got %q, want %q", part, policy, got, want)
			}
		}
	}
}

func TestOtherCardsAreNoBlueFields(t *testing.T) {
	for _, part := range []string{"MCX755106AS-HEAT", "900-24768-0002", "X900-9D3B6", ""} {
		if Is(part) {
			t.Errorf("%q is taken for a BlueField", part)
		}
	}
}
