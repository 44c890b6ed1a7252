package redfish

// A plain build of OpenBMC follows the standard.
func init() { register(Vendor{ID: "openbmc", settings: openbmcSettings}) }
