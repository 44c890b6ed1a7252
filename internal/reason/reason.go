// Package reason lists why something is not progressing, and what to do about each.
// The labels are public: they appear in the API and in metrics.
package reason

import (
	"maps"
	"slices"
)

// Reason is a stable label. The empty Reason means that nothing is wrong.
type Reason string

var actions = map[Reason]string{}

// define keeps each label beside its next step, so that none can lack one.
func define(label, action string) Reason {
	actions[Reason(label)] = action
	return Reason(label)
}

// Action returns the operator's next step.
func (r Reason) Action() string { return actions[r] }

// All returns every reason, sorted.
func All() []Reason { return slices.Sorted(maps.Keys(actions)) }

// Any phase.
var (
	InternalError = define("internal_error", "Muster fails on this one item and has set it aside, to be tried every ten minutes. Run `muster endpoints clear-error` to try now, and report the error.")
	Paused        = define("paused", "Run `muster resume`, or `muster machines resume` for this machine; or, if its entry sets default_pause_ingestion_and_poweron, import it without.")
)

// DHCP.
var (
	AwaitingDHCP        = define("awaiting_dhcp", "Check that the BMC has power and link, that its MAC is the one in the entry, and that its switch relays DHCP to Muster. For a BMC with a static address, give the entry a bmc_ip_address.")
	SegmentFull         = define("segment_full", "Widen the segment's prefix in the configuration and restart Muster, or free addresses with `muster endpoints delete`.")
	NoReservation       = define("no_reservation", "The segment serves reservations only. Give the entry a bmc_ip_address, or set allocation_strategy = \"dynamic\".")
	ReservationMismatch = define("reservation_mismatch", "Import the entry with a bmc_ip_address in the segment where the BMC now is, or with none.")
	AddressInUse        = define("address_in_use", "Another device answers on the reserved address. Remove it, or import the entry with another bmc_ip_address.")
)

// Exploration. The first twelve are the Redfish client's error classes.
var (
	ConnectionRefused      = define("connection_refused", "A BMC that is still starting needs only time. Otherwise check that Redfish is enabled, on the port in site_explorer.override_target_port.")
	ConnectionTimeout      = define("connection_timeout", "Check the route and firewall between Muster and the BMC. If it accepts connections and stays silent, reset the BMC.")
	Unreachable            = define("unreachable", "Check the BMC's power and cable, and the route to its segment.")
	LegacyTLS              = define("legacy_tls", "Update the BMC's firmware, or set site_explorer.allow_legacy_tls = true.")
	CertificateRejected    = define("certificate_rejected", "If you know why the certificate changed, run `muster endpoints accept-certificate`. With site_explorer.bmc_ca_file, give the BMC a certificate from that CA.")
	NotRedfish             = define("not_redfish", "Something other than Redfish answers here. Check the entry's MAC and address, and that Redfish is enabled.")
	Unauthorized           = define("unauthorized", "Import the entry with the right login. Muster sends at most two failing logins per cool-down, so that the BMC does not lock.")
	PasswordChangeRequired = define("password_change_required", "The login is right, but the BMC wants a new password first. Set credentials.rotate, or change the password yourself and import it.")
	BMCBusy                = define("bmc_busy", "Muster waits as long as the BMC asks. If this lasts, look for other clients that hold sessions on it.")
	DPUNotReady            = define("dpu_not_ready", "The DPU is still booting. If this lasts, power-cycle its host.")
	ReplyTooLarge          = define("reply_too_large", "The BMC sends more than any real inventory holds. Reset it, or update its firmware.")
	RedfishError           = define("redfish_error", "Look at it with `muster probe`. If the error lasts, reset the BMC or update its firmware.")

	MissingCredentials = define("missing_credentials", "No entry has this MAC, so no login was tried. If the device is yours, import an entry for it.")
	PasswordDoesNotFit = define("password_does_not_fit", "Choose a site password within the BMC's limits, or import the entry with bmc_retain_credentials. Nothing was written to the BMC.")
	PasswordNotChanged = define("password_not_changed", "Check the new password against the BMC's complexity and history rules. Muster keeps trying, and keeps both passwords until it knows which one holds.")
	NotABMC            = define("not_a_bmc", "Nothing to do. If it is a BMC after all, run `muster endpoints refresh` once its Redfish service is up.")
)

