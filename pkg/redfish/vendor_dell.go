package redfish

// Dell's BMC is the iDRAC.
func init() {
	register(Vendor{
		ID:            "dell",
		Spellings:     []string{"Dell"},
		ListsUpdates:  true,
		Metal3Driver:  "idrac",
		taskStateAt:   []keyPath{{"Oem", "Dell", "JobState"}},
		taskPurposeAt: []keyPath{{"Oem", "Dell", "JobType"}},
		takesBasic:    true,
		settings:      dellSettings,
	})
}
