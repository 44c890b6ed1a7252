package redfish_test

import (
	"testing"

	"github.com/muster/muster/pkg/redfish"
)

func TestAVendorIsKnownUnderAllItsNames(t *testing.T) {
	for name, want := range map[string]struct{ ID, Label string }{
		"Dell Inc.":                  {"dell", "dell"},
		"Dell EMC":                   {"dell", "dell"},
		"Hewlett Packard Enterprise": {"hpe", "hpe"},
		"American Megatrends, Inc.":  {"ami", "ami"},
		"LITE-ON TECHNOLOGY CORP.":   {"liteon", "liteon"},
		"Super Micro Computer":       {"supermicro", "supermicro"},
		"LenovoAMI":                  {"lenovo", ""},
		"WIWYNN":                     {redfish.DPUVendor, ""},
		"Acme Systems Ltd":           {"acme", ""},
		"":                           {"", ""},
	} {
		equal(t, name+" id", redfish.VendorNamed(name).ID, want.ID)
		equal(t, name+" label", redfish.VendorLabel(name), want.Label)
	}
}

func TestEachVendorHasItsOwnNames(t *testing.T) {
	seen := map[string]bool{}
	for _, v := range redfish.Vendors() {
		equal(t, v.ID+" is registered twice", seen[v.ID], false)
		seen[v.ID] = true
		equal(t, "label", redfish.VendorLabel(v.ID), v.ID)
		for _, spelling := range v.Spellings {
			equal(t, spelling, redfish.VendorNamed(spelling).ID, v.ID)
		}
	}
}

func TestAnUnknownVendorIsNotReliedOnToListItsUpdates(t *testing.T) {
	equal(t, "Dell", redfish.VendorNamed("Dell Inc.").ListsUpdates, true)
	equal(t, "unknown", redfish.VendorNamed("Acme").ListsUpdates, false)
	equal(t, "unnamed", redfish.VendorNamed("").ListsUpdates, false)
}
