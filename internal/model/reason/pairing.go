package reason

// What an operator can say in place of a host's own list of cards.
var (
	sayDPUCount = listed("To go on without that, say how many DPUs it has, which may be 0",
		"expected set <key> --dpu-count <count>")
	sayDPUSerials = listed("Or name its DPUs", setDPUs)
	sayIgnoreDPUs = listed("Or leave its cards unmanaged", "expected set <key> --dpu-policy ignore")
)

// Why a host's report cannot be taken as it is.
var (
	HostOff = define("host_off", "The host is switched off, so Muster cannot tell which DPUs it has.",
		"Power it on, and it goes on by itself.", probeNow, sayDPUCount, sayDPUSerials, sayIgnoreDPUs)
	HostStarting = routine("host_starting", "The host is in its power-on self-test, and has yet to list its cards.",
		"It goes on by itself. If this lasts, look at its console.", sayDPUCount)
	HostStuckInPOST = define("host_stuck_in_post",
		"The host's power-on self-test does not end, so Muster cannot tell which DPUs it has.",
		"Look at its console. If it has booted, reset its BMC.", probeNow, sayDPUCount, sayDPUSerials, sayIgnoreDPUs)
	HostPowerUnknown = define("host_power_unknown",
		"The BMC does not say that the host is on, so Muster cannot tell which DPUs it has.",
		"If the host is being switched on, it goes on by itself. Otherwise power it on, or reset its BMC.",
		probeNow, sayDPUCount, sayDPUSerials, sayIgnoreDPUs)
	MultipleSystems = define("multiple_host_systems",
		"One BMC serves several hosts, and Muster can make only one machine of a BMC.",
		"Enrol these hosts in your provisioner by hand, each under its own system path.",
		listed("Then take the BMC off the list", "expected remove <key>"))
)

// DPUUnnamed is an alert, and holds nothing back.
var DPUUnnamed = define("dpu_unnamed",
	"The host has a BlueField whose serial its BMC does not give, so Muster does not manage that card.",
	"Find the card's serial on its label, or in the report of its own BMC.",
	listed("Then name it", setDPUs), sayIgnoreDPUs)

// BootMACAssumed is an alert, and holds nothing back.
var BootMACAssumed = define("boot_mac_assumed",
	"Neither link nor boot order singles out one of the host's ports, so Muster took the first.",
	"Check which port is cabled, and import the host with that port in host_nics, marked primary.")
