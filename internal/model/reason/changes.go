package reason

const (
	nothingToDo = "Nothing to do."
	flashEnded  = "endpoints flash-ended <key>"
)

// Preingestion and init, while all goes well.
var (
	AwaitingReport = routine("awaiting_report", "A fresh report is on its way.",
		"Nothing to do. If this lasts, an alert says why the BMC cannot be read.")
	AwaitingLogin = routine("awaiting_login", "The BMC's login is being checked or changed.",
		"Nothing to do. If this lasts, an alert says why.")
	AwaitingDPUs = routine("awaiting_dpus", "The host waits for its DPUs to be ready.",
		"Nothing to do, unless a DPU is held back: `muster explain` follows the chain to it.")
	SettingClock  = routine("setting_clock", "The BMC's clock is being set.", nothingToDo)
	FirmwareQueue = routine("firmware_queue", "It waits for its turn to be flashed or reset.",
		"Wait, or raise firmware_global.concurrency_limit.")
	UploadQueue = routine("upload_queue", "It waits for its turn to be sent an image.",
		"Wait, or raise firmware_global.max_uploads.")
	FirmwareCanary = routine("firmware_canary", "It waits for a later wave of its image. Each success widens the wave.",
		nothingToDo)
	HostBusy = routine("host_busy", "A host and its DPUs are flashed and restarted one at a time.",
		"Nothing to do, unless the other part is blocked on its flash: `muster status` shows that.")
	RackBusy = routine("rack_busy", "A rack's switches are flashed one at a time, and so are its power shelves.",
		"Nothing to do, unless another one is blocked on its flash: `muster status` shows that.")
	PowerQueue = routine("power_queue", "It waits for its turn to be powered on.",
		"Wait, or lower changes.power_on_interval.")
	UpdatingFirmware = routine("updating_firmware", "Its firmware is being updated.",
		"Nothing to do. Leave the machine's power alone meanwhile.")
	AwaitingFlashEnd = routine("awaiting_flash_end",
		"The BMC shows an update in progress, and the next change waits for it.",
		"Nothing to do. Leave the machine's power alone meanwhile.")
	ChangingDPUMode = routine("changing_dpu_mode",
		"A card's mode is being changed, which takes a power cycle of the host.",
		nothingToDo, run("If changes are paused", "resume"))
	Configuring      = routine("configuring", "Its BIOS and boot settings are being read and staged.", nothingToDo)
	Booting          = routine("booting", "It is being powered on or restarted.", nothingToDo)
	AwaitingBootDHCP = routine("awaiting_boot_dhcp", "The host has yet to ask for an address on its boot port.",
		nothingToDo)
)

// Preingestion and init, when something goes wrong.
var (
	ClockStuck = define("clock_stuck", "The BMC's clock is wrong, and Muster could not set it.",
		"Check the BMC's NTP settings and the servers in dhcp.ntp_servers, or set its clock yourself.",
		run("Then", clearError))
	FirmwareImageBad = define("firmware_image_bad",
		"The image's file is missing, or does not match its checksum. Nothing was sent to the BMC.",
		"Put the right file in place, or correct its checksum in [host_models].",
		run("Then, to try at once", clearError))
	FirmwareFailed = define("firmware_failed", "Every allowed attempt to flash it has failed.",
		"Read the BMC's own log, and check that the image is for this model.",
		run("To allow more attempts", clearError))
	FirmwareLate = define("firmware_late",
		"A flash or the restart after it is overdue. Muster keeps watching, and will not flash again meanwhile.",
		"Check the BMC. Leave the machine's power alone until you are sure that no flash is running.",
		run("To send a power action again that had no effect", clearError),
		run("If the task hangs or the BMC is dead, and nothing is being written", flashEnded))
	FlashUnconfirmed = define("flash_unconfirmed",
		"A flash may still be running, so nothing is reset, switched or flashed. Muster keeps watching.",
		"Look at the BMC's own update page or log, and leave the machine's power alone meanwhile.",
		run("Once you are sure that nothing is being written", flashEnded))
	HostLeftOff = define("host_left_off", "Muster switched the host off, and cannot switch it on again yet.",
		"Remove the cause that the detail gives, and Muster switches it on. Or switch it on yourself.",
		run("To see the cause", "explain <key>"))
	RolloutStopped = define("rollout_stopped", "Its image has failed on several BMCs in a row, and goes to no more.",
		"Find out why the image fails, and name another in [host_models] if it is at fault.",
		run("To see the last error", "rollouts list"), run("To go on with the same image", "rollouts resume <rollout>"))
	DPUModeUnchanged = define("dpu_mode_unchanged", "Muster could not change a card's mode.",
		"Drain the host's power, or set the card's mode yourself.", run("Then", clearError))
	ChangeRefused = define("change_refused", "The BMC refuses a change.",
		"Check the BMC's answer in the detail against the configuration, and that the account may make changes. "+
			"Muster keeps trying.")
	BMCLockdown = define("bmc_lockdown", "The BMC is in lockdown, and refuses changes. That counts against no image.",
		"Lift the lockdown in the BMC's own settings. Muster keeps trying.", run("Then, to try at once", clearError))
	Leak = define("leak_detected", "A leak detector reports coolant, so Muster does not power the host on or restart it.",
		"Follow your site's procedure for leaks. Muster goes on once every detector is dry; no waiver lifts this.",
		run("Then, to look at once", clearError))
	LeakUnknown = define("leak_unknown",
		"Muster cannot tell whether the host has a leak, so it neither powers it on nor switches it off.",
		"Enable the detector, or reset the BMC if its sensors cannot be read. Muster keeps trying. "+
			"If the host is off and you know that it is dry, power it on yourself.")
	HostStaysOff = define("host_stays_off", "Muster has asked the BMC to power the host on, and it is still off.",
		"Check its power supplies and the BMC's log. It goes on once it runs.", run("To ask again", clearError))
	BIOSUnknown = define("bios_attribute_unknown", "The configuration names a BIOS attribute that the machine lacks.",
		"Correct the model's bios table and restart Muster; the BMC's Bios resource lists its attributes.")
	NoBootOption = define("no_boot_option", "The host offers no way to boot from its boot port.",
		"Enable network boot on that port in the BIOS, as through the model's bios table.", run("Then", clearError))
	RestartNeeded = define("restart_needed", "Its settings are staged, and Muster may not switch its power.",
		"Restart the machine yourself, or set init.power = true and restart Muster.")
	InitLate = define("init_late", "A step of init is overdue. Muster keeps watching.",
		"Look at the machine's console.", run("To start its init again", clearError))
)

// Alerts of preingestion.
var (
	ClockSkew = define("clock_skew", "The BMC's clock is wrong.",
		"Set it yourself, or set changes.repair_clock = true and restart Muster.",
		run("Then, for a ready machine", "machines reprocess <key>"))
	FirmwareUnverified = define("firmware_unverified", "Its firmware could not be checked against the configuration.",
		"Compare current_version_reported_as with the ids, names and versions that the BMC reports. "+
			"Correct the pattern, or remove the component's table, and restart Muster. "+
			"If the inventory could not be read whole, the report's warnings say why.",
		run("To see the BMC's firmware", "endpoints show <key> -o json"))
	FirmwareOutdated = define("firmware_outdated", "Its firmware is older than the configuration asks.",
		"Update it yourself, or set firmware_global.autoupdate = true and restart Muster.",
		run("Then, for a ready machine", "machines reprocess <key>"))
)
