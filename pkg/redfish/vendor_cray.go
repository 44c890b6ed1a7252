package redfish

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// The node controller of a Cray EX blade is no iLO, though newer blades name HPE as their maker.
func init() {
	register(Vendor{
		ID:       "cray",
		runs:     func(r *inventory.Report) bool { return r.BMCVendor == "" && containsFold(r.Model, "cray ex") },
		firmware: firmwareDriver{scope: firstPartOnly, preparePull: crayPreparePull},
		settings: settingsDriver{stagedBIOS: "SD"},
	})
}

// crayPreparePull names the member to write, whose status then shows the progress.
func crayPreparePull(_ context.Context, u *update, offer pullOffer, body properties) error {
	part, err := u.firstPart()
	if err != nil {
		return err
	}
	if allowed := offer.allowed("Targets"); len(allowed) > 0 && !equalsFold(string(part), allowed...) {
		return failure(ClassRedfish, "the BMC does not list %s among the parts that it can flash", part.id())
	}
	body["Targets"] = []link{part}
	return nil
}
