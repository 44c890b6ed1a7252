package parse

import (
	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// keyKinds holds the keys that mean something for one kind only.
var keyKinds = expected.ByWord(map[inventory.Kind]string{
	inventory.KindHost:       "dpu_mode dpu_policy dpu_count fallback_dpu_serial_numbers interfaces host_nics",
	inventory.KindSwitch:     "switch_serial_number nvos_mac_addresses nvos_ip_address",
	inventory.KindPowerShelf: "shelf_serial_number",
})

// entry reads one entry. told is FieldKind unless the kind is merely the default.
func (j *jsonReader) entry(kind inventory.Kind, told expected.Fields, v gjson.Result) {
	r := &j.record
	*r = expected.Record{Kind: kind, Where: j.At, Mentions: expected.Mentions{Fields: told}, Ports: r.Ports[:0]}
	j.object(v, "", entryKeys, func(name, field string, v gjson.Result) {
		if only, ok := keyKinds[name]; ok && only != kind {
			j.Warn(j.At, field, "is ignored: it is for a %s, and this is a %s", only, kind)
			return
		}
		switch name {
		case "bmc_mac_address", "bmc_username", "bmc_password":
			*singleCells[columnKey(name)](r) = j.exactCell(field, v)
		case "bmc_ip_address", "bmc_retain_credentials", "default_pause_ingestion_and_poweron",
			"rack_id", "slot", "sku_id", "switch_port", "host_name", "dpu_count", "nvos_ip_address":
			*singleCells[columnKey(name)](r) = j.cell(field, v)
		case "dpu_mode", "dpu_policy":
			*singleCells[columnKey(name)](r) = j.nicoPolicy(j.cell(field, v))
		case "chassis_serial_number", "switch_serial_number", "shelf_serial_number", "serial_number":
			j.setOnce(&r.Serial, j.exactCell(field, v))
		case "fallback_dpu_serial_numbers":
			r.FallbackSerials = j.cells(field, v)
			r.Mentions.DPUSerials = expected.AllPositions
		case "interfaces", "host_nics":
			before := len(r.Ports)
			r.Ports = j.appendPorts(r.Ports, field, v)
			if before > 0 && len(r.Ports) > before {
				j.Fail(j.At, field, "host_nics is another name for interfaces: keep one of the two")
			}
			r.Mentions.Fields |= expected.FieldHostPorts
			r.Mentions.DPUPorts = expected.AllPositions
		case "bmc_ip_allocation":
			r.IPAllocation = j.cell(field, v)
		case "nvos_mac_addresses":
			r.NVOSMACs = j.cells(field, v)
			r.Mentions.Fields |= expected.FieldNVOSPorts
		default:
			j.metadata(&r.Metadata, name, field, v)
		}
	})
	j.Add(r)
}

func (j *jsonReader) rack(v gjson.Result) {
	r := expected.RackRecord{Where: j.At}
	j.object(v, "", rackKeys, func(name, field string, v gjson.Result) {
		switch name {
		case "rack_id":
			r.ID = j.cell(field, v)
		case "rack_profile_id":
			r.Profile = j.cell(field, v)
		default:
			j.metadata(&r.Metadata, name, field, v)
		}
	})
	j.AddRack(&r)
}

// metadata reads the metadata object, or one of its members written beside the other keys.
func (j *jsonReader) metadata(m *expected.Metadata, name, field string, v gjson.Result) {
	switch name {
	case "metadata":
		j.object(v, field, metadataKeys, func(name, field string, v gjson.Result) { j.metadata(m, name, field, v) })
	case "name":
		j.setOnce(&m.Name, j.cell(field, v))
	case "description":
		j.setOnce(&m.Description, j.cell(field, v))
	case "labels":
		m.Labels = append(m.Labels, j.labelRecords(field, v)...)
		m.WholeLists = expected.FieldLabels
	}
}

// labelRecords reads {"row": "7"} or [{"key": "row", "value": "7"}].
func (j *jsonReader) labelRecords(path string, v gjson.Result) (labels []expected.LabelRecord) {
	if v.IsObject() {
		v.ForEach(func(key, value gjson.Result) bool {
			labels = append(labels, expected.LabelRecord{
				Key:   expected.Cell{Field: path, Text: key.Str},
				Value: j.cell(path+"["+expected.Quote(key.Str)+"]", value),
			})
			return j.fitsList(path, len(labels))
		})
		return labels
	}
	j.array(v, path, func(field string, v gjson.Result) {
		label := expected.LabelRecord{Key: expected.Cell{Field: field + ".key", Refused: !v.IsObject()}}
		j.object(v, field, labelKeys, func(name, field string, v gjson.Result) {
			if name == "key" {
				label.Key = j.cell(field, v)
			} else {
				label.Value = j.cell(field, v)
			}
		})
		labels = append(labels, label)
	})
	return labels
}

// portCells finds the value that each key of a port gives.
var portCells = map[string]func(*expected.PortRecord) *expected.Cell{
	"mac_address":          func(p *expected.PortRecord) *expected.Cell { return &p.MAC },
	"bmc_username":         func(p *expected.PortRecord) *expected.Cell { return &p.Username },
	"bmc_password":         func(p *expected.PortRecord) *expected.Cell { return &p.Password },
	"nic_type":             func(p *expected.PortRecord) *expected.Cell { return &p.Kind },
	"role":                 func(p *expected.PortRecord) *expected.Cell { return &p.Role },
	"primary":              func(p *expected.PortRecord) *expected.Cell { return &p.Primary },
	"fixed_ip":             func(p *expected.PortRecord) *expected.Cell { return &p.IP },
	"ip_allocation":        func(p *expected.PortRecord) *expected.Cell { return &p.Allocation },
	"network_segment_type": func(p *expected.PortRecord) *expected.Cell { return &p.SegmentType },
}

func (j *jsonReader) appendPorts(ports []expected.PortRecord, path string, v gjson.Result) []expected.PortRecord {
	j.array(v, path, func(field string, v gjson.Result) {
		ports = append(ports, expected.PortRecord{Field: field, MAC: expected.Cell{Refused: !v.IsObject()}})
		port := &ports[len(ports)-1]
		j.object(v, field, nicKeys, func(name, field string, v gjson.Result) {
			if find := portCells[name]; name == "mac_address" || columnKey(name).isLogin() {
				*find(port) = j.exactCell(field, v)
			} else if find != nil {
				*find(port) = j.cell(field, v)
			}
		})
	})
	return ports
}

// setOnce fills a value that goes by several keys, which must then agree.
func (j *jsonReader) setOnce(dst *expected.Cell, c expected.Cell) {
	switch have, got := input.Tidy(dst.Text), input.Tidy(c.Text); {
	case have == "":
		*dst = c
	case got != "" && got != have:
		j.Fail(j.At, c.Field, "differs from %s: keep one of the two", dst.Field)
	}
}

// nicoPolicyNumbers are the values of NICo's DpuMode in protobuf.
var nicoPolicyNumbers = map[string]string{"0": "", "1": "dpu_mode", "2": "nic_mode", "3": "no_dpu"}

// nicoPolicy rewrites a policy of a JSON file, which has NICo's meanings, in Muster's words.
func (j *jsonReader) nicoPolicy(c expected.Cell) expected.Cell {
	written := input.Tidy(c.Text)
	if name, isNumber := nicoPolicyNumbers[written]; isNumber {
		c.Text = name
	}
	switch input.Fold(written) {
	case "unspecified":
		c.Text = ""
	case "manage":
		j.Warn(j.At, c.Field, `"manage" follows the site's policy, as in NICo; "require" blocks a host that has no DPU`)
		c.Text = ""
	}
	return c
}
