package redfish

func init() {
	register(Vendor{
		ID:           "supermicro",
		Spellings:    []string{"Supermicro"},
		ListsUpdates: true,
		firstWords:   []string{"super"},
		takesBasic:   true,
		settings:     supermicroSettings,
	})
}
