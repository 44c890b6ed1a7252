package parse

import (
	"cmp"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/input"
)

// keys are those that one sort of object may have.
type keys struct {
	names []string
	// byName finds a key by its exact or its folded name.
	byName map[string]string
	// nearMisses are names that Muster's own output has for a key. They are too unlike it to be
	// caught as typos, and too likely to be ignored in silence.
	nearMisses map[string]string
}

func newKeys(nearMisses map[string]string, names ...string) *keys {
	k := &keys{names: names, byName: map[string]string{}, nearMisses: nearMisses}
	for _, name := range names {
		k.byName[name], k.byName[input.Fold(name)] = name, name
	}
	return k
}

// resolve ignores letter case and separators, so that bmcMacAddress is bmc_mac_address. An unknown key gives "".
func (k *keys) resolve(written string) string {
	if name, ok := k.byName[written]; ok {
		return name
	}
	return k.byName[input.Fold(written)]
}

// Keys that NICo has and Muster does not use are listed too, so that they pass for no typo.
var (
	documentKeys = newKeys(
		map[string]string{"machines": "expected_machines", "hosts": "expected_machines",
			"switches": "expected_switches", "power_shelves": "expected_power_shelves", "racks": "expected_racks"},
		"expected_machines", "expected_switches", "expected_power_shelves", "expected_racks",
		"expected_machines_count", "expected_switches_count", "expected_power_shelves_count", "expected_racks_count")
	entryKeys = newKeys(
		map[string]string{"bmc_ip": "bmc_ip_address", "nics": "host_nics", "rack": "rack_id", "sku": "sku_id",
			"paused": "default_pause_ingestion_and_poweron", "retain_credentials": "bmc_retain_credentials",
			"fallback_dpu_serials": "fallback_dpu_serial_numbers"},
		"bmc_mac_address", "bmc_username", "bmc_password", "bmc_ip_address", "bmc_retain_credentials",
		"chassis_serial_number", "switch_serial_number", "shelf_serial_number", "serial_number",
		"metadata", "name", "description", "labels", "host_name", "rack_id", "slot", "sku_id",
		"default_pause_ingestion_and_poweron", "dpu_mode", "dpu_policy", "dpu_count",
		"fallback_dpu_serial_numbers", "interfaces", "host_nics", "bmc_ip_allocation", "nvos_mac_addresses",
		"nvos_ip_address",
		"id", "dpf_enabled", "host_lifecycle_profile", "nvos_username", "nvos_password")
	rackKeys     = newKeys(nil, "rack_id", "rack_profile_id", "metadata", "name", "description", "labels")
	metadataKeys = newKeys(nil, "name", "description", "labels")
	labelKeys    = newKeys(nil, "key", "value")
	nicKeys      = newKeys(nil, "mac_address", "fixed_ip", "primary", "nic_type", "bmc_username", "bmc_password",
		"role", "ip_allocation", "network_segment_type", "fixed_mask", "fixed_gateway")
)

type guess struct {
	keys    *keys
	written string
}

// unknownKey warns of a key that looks like a typo. Any other is the operator's own business.
func (j *jsonReader) unknownKey(where, written string, known *keys) {
	const mostGuesses = 10_000 // real files repeat a few keys
	meant, ok := j.guesses[guess{known, written}]
	if !ok && len(j.guesses) < mostGuesses && len(written) <= expected.MaxText {
		closest, _ := input.Closest(written, known.names)
		meant = cmp.Or(known.nearMisses[written], closest)
		j.guesses[guess{known, written}] = meant
	}
	if len(meant) > len("id") { // every short word is one letter from it
		j.Warn(where, expected.Quote(written), "this key is ignored; did you mean %s?", meant)
	}
}
