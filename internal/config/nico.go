package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
)

// nicoAliases maps NICo's name for a key to Muster's.
var nicoAliases = map[string]string{
	"site_explorer.dpu_mode":                              "site_explorer.dpu_policy",
	"machine_state_controller.controller.max_concurrency": "state_controller.max_concurrency",
}

// OwnKey returns Muster's name for a key that NICo names otherwise, and any other key as it is.
func OwnKey(name string) string { return cmp.Or(nicoAliases[name], name) }

const (
	nicoImage    = "host_models.*.components.*.known_firmware.*."
	noCycle      = "work starts on an event, not in a cycle"
	noAgents     = "Muster waits for no agent; init.step_timeout bounds a step"
	stepTimeout  = "init.step_timeout bounds a step"
	scraped      = "metrics are read when they are scraped"
	chooseHosts  = "to choose the hosts that are updated, set autoupdate with changes.racks or changes.labels"
	asIdentified = "switches and shelves are created as they are identified"
)

// nicoIgnored maps NICo's keys that can safely be ignored to the reason.
var nicoIgnored = map[string]string{
	"admin_lock_admission_permits":                "Muster takes no lock on a segment",
	"site_explorer.switches_created_per_run":      asIdentified,
	"site_explorer.power_shelves_created_per_run": asIdentified,
	"site_explorer.machine_creation_concurrency":  "hosts are created in batches of up to pipeline.batch_size",
	"site_explorer.reset_rate_limit":              "Muster resets nothing to cure a failed probe",
	"site_explorer.explore_mode":                  "Muster has one Redfish client",
	"site_explorer.allow_changing_bmc_proxy":      "bmc_proxy changes only with the file",
	"site_explorer.admin_segment_type_non_dpu":    "only a host with DPUs is given an admin address",

	"firmware_global.host_firmware_upgrade_retry_interval": "max_attempts bounds the retries of an update",
	"firmware_global.instance_updates_manual_tagging":      "a ready machine is updated only when you reprocess it",
	"firmware_global.firmware_download_cache_directory":    "Muster keeps no downloaded image on disk",
	nicoImage + "mandatory_upgrade_from_priority":          "preingest_upgrade_when_below decides what is updated",
	"firmware_global.hgx_bmc_gpu_reboot_delay":             "reset_timeout bounds the wait for a new version",
	"firmware_global.max_concurrent_bfb_copies":            "Muster installs no operating system on a DPU",

	"machine_state_controller.dpu_up_threshold":                       noAgents,
	"machine_state_controller.scout_reporting_timeout":                noAgents,
	"machine_state_controller.waiting_for_measurements_timeout":       noAgents,
	"machine_state_controller.uefi_boot_wait":                         stepTimeout,
	"machine_state_controller.max_bios_config_retries":                stepTimeout,
	"machine_state_controller.polling_bios_setup_stuck_threshold":     stepTimeout,
	"machine_state_controller.boot_interface_observation_interval":    "the boot order is read during init only",
	"machine_state_controller.controller.processor_log_interval":      noCycle,
	"machine_state_controller.controller.metric_emission_interval":    scraped,
	"machine_state_controller.controller.metric_hold_time":            scraped,
	"machine_state_controller.dpu_wait_time":                          noAgents,
	"machine_state_controller.power_down_wait":                        "Muster reads the power state from the BMC",
	"machine_state_controller.failure_retry_time":                     noAgents,
	"machine_state_controller.controller.iteration_time":              noCycle,
	"machine_state_controller.controller.processor_dispatch_interval": noCycle,
	"machine_state_controller.controller.max_object_handling_time":    noAgents,
}