// Identification.
var (
	NotExpected          = define("not_expected", "Import an entry with this BMC's MAC, or forget the BMC with `muster endpoints delete`.")
	KindMismatch         = define("kind_mismatch", "The entry's MAC belongs to another kind of device. Correct the MAC, or move the entry to the right list.")
	AwaitingPreingestion = define("awaiting_preingestion", "Run `muster explain` on the BMC named in the detail.")
	SystemMissing        = define("host_system_report_missing", "The BMC lists no system. Reset it, or update its firmware.")
	DevicesIncomplete    = define("device_list_incomplete", "Muster probes again by itself. If the read keeps failing, reset the BMC, or set dpu_count in the entry.")
	DPUNotFound          = define("dpu_not_found", "Check the management cable of that DPU. To go on without it, import the host with a lower dpu_count, or with fallback_dpu_serial_numbers that name the DPUs to manage.")
	DPUCountShort        = define("dpu_count_short", "If the cards are fitted, reset the host's BMC so that it lists them, or name them in fallback_dpu_serial_numbers. Otherwise correct dpu_count.")
	NoDPU                = define("no_dpu_reported_by_host", "Name its DPUs in fallback_dpu_serial_numbers, or import it with dpu_policy \"auto\" if it has none.")
	DPUModeUnknown       = define("dpu_nic_mode_unknown", "Update the firmware of the DPU's BMC, which is too old to show its mode.")
	DPUModeWrong         = define("dpu_mode_wrong", "Set changes.set_dpu_mode = true, or set the mode yourself and power-cycle the host. If the mode is as you want it, change the host's dpu_policy.")
	PFMACMissing         = define("dpu_pf0_mac_missing", "Power the host on so that the DPU boots, or update the firmware of the DPU's BMC.")
	BootMACMismatch      = define("boot_interface_mac_mismatch", "Import the host with one of its DPUs' ports as the primary NIC, or with no primary.")
	VikingCPLD           = define("viking_cpld_version_issue", "Install CPLDMB_0 version 0.2.1.9 on this DGX H100 and drain its power.")
	DuplicateSerial      = define("duplicate_serial", "Correct the serial on one of them. If one BMC is gone, remove its entry, or for a DPU run `muster endpoints delete` on it (`muster machines delete --endpoints` once it is a machine).")
	DPUClaimedTwice      = define("dpu_claimed_twice", "Correct fallback_dpu_serial_numbers. If the card was moved, reset the old host's BMC so that it stops listing it.")
	DPUSerialMissing     = define("dpu_serial_missing", "Update or reset the DPU's BMC: without a serial it cannot be paired.")
	DPUUnclaimed         = define("dpu_unclaimed", "If its host is still on its way, wait. Otherwise import the host, or name this serial in its fallback_dpu_serial_numbers.")
	AwaitingHost         = define("awaiting_host", "Run `muster explain` on the host named in the detail.")
	DPUNotManaged        = define("dpu_not_managed", "Nothing to do: the card is in NIC mode, or its host's entry leaves it out.")
)

// Creation.
var (
	PoolEmpty        = define("pool_empty", "Grow that pool or segment in the configuration and restart Muster.")
	CreationBrake    = define("creation_brake", "Wait, or raise or remove site_explorer.machines_created_per_run.")
	IdentityConflict = define("identity_conflict", "Remove the other machine with `muster machines delete`. If its hardware is still there, it comes back under the id of its present serial.")
)

// Alerts, which hold nothing back.
var (
	BMCUnreachable     = define("bmc_unreachable", "Check the BMC's power, cable and login. The last good report is kept meanwhile.")
	SerialMismatch     = define("serial_mismatch", "Check which is right against the label on the hardware, and import the corrected entry.")
	EntryRemoved       = define("entry_removed", "Import the entry again, or remove the machine with `muster machines delete`.")
	DPUDetached        = define("dpu_detached", "If the card is gone for good, remove it with `muster machines delete --endpoints`. If it was moved, its new host takes it over.")
	BootMACUnknown     = define("boot_mac_unknown", "Import the host with its boot port in host_nics, marked primary.")
	CertificateChanged = define("certificate_changed", "If you know why it changed, run `muster endpoints accept-certificate`. Otherwise find out what answers at this address.")
)
