package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// dpuValues are a row's cells about the BMC of the DPU with one number. Those with no number
// may list several DPUs, and their login is that of every DPU which has none of its own.
type dpuValues struct {
	number             int
	macs, ips          []expected.Cell
	username, password expected.Cell
	// blankIP is given if the address has a column, whose cell is blank.
	blankIP expected.Cell
}

func (v *rowValues) dpu(number int) *dpuValues {
	i, found := slices.BinarySearchFunc(v.dpus, number, func(d dpuValues, n int) int { return d.number - n })
	if !found {
		v.dpus = slices.Insert(v.dpus, i, dpuValues{number: number})
	}
	return &v.dpus[i]
}

func dpuPort(mac, ip, username, password expected.Cell) expected.PortRecord {
	bmc := expected.Cell{Text: "bmc"}
	return expected.PortRecord{Field: mac.Field, MAC: mac, IP: ip, Kind: bmc, Username: username, Password: password}
}

// addPorts turns the columns of the boot port and of the DPUs' BMCs into ports.
func (t *tableReader) addPorts(v *rowValues) {
	if v.bootMAC.Text != "" {
		primary := expected.Cell{Field: v.bootMAC.Field, Text: "true"}
		v.Ports = append(v.Ports, expected.PortRecord{Field: v.bootMAC.Field, MAC: v.bootMAC, Primary: primary})
	}
	if len(v.dpus) == 0 {
		return
	}
	shared, anyMAC := *v.dpu(0), slices.ContainsFunc(v.dpus, func(d dpuValues) bool { return len(d.macs) > 0 })
	for _, d := range v.dpus {
		t.mentionBlanks(&d, shared)
		if len(d.ips) > 0 && len(d.ips) != len(d.macs) {
			t.faultAt(t.At, d.ips[0].Field, "needs one MAC of a DPU's BMC for each address, and has %d for %d",
				len(d.macs), len(d.ips))
			d.ips = nil
		}
		if len(d.macs) == 0 && (d.number > 0 || !anyMAC) && !expected.Absent(d.password.Text) &&
			(len(v.FallbackSerials) > 0 || t.header.find(keyDPUMAC) == nil) {
			t.Warn(t.At, d.password.Field,
				"is ignored: a login goes only to a known MAC, and the row has none for this DPU's BMC")
		}
		for i, mac := range d.macs {
			ip := d.blankIP
			if d.ips != nil {
				ip = d.ips[i]
			}
			v.Ports = append(v.Ports, dpuPort(mac, ip, d.username, d.password))
		}
	}
}

// mentionBlanks completes a DPU's values with the shared login, and with the cells that are there but blank.
func (t *tableReader) mentionBlanks(d *dpuValues, shared dpuValues) {
	d.username, d.password = cmp.Or(d.username, shared.username), cmp.Or(d.password, shared.password)
	for _, c := range t.header.columns {
		blank := expected.Cell{Field: c.field}
		switch {
		case c.dpu != d.number && c.dpu != 0:
		case c.key == keyDPUIP:
			d.blankIP = blank
		case c.key == keyDPUUsername:
			d.username = cmp.Or(d.username, blank)
		case c.key == keyDPUPassword:
			d.password = cmp.Or(d.password, blank)
		}
	}
}

// continuesHost reports a row that only lists a further DPU, under cells that are blank or merged.
func (t *tableReader) continuesHost(v *rowValues, r *sheet.Row) bool {
	namesNoDevice := v.MAC.Text == "" && !v.MAC.Refused && v.Serial.Text == "" || r.At(t.header.mac).Merged
	if t.host == nil || v.hostOnly == "" || !namesNoDevice {
		return false
	}
	host := t.unpack(t.host)
	same := func(c, above expected.Cell) bool { return !c.Refused && (c.Text == "" || c.Text == above.Text) }
	return v.parent.Text == "" &&
		same(v.Serial, host.Serial) && same(v.Rack, host.Rack) && same(v.Slot, host.Slot) && same(v.IP, host.IP) &&
		same(v.Name, host.Name) && same(v.HostName, host.HostName) && same(v.Password, host.Password)
}

