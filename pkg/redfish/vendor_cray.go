package redfish

import "github.com/muster/muster/pkg/inventory"

// The node controller of a Cray EX blade is no iLO, though newer blades name HPE as their maker.
func init() {
	register(Vendor{
		ID:       "cray",
		runs:     func(r *inventory.Report) bool { return r.BMCVendor == "" && containsFold(r.Model, "cray ex") },
		settings: craySettings,
	})
}
