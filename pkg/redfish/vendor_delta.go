package redfish

// Delta makes power shelves.
func init() { register(Vendor{ID: "delta", shelfManufacturer: "delta"}) }
