package reason

// What several reasons share.
const (
	yours = "If it is yours, with its password in MUSTER_BMC_PASSWORD"

	refresh     = "endpoints refresh <key>"
	clearError  = "endpoints clear-error <key>"
	forget      = "endpoints delete <key>"
	adopt       = "expected adopt <key> --username <username>"
	setPassword = "expected set <key> --password-stdin"
	setMAC      = "expected set <key> --mac <mac>"
	setIP       = "expected set <key> --ip <address>"
	setDPUs     = "expected set <key> --dpu-serials <serials>"
	addLogin    = "expected add <key> --serial unknown --username <username> --password-stdin"
)

var probeNow = run("Then, to try at once", refresh)

// Any phase.
var (
	InternalError = define("internal_error", "Muster fails on this one BMC, and tries it again every ten minutes.",
		"Report the error, with Muster's log.", run("To try now", clearError))
	Paused = define("paused", "An operator holds it, or holds all changes to hardware.",
		"If its entry sets default_pause_ingestion_and_poweron, import it without.",
		run("If this machine was paused", "machines resume <key>"), run("If all changes are paused", "resume"))
)

// DHCP.
var (
	AwaitingDHCP = define("awaiting_dhcp", "It has an entry, and has never asked for an address.",
		"Check that the BMC has power and link, that its MAC is the one in the entry, and that its switch relays DHCP to Muster.",
		run("To look for a mistyped MAC", "expected compare"), listed("If the MAC is wrong", setMAC), listed("If its address is static", setIP))
	SegmentFull = define("segment_full", "Its segment has no free address.",
		"Widen the segment's prefix in the configuration and restart Muster, or delete endpoints that are gone.",
		run("To see which leases are not expected", "expected compare"))
	NoReservation = define("no_reservation", "Its segment serves reservations only, and it has none.",
		`Reserve an address for it, or set allocation_strategy = "dynamic".`, listed("To reserve one", setIP),
		unlisted("To give it an entry", "expected add <key> --ip <address> --serial <serial> --username <username> --password-stdin"))
	ReservationMismatch = define("reservation_mismatch", "It asks from another segment than that of its reserved address.",
		"Check its cable and VLAN.", listed("If it belongs where it is", setIP), listed("To drop the reservation", "expected set <key> --ip ''"))
	AddressInUse = define("address_in_use", "Another device answers on its reserved address.",
		"Take that device off the address.", listed("Or reserve another", setIP))
)

