package redfish

// HPE's BMC is the iLO.
func init() {
	register(Vendor{
		ID:         "hpe",
		Spellings:  []string{"Hpe"},
		aliases:    []string{"hewlettpackardenterprise"},
		firstWords: []string{"hp", "hewlett"},
		postState:  hpePOSTState,
		updateStatusAt: []keyPath{
			{"Oem", "Hpe", "State"}, // iLO 5 and later
			{"Oem", "Hp", "State"},  // iLO 4
		},
		takesBasic: true,
		settings:   hpeSettings,
	})
}

func hpePOSTState(system node) (inPOST, pastPOST bool) {
	state := system.get("Oem", "Hpe", "PostState").text()
	return equalsFold(state, "Reset", "InPost", "InPostDiscoveryStart"),
		equalsFold(state, "InPostDiscoveryComplete", "FinishedPost")
}
