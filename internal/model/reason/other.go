package reason

// Any phase.
var (
	InternalError = define("internal_error", "Muster fails on this one BMC, and tries it again every ten minutes.",
		"Report the error, with Muster's log.", run("To try now", clearError))
	Paused = define("paused", "An operator holds it, or holds all changes to hardware.",
		"If its entry sets default_pause_ingestion_and_poweron, import it without.",
		run("If this machine was paused", "machines resume <key>"), run("If all changes are paused", "resume"))
)

// Creation.
var (
	PoolEmpty = define("pool_empty", "A pool, or the admin segment, has nothing left for this host.",
		"Grow that pool or segment in the configuration and restart Muster.")
	CreationBrake = routine("creation_brake", "It waits for its turn to be created.",
		"Wait, or raise or remove site_explorer.machines_created_per_run.")
	IdentityConflict = define("identity_conflict", "Its serial, BMC or boot port belongs to another machine.",
		"Remove the machine that the detail names. If its hardware is still there, "+
			"it comes back under the id of its present serial.",
		run("To remove it", "machines delete <machine-id>"))
)

// Alerts, which hold nothing back.
var (
	BMCUnreachable = define("bmc_unreachable",
		"A BMC that was read before can be read no longer. Its last good report is kept.",
		"Check the BMC's power, cable and login.", probeNow)
	SerialMismatch = define("serial_mismatch", "The BMC reports another serial than its entry has.",
		"Check which is right against the label on the hardware.",
		listed("If the BMC is right", "expected set <key> --serial <serial>"),
		listed("If the entry has another machine's MAC", setMAC))
	EntryRemoved = define("entry_removed", "The machine's entry was removed.",
		"If that was a mistake, import the entry again.",
		run("If the machine is gone", "machines delete <key> --endpoints"))
	DPUDetached = define("dpu_detached", "The DPU's host no longer lists it.",
		"If the card was moved, its new host takes it over.",
		run("If it is gone for good", "machines delete <key> --endpoints"))
	BootMACUnknown = define("boot_mac_unknown", "Muster cannot tell which port the host boots from.",
		"Import the host with its boot port in host_nics, marked primary.")
	CertificateChanged = define("certificate_changed",
		"The BMC shows another certificate than before, and is sent nothing until you accept it.",
		"Find out why, or what else answers at this address.",
		run("If you know why", "endpoints accept-certificate <key>"))
)
