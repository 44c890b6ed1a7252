package redfish

// A plain build of OpenBMC follows the standard, but wants exactly one target for a push.
func init() {
	register(Vendor{
		ID:       "openbmc",
		firmware: firmwareDriver{scope: firstPartOnly, form: openbmcForm},
	})
}

func openbmcForm(u *update) ([]formField, error) {
	target, err := u.firstPart()
	if u.isForBMC() {
		target, err = link(u.report.ManagerPath), nil
	}
	return updateParameters(properties{"Targets": []link{target}, applyTime: "Immediate"}), err
}
