package expected

import (
	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// keyKinds holds the keys that mean something for one kind only.
var keyKinds = map[string]inventory.Kind{
	"dpu_mode":                    inventory.KindHost,
	"dpu_policy":                  inventory.KindHost,
	"dpu_count":                   inventory.KindHost,
	"fallback_dpu_serial_numbers": inventory.KindHost,
	"interfaces":                  inventory.KindHost,
	"host_nics":                   inventory.KindHost,
	"switch_serial_number":        inventory.KindSwitch,
	"nvos_mac_addresses":          inventory.KindSwitch,
	"nvos_ip_address":             inventory.KindSwitch,
	"shelf_serial_number":         inventory.KindPowerShelf,
}

// entry reads one entry. told is fieldKind unless the kind is merely the default.
func (j *jsonReader) entry(kind inventory.Kind, told fields, v gjson.Result) {
	r := record{kind: kind, where: j.at, mentions: mentions{fields: told}}
	j.object(v, "", entryKeys, func(name, field string, v gjson.Result) {
		if only, ok := keyKinds[name]; ok && only != kind {
			j.warn(j.at, field, "is ignored: it is for a %s, and this is a %s", only, kind)
			return
		}
		switch name {
		case "bmc_mac_address":
			r.mac = j.exactCell(field, v)
		case "bmc_username":
			r.username = j.exactCell(field, v)
		case "bmc_password":
			r.password = j.exactCell(field, v)
		case "chassis_serial_number", "switch_serial_number", "shelf_serial_number", "serial_number":
			j.setOnce(&r.serial, j.exactCell(field, v))
		case "bmc_ip_address":
			r.ip = j.cell(field, v)
		case "bmc_retain_credentials":
			r.retain = j.cell(field, v)
		case "default_pause_ingestion_and_poweron":
			r.paused = j.cell(field, v)
		case "rack_id":
			r.rack = j.cell(field, v)
		case "slot":
			r.slot = j.cell(field, v)
		case "sku_id":
			r.sku = j.cell(field, v)
		case "host_name":
			r.hostName = j.cell(field, v)
		case "dpu_mode":
			r.dpuMode = j.nicoPolicy(j.cell(field, v))
		case "dpu_policy":
			r.dpuPolicy = j.nicoPolicy(j.cell(field, v))
		case "dpu_count":
			r.dpuCount = j.cell(field, v)
		case "fallback_dpu_serial_numbers":
			r.fallbackSerials = j.cells(field, v)
			r.mentions.dpuSerials = allPositions
		case "interfaces", "host_nics":
			ports := j.hostNICs(field, v)
			if len(ports) > 0 && len(r.nics) > 0 {
				j.fail(j.at, field, "host_nics is another name for interfaces: keep one of the two")
			}
			r.nics = append(r.nics, ports...)
			r.mentions.fields |= fieldHostPorts
			r.mentions.dpuPorts = allPositions
		case "bmc_ip_allocation":
			r.ipAllocation = j.cell(field, v)
		case "nvos_mac_addresses":
			r.nvosMACs = j.cells(field, v)
			r.mentions.fields |= fieldNVOSPorts
		case "nvos_ip_address":
			r.nvosIP = j.cell(field, v)
		default:
			j.metadata(&r.metadata, name, field, v)
		}
	})
	j.add(&r)
}

func (j *jsonReader) rack(v gjson.Result) {
	r := rackRecord{where: j.at}
	j.object(v, "", rackKeys, func(name, field string, v gjson.Result) {
		switch name {
		case "rack_id":
			r.id = j.cell(field, v)
		case "rack_profile_id":
			r.profile = j.cell(field, v)
		default:
			j.metadata(&r.metadata, name, field, v)
		}
	})
	j.addRack(&r)
}

// metadata reads the metadata object, or one of its members written beside the other keys.
func (j *jsonReader) metadata(m *metadata, name, field string, v gjson.Result) {
	switch name {
	case "metadata":
		j.object(v, field, metadataKeys, func(name, field string, v gjson.Result) { j.metadata(m, name, field, v) })
	case "name":
		j.setOnce(&m.name, j.cell(field, v))
	case "description":
		j.setOnce(&m.description, j.cell(field, v))
	case "labels":
		m.labels = append(m.labels, j.labelRecords(field, v)...)
		m.allLabels = true
	}
}

// labelRecords reads {"row": "7"} or [{"key": "row", "value": "7"}].
func (j *jsonReader) labelRecords(path string, v gjson.Result) (labels []labelRecord) {
	if v.IsObject() {
		v.ForEach(func(key, value gjson.Result) bool {
			labels = append(labels, labelRecord{cell{field: path, text: key.Str}, j.cell(path+"["+quote(key.Str)+"]", value)})
			return j.fitsList(path, len(labels))
		})
		return labels
	}
	j.array(v, path, func(field string, v gjson.Result) {
		label := labelRecord{key: cell{field: field + ".key", refused: !v.IsObject()}}
		j.object(v, field, labelKeys, func(name, field string, v gjson.Result) {
			if name == "key" {
				label.key = j.cell(field, v)
			} else {
				label.value = j.cell(field, v)
			}
		})
		labels = append(labels, label)
	})
	return labels
}

func (j *jsonReader) hostNICs(path string, v gjson.Result) (nics []nicRecord) {
	j.array(v, path, func(field string, v gjson.Result) {
		nic := nicRecord{field: field, mac: cell{refused: !v.IsObject()}}
		j.object(v, field, nicKeys, func(name, field string, v gjson.Result) {
			switch name {
			case "mac_address":
				nic.mac = j.exactCell(field, v)
			case "nic_type":
				nic.kind = j.cell(field, v)
			case "role":
				nic.role = j.cell(field, v)
			case "ip_allocation":
				nic.allocation = j.cell(field, v)
			case "network_segment_type":
				nic.segmentType = j.cell(field, v)
			case "fixed_ip":
				nic.ip = j.cell(field, v)
			case "bmc_username":
				nic.username = j.exactCell(field, v)
			case "bmc_password":
				nic.password = j.exactCell(field, v)
			case "primary":
				nic.primary = j.cell(field, v)
			}
		})
		nics = append(nics, nic)
	})
	return nics
}

// setOnce fills a value that goes by several keys, which must then agree.
func (j *jsonReader) setOnce(dst *cell, c cell) {
	switch have, got := input.Tidy(dst.text), input.Tidy(c.text); {
	case have == "":
		*dst = c
	case got != "" && got != have:
		j.fail(j.at, c.field, "differs from %s: keep one of the two", dst.field)
	}
}
