package reason

// Identification.
var (
	NotExpected = define("not_expected", "It has been read, and no entry has its MAC.",
		"Find out whose it is, by its serial or switch port.", run(yours, adopt),
		run("If it is not, unplug it, and then", forget))
	KindMismatch = define("kind_mismatch", "Its entry is for one kind of device, and the BMC belongs to another.",
		"Check the entry against the label on the hardware.", listed("If the MAC is wrong", setMAC),
		listed("If the kind is wrong", "expected set <key> --kind <kind>"))
	AwaitingPreingestion = routine("awaiting_preingestion", "It, or one of its DPUs, has yet to pass preingestion.",
		"Nothing to do, unless that BMC is held back: `muster explain` follows the chain to it.")
	SystemMissing = define("host_system_report_missing", "The host's BMC lists no system.",
		"Reset the BMC, or update its firmware.", probeNow)
	DevicesIncomplete = define("device_list_incomplete", "A read of the host's devices failed, and may hide a DPU.",
		"Muster probes again by itself. If the read keeps failing, reset the BMC.",
		listed("Or say how many DPUs it has", "expected set <key> --dpu-count <count>"))
	DPUNotFound = define("dpu_not_found", "The host lists a DPU whose BMC Muster has not read.",
		"Check the management cable of that DPU. The host goes on by itself once the DPU's BMC is read.",
		listed("To go on without that DPU", "expected set <key> --dpu-count <count>"))
	DPUCountShort = define("dpu_count_short", "The host shows fewer DPUs than its entry or its model says.",
		"If the cards are fitted, reset the host's BMC so that it lists them.", probeNow,
		listed("Or name them", setDPUs), listed("If the count is wrong", "expected set <key> --dpu-count <count>"))
	NoDPU = define("no_dpu_reported_by_host", "The policy is to manage DPUs, and the host shows none.",
		"Check whether it has any.", listed("If it has", setDPUs),
		listed("If it has none", "expected set <key> --dpu-policy auto"))
	DPUModeUnknown = define("dpu_nic_mode_unknown", "A DPU's BMC is too old to show the card's mode.",
		"Update the firmware of that DPU's BMC.")
	DPUModeWrong = define("dpu_mode_wrong", "A card is in NIC mode and should be in DPU mode, or the reverse.",
		"Set changes.set_dpu_mode = true and restart Muster, or set the mode yourself and power-cycle the host.",
		listed("If the mode is as you want it", "expected set <key> --dpu-policy <policy>"))
	PFMACMissing = define("dpu_pf0_mac_missing", "A DPU does not show the MAC of the port that its host boots from.",
		"Power the host on so that the DPU boots, or update the firmware of the DPU's BMC. "+
			"Or import the host with that port in host_nics.")
	BootMACMismatch = define("boot_interface_mac_mismatch",
		"The entry's primary NIC is the port of none of the host's DPUs.",
		"Import the host with one of its DPUs' ports as the primary NIC, or with no primary.")
	VikingCPLD = define("viking_cpld_version_issue",
		"This DGX H100 has a CPLD version with which its DPUs cannot be managed.",
		"Install CPLDMB_0 version 0.2.1.9 on it, and drain its power.", probeNow)
	DuplicateSerial = define("duplicate_serial", "Two BMCs report the same serial.",
		"Correct the serial on one of them, unless one is gone.",
		run("If a host's BMC is gone", "expected remove <old-mac>"), run("If a DPU's is", "endpoints delete <old-mac>"),
		run("If that DPU is a machine already", "machines delete <old-mac> --endpoints"),
		listed("If they are nodes of one enclosure, give each entry that serial", "expected set <key> --serial <serial>"))
	DPUClaimedTwice = define("dpu_claimed_twice", "Two hosts list the same DPU.",
		"If the card was moved, reset the old host's BMC so that it stops listing it.",
		listed("If this entry names it by mistake", setDPUs))
	DPUSerialMissing = define("dpu_serial_missing", "The DPU's BMC shows no serial, so it cannot be paired.",
		"Update or reset the DPU's BMC.", probeNow)
	DPUUnclaimed = define("dpu_unclaimed", "No expected host that Muster has read lists this DPU.",
		"If its host is on its way or held back, see to the host first. Otherwise give the host an entry.",
		run("If the host's BMC does not list its cards, name them all", "expected set <host> --dpu-serials <serials>"))
	AwaitingHost = routine("awaiting_host", "The DPU waits for its host to be identified.",
		"Nothing to do, unless the host is held back: `muster explain` follows the chain to it.")
	DPUNotManaged = routine("dpu_not_managed", "The card is in NIC mode, or its host's entry leaves it out.",
		"Nothing to do.")
)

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
		"Power it on, and it goes on by itself. With init.power = true, Muster powers it on for you.",
		probeNow, sayDPUCount, sayDPUSerials, sayIgnoreDPUs)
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