// adoptDPUs moves the DPUs of another row to a host. Messages about them still name that row.
func (t *tableReader) adoptDPUs(host *item, from *expected.Record) {
	r := t.unpack(host)
	move := func(cells ...*expected.Cell) {
		for _, c := range cells {
			if c.Given() {
				c.Field += " in " + from.Where
			}
		}
	}
	for _, serial := range from.FallbackSerials {
		move(&serial)
		r.FallbackSerials = append(r.FallbackSerials, serial)
		r.Mentions.DPUSerials = expected.AllPositions
	}
	for _, nic := range from.Ports {
		if !nic.Primary.Given() {
			move(&nic.MAC, &nic.IP, &nic.Username, &nic.Password)
			r.Ports = append(r.Ports, nic)
			r.Mentions.DPUPorts = expected.AllPositions
		}
	}
	host.record = r.Pack()
}

// settleDPU reads a DPU's own row. If it fills columns that say DPU, the plain ones are its host's.
func (t *tableReader) settleDPU(v *rowValues) {
	t.item.parent = v.parent
	if v.hostOnly != "" {
		for _, c := range []expected.Cell{v.Serial, v.MAC, v.Name, v.HostName} {
			if t.item.parent.Text == "" {
				t.item.parent = c
			}
		}
		return
	}
	if !expected.Awaited(v.Serial.Text) {
		v.FallbackSerials = []expected.Cell{v.Serial}
	}
	if !expected.Awaited(v.MAC.Text) {
		v.Ports = []expected.PortRecord{dpuPort(v.MAC, v.IP, v.Username, v.Password)}
	}
}

// placeDPUs gives each DPU's row to the host that it names, or else to the one in its rack and slot.
func (t *tableReader) placeDPUs() {
	if t.dpuRows == 0 {
		return
	}
	hosts := map[string][]*item{}
	for _, it := range t.items {
		if it.record != nil && it.record.Kind == inventory.KindHost {
			for _, key := range hostKeys(t.unpack(it)) {
				if known := hosts[key]; key != "" && (len(known) == 0 || known[len(known)-1] != it) {
					hosts[key] = append(known, it)
				}
			}
		}
	}
	r := new(expected.Record)
	for _, it := range t.items {
		if it.record == nil || it.record.Kind != inventory.KindDPU || it.parent.Refused {
			continue
		}
		it.record.Unpack(r)
		it.record, t.item = nil, it
		named := input.Fold(it.parent.Text)
		switch found := hosts[cmp.Or(named, position(r))]; {
		case len(found) == 1 && found[0].record.PortsAndDPUs() > expected.MaxListItems:
			t.faultAt(r.Where, "", "its host has more than %d ports and DPUs", expected.MaxListItems)
		case len(found) == 1:
			t.adoptDPUs(found[0], r)
		case named != "":
			t.faultAt(r.Where, it.parent.Field, "%s is the serial, MAC or name of %d hosts in the file: want one",
				expected.Quote(it.parent.Text), len(found))
		default:
			t.faultAt(r.Where, "",
				"a DPU needs its host: name it in a column Parent, or give both a rack and slot that no other host has")
		}
	}
}

// hostKeys are the values by which a DPU's row can name a host.
func hostKeys(r *expected.Record) []string {
	fold := func(c expected.Cell) string { return input.Fold(c.Text) }
	return []string{position(r), fold(r.MAC), fold(r.Serial), fold(r.Name), fold(r.HostName)}
}

// position is empty unless both rack and slot are known.
func position(r *expected.Record) string {
	if r.Rack.Text == "" || r.Slot.Text == "" {
		return ""
	}
	return strings.ToLower(r.Rack.Text + "\n" + r.Slot.Text)
}
