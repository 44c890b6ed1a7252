package redfish

// AMI's MegaRAC firmware runs on Gigabyte and Cray XD servers and the DGX H100, among others.
func init() {
	register(Vendor{
		ID:         "ami",
		aliases:    []string{"americanmegatrends"},
		firstWords: []string{"american"},
		recognises: func(name string) bool { return equalsFold(name, "AMI") }, // many names contain these letters
		stagedBIOS: amiStagedBIOS,
		updateStatusAt: []keyPath{
			{"Oem", "AMIUpdateService", "UpdateInformation", "UpdateStatus"}, // Gigabyte
			{"Oem", "AMIUpdateService", "UpdateStatus"},                      // Cray XD
			{"Oem", "Ami", "UpdateStatus"},                                   // DGX H100
			{"AMIUpdateService", "UpdateInformation", "UpdateStatus"},
		},
		takesBasic: true,
	})
}

func amiStagedBIOS(root *Root, bios link) link {
	if root.Vendor == "AMI" || root.oem == "Ami" {
		return bios.child("SD")
	}
	return ""
}
