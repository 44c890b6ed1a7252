package reason

// Preingestion and init, while all goes well.
var (
	AwaitingReport   = define("awaiting_report", "Nothing to do: a fresh report is on its way. If this lasts, an alert says why the BMC cannot be read.")
	AwaitingLogin    = define("awaiting_login", "Nothing to do: the BMC's login is being checked or changed. If this lasts, an alert says why.")
	AwaitingDPUs     = define("awaiting_dpus", "Run `muster explain` on the DPU named in the detail.")
	SettingClock     = define("setting_clock", "Nothing to do.")
	FirmwareQueue    = define("firmware_queue", "Wait, or raise firmware_global.concurrency_limit.")
	FirmwareCanary   = define("firmware_canary", "Nothing to do: the image goes to the fleet once it has worked on one BMC.")
	HostBusy         = define("host_busy", "Nothing to do: a host and its DPUs are flashed and restarted one at a time.")
	PowerQueue       = define("power_queue", "Wait, or lower changes.power_on_interval.")
	UpdatingFirmware = define("updating_firmware", "Nothing to do. Leave the machine's power alone meanwhile.")
	ChangingDPUMode  = define("changing_dpu_mode", "Nothing to do, unless changes are paused: then run `muster resume`.")
	Configuring      = define("configuring", "Nothing to do.")
	Booting          = define("booting", "Nothing to do.")
	AwaitingBootDHCP = define("awaiting_boot_dhcp", "Nothing to do: the host has yet to ask for an address on its boot port.")
)

// Preingestion and init, when it does not.
var (
	ClockStuck       = define("clock_stuck", "Check the BMC's NTP settings and the servers in dhcp.ntp_servers, or set its clock yourself. Then run `muster endpoints clear-error`.")
	FirmwareImageBad = define("firmware_image_bad", "Put the right file in place, or correct its checksum in [host_models]. Nothing was sent to the BMC.")
	FirmwareFailed   = define("firmware_failed", "Read the BMC's own log, and check that the image is for this model. `muster endpoints clear-error` allows more attempts.")
	FirmwareLate     = define("firmware_late", "Muster keeps watching, and will not flash again meanwhile. Check the BMC; if it is dead or its task hangs, drain the machine's power. `muster endpoints clear-error` sends a power action again; for a task that never ends, it flashes again.")
	RolloutStopped   = define("rollout_stopped", "Find out why the image fails. Then name another in [host_models], or run `muster rollouts resume`.")
	DPUModeUnchanged = define("dpu_mode_unchanged", "Drain the host's power, or set the card's mode yourself. Then run `muster endpoints clear-error` on this BMC.")
	ChangeRefused    = define("change_refused", "Check the BMC's answer in the detail against the configuration, and that the account may make changes. Muster keeps trying.")
	BIOSUnknown      = define("bios_attribute_unknown", "Correct the model's bios table; the BMC's Bios resource lists its attributes.")
	NoBootOption     = define("no_boot_option", "Enable network boot on that port in the BIOS, as through the model's bios table. Then run `muster endpoints clear-error`.")
	RestartNeeded    = define("restart_needed", "Restart the machine yourself, or set init.power = true.")
	InitLate         = define("init_late", "Look at the machine's console. Muster keeps watching; `muster endpoints clear-error` starts its init again.")
)

// Alerts of preingestion.
var (
	ClockSkew        = define("clock_skew", "Set changes.repair_clock = true and, for a ready machine, run `muster machines reprocess`; or set the clock yourself.")
	FirmwareOutdated = define("firmware_outdated", "Set firmware_global.autoupdate = true and, for a ready machine, run `muster machines reprocess`; or update it yourself.")
)
