package redfish

// Lite-On makes power shelves.
func init() {
	register(Vendor{
		ID:                "liteon",
		Spellings:         []string{"Liteon"},
		ListsUpdates:      true,
		firstWords:        []string{"lite"},
		shelfManufacturer: "lite-on",
		firmware:          firmwareDriver{form: liteonForm},
	})
}

// liteonForm has no parameters, since a shelf's package says what it is for.
func liteonForm(*update) ([]formField, error) { return updateParameters(properties{}), nil }