// Exploration. The first twelve are the Redfish client's error classes.
var (
	ConnectionRefused = define("connection_refused", "Nothing listens on its Redfish port.",
		"A BMC that is still starting needs only time. Otherwise check that Redfish is enabled, on the port in site_explorer.override_target_port.", probeNow)
	ConnectionTimeout = define("connection_timeout", "It does not answer in time.",
		"Check the route and firewall between Muster and the BMC. If it accepts connections and stays silent, reset the BMC.", probeNow)
	Unreachable = define("unreachable", "Its address cannot be reached.",
		"Check the BMC's power and cable, and the route to its segment.", probeNow)
	LegacyTLS = define("legacy_tls", "It offers only TLS that Muster refuses by default.",
		"Update the BMC's firmware, or set site_explorer.allow_legacy_tls = true and restart Muster.", probeNow)
	CertificateRejected = define("certificate_rejected", "Its certificate has changed, or is not from the site's CA, so no login was sent.",
		"Find out why. With site_explorer.bmc_ca_file, give the BMC a certificate from that CA.",
		run("If you know why it changed", "endpoints accept-certificate <key>"))
	NotRedfish = define("not_redfish", "Something other than Redfish answers at its address.",
		"Check the entry's MAC and address, and that Redfish is enabled.", probeNow, listed("If the MAC is another device's", setMAC))
	Unauthorized = define("unauthorized", "The BMC rejects the login.",
		"Give Muster the right login. It sends at most two failing logins per cool-down, so that the BMC does not lock.",
		listed("To type the right password", setPassword),
		listed("If the user name is wrong too", "expected set <key> --username <username> --password-stdin"),
		unlisted("For a DPU that has lost its factory login", addLogin))
	PasswordChangeRequired = define("password_change_required", "The login is right, but the BMC wants a new password first.",
		"Set credentials.rotate and restart Muster, or change the password yourself.",
		listed("If you changed it", setPassword), unlisted("If you changed a DPU's", addLogin))
	BMCBusy = define("bmc_busy", "The BMC says that it is too busy.",
		"Muster waits as long as the BMC asks. If this lasts, look for other clients that hold sessions on it.")
	DPUNotReady = define("dpu_not_ready", "The DPU is still booting.",
		"If this lasts, power-cycle its host.")
	ReplyTooLarge = define("reply_too_large", "The BMC sends more than any real inventory holds.",
		"Reset the BMC, or update its firmware.", probeNow)
	RedfishError = define("redfish_error", "The BMC answers with an error, or with what is not valid Redfish.",
		"If the error lasts, reset the BMC or update its firmware.", probeNow,
		run("To look at it, with its password in MUSTER_BMC_PASSWORD", "probe <url> --username <username>"))

	MissingCredentials = define("missing_credentials", "Muster has no login for it, and tried none: it has no entry, or its entry no password.",
		"Find out whose it is, by its switch port.",
		unlisted(yours, adopt), unlisted("If it is not, unplug it, and then", forget), listed("To give its entry a password", setPassword))
	PasswordDoesNotFit = define("password_does_not_fit", "The new password is too short or too long for this BMC. Nothing was written to it.",
		"Choose a site password within the BMC's limits.", listed("Or leave its password as it is", "expected set <key> --retain-credentials"))
	PasswordNotChanged = define("password_not_changed", "The BMC did not take its new password.",
		"Check the new password against the BMC's complexity and history rules. Muster keeps trying, and keeps both passwords until it knows which one holds.")
	NotABMC = routine("not_a_bmc", "It took a lease and serves no Redfish, as a DPU's own management port does.",
		"Nothing to do.", run("If it is a BMC after all, once its Redfish service is up", refresh))
)

