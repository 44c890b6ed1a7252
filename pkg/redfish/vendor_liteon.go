package redfish

// Lite-On makes power shelves.
func init() {
	register(Vendor{
		ID:                "liteon",
		Spellings:         []string{"Liteon"},
		ListsUpdates:      true,
		firstWords:        []string{"lite"},
		shelfManufacturer: "lite-on",
	})
}
