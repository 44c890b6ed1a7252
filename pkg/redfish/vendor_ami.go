package redfish

// AMI's MegaRAC firmware runs on Gigabyte and Cray XD servers and the DGX H100, among others.
func init() {
	register(Vendor{
		ID:         "ami",
		aliases:    []string{"americanmegatrends"},
		firstWords: []string{"american"},
		updateStatusAt: []keyPath{
			{"Oem", "AMIUpdateService", "UpdateInformation", "UpdateStatus"}, // Gigabyte
			{"Oem", "AMIUpdateService", "UpdateStatus"},                      // Cray XD
			{"Oem", "Ami", "UpdateStatus"},                                   // DGX H100
			{"AMIUpdateService", "UpdateInformation", "UpdateStatus"},
		},
		takesBasic: true,
		settings:   amiSettings,
	})
}
