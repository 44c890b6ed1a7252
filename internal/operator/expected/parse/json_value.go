package parse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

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
		"metadata", "name", "description", "labels", "host_name", "rack_id", "slot", "sku_id", "switch_port",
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

// object passes on each known member that is not null, with its name and its path in the entry.
func (j *jsonReader) object(v gjson.Result, path string, known *keys, member func(name, field string, v gjson.Result)) {
	if !v.IsObject() {
		j.Fail(j.At, path, "want an object, not %s", describe(v))
		return
	}
	seen := make([]string, 0, 16)
	for key, value := range v.ForEach {
		where := j.At
		if known == documentKeys {
			where = j.lineOf(key)
		}
		name := known.resolve(key.Str)
		field := name
		if path != "" {
			field = path + "." + name
		}
		switch {
		case name == "":
			j.unknownKey(where, key.Str, known)
		case slices.Contains(seen, name): // most parsers would keep the last in silence
			j.Fail(where, field, "is given twice: keep one")
		default:
			seen = append(seen, name)
			if value.Type != gjson.Null {
				member(name, field, value)
			}
		}
	}
}

// array passes on each item with its path. A lone value counts as a list of one, which is how
// PowerShell writes such a list.
func (j *jsonReader) array(v gjson.Result, path string, item func(field string, v gjson.Result)) {
	if !v.IsArray() {
		if v.Type != gjson.String || input.Tidy(v.Str) != "" {
			item(path, v)
		}
		return
	}
	i := 0
	v.ForEach(func(_, value gjson.Result) bool {
		item(path+"["+strconv.Itoa(i)+"]", value)
		i++
		return j.fitsList(path, i)
	})
}

// fitsList refuses a list within an entry that has grown too long.
func (j *jsonReader) fitsList(path string, items int) bool {
	if items > expected.MaxListItems {
		j.Fail(j.At, path, "has more than %d items", expected.MaxListItems)
	}
	return items <= expected.MaxListItems
}

// cell takes a number or a boolean as it is written: an all-digit serial often loses its quotes.
func (j *jsonReader) cell(field string, v gjson.Result) expected.Cell {
	switch v.Type {
	case gjson.String:
		return expected.Cell{Field: field, Text: v.Str}
	case gjson.Null:
		return expected.Cell{Field: field}
	case gjson.JSON:
		j.Fail(j.At, field, "want a single value, not %s", describe(v))
		return expected.Cell{Field: field, Refused: true}
	default:
		return expected.Cell{Field: field, Text: v.Raw}
	}
}

// exactCell is for values of which every character counts. A number other than plain digits has
// been through some program's arithmetic, and a boolean may once have been "yes".
func (j *jsonReader) exactCell(field string, v gjson.Result) expected.Cell {
	if v.IsBool() || v.Type == gjson.Number && strings.ContainsAny(v.Raw, "-+.eE") {
		j.Fail(j.At, field, "want text in quotes, not %s", describe(v))
		return expected.Cell{Field: field, Refused: true}
	}
	return j.cell(field, v)
}

func (j *jsonReader) cells(path string, v gjson.Result) (cells []expected.Cell) {
	j.array(v, path, func(field string, v gjson.Result) { cells = append(cells, j.exactCell(field, v)) })
	return cells
}

// describe names a value's type without showing the value.
func describe(v gjson.Result) string {
	switch {
	case v.IsArray():
		return "an array"
	case v.IsObject():
		return "an object"
	case v.IsBool():
		return "true or false"
	case v.Type == gjson.Number:
		return "a number"
	case v.Type == gjson.String:
		return "text"
	}
	return "null"
}
