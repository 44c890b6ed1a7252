package bmc

import (
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func TestOnlyKnownVendorsBecomeLabels(t *testing.T) {
	for said, want := range map[string]string{
		"Dell": "dell", "Dell Inc.": "dell", "HPE": "hpe", "Hewlett Packard Enterprise": "hpe", "Nvidia": "nvidia", "NVIDIA": "nvidia",
		"Ami": "ami", "LITE-ON TECHNOLOGY CORP.": "liteon", "Super Micro": "supermicro",
		"": "unknown", "Amiga": "other", "0042": "other", "serial 7Q2\n\"}": "other", "\xff": "other",
	} {
		if got := vendorLabel(said, inventory.KindHost); got != want {
			t.Errorf("%q is labelled %s, want %s", said, got, want)
		}
	}
	if got := vendorLabel("", inventory.KindDPU); got != "nvidia" {
		t.Errorf("a known DPU that is silent is labelled %s", got)
	}
}