// nicoFixed holds NICo's keys of which Muster honours one value only. To ignore another would
// touch hardware in a way that the operator ruled out.
var nicoFixed = map[string]struct {
	only   any
	advice string
}{
	"site_explorer.enabled": {true, "to run without exploring, leave explorer out of serve --roles"},
	"site_explorer.create_machines": {true,
		"to hold hosts back, set default_pause_ingestion_and_poweron in their entries"},
	"site_explorer.create_switches":                {true, "to create no switches, leave them out of the inventory"},
	"site_explorer.create_power_shelves":           {true, "to create no shelves, leave them out of the inventory"},
	"site_explorer.rotate_switch_nvos_credentials": {false, "Muster changes only the passwords of BMCs"},

	"firmware_global.host_enable_autoupdate":  {[]any{}, chooseHosts},
	"firmware_global.host_disable_autoupdate": {[]any{}, chooseHosts},
	"firmware_global.requires_manual_upgrade": {false, "to approve updates, leave autoupdate off or use muster pause"},
	"host_models.*.explicit_start_needed":     {false, "to approve updates, leave autoupdate off or use muster pause"},

	nicoImage + "script": {"",
		"Muster runs no update script: give a filename or url, or update this component by other means"},
	nicoImage + "pre_update_resets": {false,
		"Muster does not reset before an update: reset the machines by other means first"},
	nicoImage + "install_only_specified": {false,
		"Muster installs all of an image: give one that holds only this component"},
	nicoImage + "preingestion_exclusive_config": {false,
		"Muster installs the default image: mark this one default = true if it is the one to install"},
}

// translateNICo rewrites the keys that only NICo has, so that decode sees none of them.
func (l *loader) translateNICo(doc table) {
	for alias, own := range sorted(nicoAliases) {
		take(doc, "", strings.Split(alias, "."), func(from key, _ table, value any) {
			to := key(own)
			if l.lines[to] > 0 {
				l.fail(from, "is another name for %s, which line %d sets: keep one of the two", to, l.lines[to])
				return
			}
			l.aliases[to] = from
			put(doc, strings.Split(own, "."), value)
		})
	}
	for pattern, why := range sorted(nicoIgnored) {
		take(doc, "", strings.Split(pattern, "."), func(k key, _ table, _ any) { l.warn(k, "has no effect: %s", why) })
	}
	for pattern, rule := range sorted(nicoFixed) {
		take(doc, "", strings.Split(pattern, "."), func(k key, _ table, value any) {
			if reflect.DeepEqual(value, rule.only) {
				l.warn(k, "has no effect: Muster always works this way")
			} else {
				l.fail(k, "this value is not supported, so remove the key; %s", rule.advice)
			}
		})
	}
	take(doc, "", strings.Split(nicoImage+"filenames", "."), l.translateFilenames)
	if rest, ok := doc["machine_state_controller"].(table); ok {
		delete(doc, "machine_state_controller")
		l.refuseRest("machine_state_controller", rest)
	}
}

func (l *loader) translateFilenames(k key, image table, value any) {
	switch files, ok := value.([]any); {
	case ok && len(files) == 0:
	case ok && len(files) == 1 && image["filename"] == nil:
		image["filename"] = files[0]
	default:
		l.fail(k,
			"Muster uploads one file per image, not a chain: give one filename, and step through the versions one at a time")
		l.failed[k.parent().child("filename")] = true
	}
}

// refuseRest reports what is left in a table that only NICo has.
func (l *loader) refuseRest(k key, rest table) {
	known := []string{"controller", "max_concurrency"}
	for _, pattern := range slices.Sorted(maps.Keys(nicoIgnored)) {
		known = append(known, pattern[strings.LastIndex(pattern, ".")+1:])
	}
	for name, value := range sorted(rest) {
		if inner, ok := value.(table); ok && name == "controller" {
			l.refuseRest(k.child(name), inner)
		} else if meant, ok := input.Closest(name, known); ok && meant != name {
			l.fail(k.child(name), "unknown key; did you mean %s?", meant)
		} else {
			l.fail(k.child(name), "unknown key; did you mean state_controller.max_concurrency?")
		}
	}
}

// take removes each value that the pattern matches and passes it on. A * is any name or index.
func take(value any, k key, pattern []string, found func(k key, parent table, value any)) {
	if items, ok := value.([]any); ok && pattern[0] == "*" {
		for i, item := range items {
			take(item, k.index(i), pattern[1:], found)
		}
	}
	entries, _ := value.(table)
	for name, inner := range sorted(entries) {
		switch {
		case pattern[0] != "*" && pattern[0] != name:
		case len(pattern) > 1:
			take(inner, k.child(name), pattern[1:], found)
		default:
			delete(entries, name)
			found(k.child(name), entries, inner)
		}
	}
}
