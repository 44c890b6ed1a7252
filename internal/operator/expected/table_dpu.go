package expected

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// dpuValues are a row's cells about the BMC of the DPU with one number. Those with no number
// may list several DPUs, and their login is that of every DPU which has none of its own.
type dpuValues struct {
	number             int
	macs, ips          []cell
	username, password cell
	// blankIP is given if the address has a column, whose cell is blank.
	blankIP cell
}

func (v *rowValues) dpu(number int) *dpuValues {
	i, found := slices.BinarySearchFunc(v.dpus, number, func(d dpuValues, n int) int { return d.number - n })
	if !found {
		v.dpus = slices.Insert(v.dpus, i, dpuValues{number: number})
	}
	return &v.dpus[i]
}

func (d *dpuValues) set(key columnKey, c cell) {
	switch key {
	case keyDPUMAC:
		d.macs = append(d.macs, cellsOf(c)...)
	case keyDPUIP:
		d.ips = append(d.ips, cellsOf(c)...)
	case keyDPUUsername:
		d.username = c
	default:
		d.password = c
	}
}

func dpuPort(mac, ip, username, password cell) nicRecord {
	return nicRecord{field: mac.field, mac: mac, ip: ip, kind: cell{text: "bmc"}, username: username, password: password}
}

// addPorts turns the columns of the boot port and of the DPUs' BMCs into ports.
func (t *tableReader) addPorts(v *rowValues) {
	if v.bootMAC.text != "" {
		v.nics = append(v.nics, nicRecord{field: v.bootMAC.field, mac: v.bootMAC, primary: cell{field: v.bootMAC.field, text: "true"}})
	}
	if len(v.dpus) == 0 {
		return
	}
	shared, anyMAC := *v.dpu(0), slices.ContainsFunc(v.dpus, func(d dpuValues) bool { return len(d.macs) > 0 })
	for _, d := range v.dpus {
		t.mentionBlanks(&d, shared)
		if len(d.ips) > 0 && len(d.ips) != len(d.macs) {
			t.faultAt(t.at, d.ips[0].field, "needs one MAC of a DPU's BMC for each address, and has %d for %d", len(d.macs), len(d.ips))
			d.ips = nil
		}
		if len(d.macs) == 0 && (d.number > 0 || !anyMAC) && !absent(d.password.text) &&
			(len(v.fallbackSerials) > 0 || t.header.find(keyDPUMAC) == nil) {
			t.warn(t.at, d.password.field, "is ignored: a login goes only to a known MAC, and the row has none for this DPU's BMC")
		}
		for i, mac := range d.macs {
			ip := d.blankIP
			if d.ips != nil {
				ip = d.ips[i]
			}
			v.nics = append(v.nics, dpuPort(mac, ip, d.username, d.password))
		}
	}
}

// mentionBlanks completes a DPU's values with the shared login, and with the cells that are there but blank.
func (t *tableReader) mentionBlanks(d *dpuValues, shared dpuValues) {
	d.username, d.password = cmp.Or(d.username, shared.username), cmp.Or(d.password, shared.password)
	for _, c := range t.header.columns {
		blank := cell{field: c.field}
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
func (t *tableReader) continuesHost(v *rowValues, r *row) bool {
	if t.host == nil || v.hostOnly == "" {
		return false
	}
	host := t.host.record
	same := func(c, above cell) bool { return !c.refused && (c.text == "" || c.text == above.text) }
	return (v.mac.text == "" && !v.mac.refused && v.serial.text == "" || r.at(t.header.mac).merged) && v.parent.text == "" &&
		same(v.serial, host.serial) && same(v.rack, host.rack) && same(v.slot, host.slot) && same(v.ip, host.ip) &&
		same(v.name, host.name) && same(v.hostName, host.hostName) && same(v.password, host.password)
}

// adoptDPUs takes over the DPUs of another row, which its messages then name.
func (r *record) adoptDPUs(from *record) {
	move := func(cells ...*cell) {
		for _, c := range cells {
			if c.given() {
				c.field += " in " + from.where
			}
		}
	}
	for _, serial := range from.fallbackSerials {
		move(&serial)
		r.fallbackSerials = append(r.fallbackSerials, serial)
		r.mentions.dpuSerials = allPositions
	}
	for _, nic := range from.nics {
		if !nic.primary.given() {
			move(&nic.mac, &nic.ip, &nic.username, &nic.password)
			r.nics = append(r.nics, nic)
			r.mentions.dpuPorts = allPositions
		}
	}
}

// settleDPU reads a DPU's own row. If it fills columns that say DPU, the plain ones are its host's.
func (t *tableReader) settleDPU(v *rowValues) {
	if t.item.parent = v.parent; v.hostOnly != "" {
		for _, c := range []cell{v.serial, v.mac, v.name, v.hostName} {
			if t.item.parent.text == "" {
				t.item.parent = c
			}
		}
		return
	}
	if !awaited(v.serial.text) {
		v.fallbackSerials = []cell{v.serial}
	}
	if !awaited(v.mac.text) {
		v.nics = []nicRecord{dpuPort(v.mac, v.ip, v.username, v.password)}
	}
}

// placeDPUs gives each DPU's row to the host that it names, or else to the one in its rack and slot.
func (t *tableReader) placeDPUs() {
	is := func(kind inventory.Kind) func(*item) bool {
		return func(it *item) bool { return it.record != nil && it.record.kind == kind }
	}
	isDPU, isHost := is(inventory.KindDPU), is(inventory.KindHost)
	if !slices.ContainsFunc(t.items, isDPU) {
		return
	}
	hosts := map[string][]*record{}
	for _, it := range t.items {
		if r := it.record; isHost(it) {
			for _, key := range []string{input.Fold(r.mac.text), input.Fold(r.serial.text), input.Fold(r.name.text), input.Fold(r.hostName.text), r.position()} {
				if known := hosts[key]; key != "" && (len(known) == 0 || known[len(known)-1] != r) {
					hosts[key] = append(known, r)
				}
			}
		}
	}
	for _, it := range t.items {
		if !isDPU(it) || it.parent.refused {
			continue
		}
		t.item = it
		r, named := it.record, input.Fold(it.parent.text)
		switch found := hosts[cmp.Or(named, r.position())]; {
		case len(found) == 1 && len(found[0].nics)+len(found[0].fallbackSerials) > maxListItems:
			t.faultAt(r.where, "", "its host has more than %d ports and DPUs", maxListItems)
		case len(found) == 1:
			found[0].adoptDPUs(r)
		case named != "":
			t.faultAt(r.where, it.parent.field, "%s is the serial, MAC or name of %d hosts in the file: want one", quote(it.parent.text), len(found))
		default:
			t.faultAt(r.where, "", "a DPU needs its host: name it in a column Parent, or give both a rack and slot that no other host has")
		}
	}
}

// position is empty unless both rack and slot are known.
func (r *record) position() string {
	if r.rack.text == "" || r.slot.text == "" {
		return ""
	}
	return strings.ToLower(r.rack.text + "\n" + r.slot.text)
}