// Identification.
var (
	NotExpected = define("not_expected", "It has been read, and no entry has its MAC.",
		"Find out whose it is, by its serial or switch port.", run(yours, adopt), run("If it is not, unplug it, and then", forget))
	KindMismatch = define("kind_mismatch", "Its entry is for one kind of device, and the BMC belongs to another.",
		"Check the entry against the label on the hardware.", listed("If the MAC is wrong", setMAC), listed("If the kind is wrong", "expected set <key> --kind <kind>"))
	AwaitingPreingestion = routine("awaiting_preingestion", "It, or one of its DPUs, has yet to pass preingestion.",
		"Nothing to do, unless that BMC is held back: `muster explain` follows the chain to it.")
	SystemMissing = define("host_system_report_missing", "The host's BMC lists no system.",
		"Reset the BMC, or update its firmware.", probeNow)
	DevicesIncomplete = define("device_list_incomplete", "A read of the host's devices failed, and may hide a DPU.",
		"Muster probes again by itself. If the read keeps failing, reset the BMC.", listed("Or say how many DPUs it has", "expected set <key> --dpu-count <count>"))
	DPUNotFound = define("dpu_not_found", "The host lists a DPU whose BMC Muster has not read.",
		"Check the management cable of that DPU. The host goes on by itself once the DPU's BMC is read.",
		listed("To go on without that DPU", "expected set <key> --dpu-count <count>"))
	DPUCountShort = define("dpu_count_short", "The host shows fewer DPUs than its entry or its model says.",
		"If the cards are fitted, reset the host's BMC so that it lists them.", probeNow,
		listed("Or name them", setDPUs), listed("If the count is wrong", "expected set <key> --dpu-count <count>"))
	NoDPU = define("no_dpu_reported_by_host", "The policy is to manage DPUs, and the host shows none.",
		"Check whether it has any.", listed("If it has", setDPUs), listed("If it has none", "expected set <key> --dpu-policy auto"))
	DPUModeUnknown = define("dpu_nic_mode_unknown", "A DPU's BMC is too old to show the card's mode.",
		"Update the firmware of that DPU's BMC.")
	DPUModeWrong = define("dpu_mode_wrong", "A card is in NIC mode and should be in DPU mode, or the reverse.",
		"Set changes.set_dpu_mode = true and restart Muster, or set the mode yourself and power-cycle the host.",
		listed("If the mode is as you want it", "expected set <key> --dpu-policy <policy>"))
	PFMACMissing = define("dpu_pf0_mac_missing", "A DPU does not show the MAC of the port that its host boots from.",
		"Power the host on so that the DPU boots, or update the firmware of the DPU's BMC. Or import the host with that port in host_nics.")
	BootMACMismatch = define("boot_interface_mac_mismatch", "The entry's primary NIC is the port of none of the host's DPUs.",
		"Import the host with one of its DPUs' ports as the primary NIC, or with no primary.")
	VikingCPLD = define("viking_cpld_version_issue", "This DGX H100 has a CPLD version with which its DPUs cannot be managed.",
		"Install CPLDMB_0 version 0.2.1.9 on it, and drain its power.", probeNow)
	DuplicateSerial = define("duplicate_serial", "Two BMCs report the same serial.",
		"Correct the serial on one of them, unless one is gone.",
		run("If a host's BMC is gone", "expected remove <old-mac>"), run("If a DPU's is", "endpoints delete <old-mac>"),
		run("If that DPU is a machine already", "machines delete <old-mac> --endpoints"),
		listed("If they are nodes of one enclosure, give each entry that serial", "expected set <key> --serial <serial>"))
	DPUClaimedTwice = define("dpu_claimed_twice", "Two hosts list the same DPU.",
		"If the card was moved, reset the old host's BMC so that it stops listing it.", listed("If this entry names it by mistake", setDPUs))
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

// Creation.
var (
	PoolEmpty = define("pool_empty", "A pool, or the admin segment, has nothing left for this host.",
		"Grow that pool or segment in the configuration and restart Muster.")
	CreationBrake = routine("creation_brake", "It waits for its turn to be created.",
		"Wait, or raise or remove site_explorer.machines_created_per_run.")
	IdentityConflict = define("identity_conflict", "Its serial, BMC or boot port belongs to another machine.",
		"Remove the machine that the detail names. If its hardware is still there, it comes back under the id of its present serial.",
		run("To remove it", "machines delete <machine-id>"))
)

// Alerts, which hold nothing back.
var (
	BMCUnreachable = define("bmc_unreachable", "A BMC that was read before can be read no longer. Its last good report is kept.",
		"Check the BMC's power, cable and login.", probeNow)
	SerialMismatch = define("serial_mismatch", "The BMC reports another serial than its entry has.",
		"Check which is right against the label on the hardware.",
		listed("If the BMC is right", "expected set <key> --serial <serial>"), listed("If the entry has another machine's MAC", setMAC))
	EntryRemoved = define("entry_removed", "The machine's entry was removed.",
		"If that was a mistake, import the entry again.", run("If the machine is gone", "machines delete <key> --endpoints"))
	DPUDetached = define("dpu_detached", "The DPU's host no longer lists it.",
		"If the card was moved, its new host takes it over.", run("If it is gone for good", "machines delete <key> --endpoints"))
	BootMACUnknown = define("boot_mac_unknown", "Muster cannot tell which port the host boots from.",
		"Import the host with its boot port in host_nics, marked primary.")
	CertificateChanged = define("certificate_changed", "The BMC shows another certificate than before, and is sent nothing until you accept it.",
		"Find out why, or what else answers at this address.", run("If you know why", "endpoints accept-certificate <key>"))
)
