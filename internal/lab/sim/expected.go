package sim

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

type expectedFile struct {
	Machines []expectedEntry `json:"expected_machines"`
	Switches []expectedEntry `json:"expected_switches,omitempty"`
	Shelves  []expectedEntry `json:"expected_power_shelves,omitempty"`
	Racks    []expectedRack  `json:"expected_racks,omitempty"`
}

type expectedEntry struct {
	MAC           inventory.MAC   `json:"bmc_mac_address"`
	Username      string          `json:"bmc_username"`
	Password      string          `json:"bmc_password"`
	ChassisSerial string          `json:"chassis_serial_number,omitempty"`
	SwitchSerial  string          `json:"switch_serial_number,omitempty"`
	ShelfSerial   string          `json:"shelf_serial_number,omitempty"`
	DPUSerials    []string        `json:"fallback_dpu_serial_numbers,omitempty"`
	NVOSMACs      []inventory.MAC `json:"nvos_mac_addresses,omitempty"`
	Rack          string          `json:"rack_id,omitempty"`
	Slot          string          `json:"slot,omitempty"`
	SwitchPort    string          `json:"switch_port,omitempty"`
}

type expectedRack struct {
	ID      string `json:"rack_id"`
	Profile string `json:"rack_profile_id"`
}

// Inventory returns the file that the operator would import, in NICo's JSON: everything
// but the DPUs, with the logins as delivered, and a Dell under its service tag.
func (f *Fleet) Inventory() []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	file := expectedFile{Machines: []expectedEntry{}}
	racks := map[string]bool{"": true}
	for _, b := range f.bmcs {
		if b.excluded {
			continue
		}
		e := expectedEntry{MAC: b.mac, Username: b.Username, Password: b.factoryPassword, Rack: b.Rack}
		if b.position > 0 {
			e.Slot = strconv.Itoa(int(b.position))
		}
		// A machine that reports no serial still has one on its label.
		serial := cmp.Or(b.ServiceTag, b.Serial, string(b.id.appendCode([]byte("LABEL-"))))
		if b.hasDefect(WrongSerial) {
			serial = string(b.id.appendCode([]byte("ORDERED")))
		}
		// A plan that gave the port of a BMC on another switch would make that more than a note.
		if b.hasDefect(WrongPort) || f.opts.ListPorts && !b.hasDefect(OtherSwitch) {
			e.SwitchPort = b.plannedPort.circuitID()
		}
		switch b.listedKind() {
		case inventory.KindDPU:
			continue
		case inventory.KindHost:
			e.ChassisSerial = serial
			e.DPUSerials = b.listedDPUs()
			file.Machines = append(file.Machines, e)
		case inventory.KindSwitch:
			e.SwitchSerial, e.NVOSMACs = serial, []inventory.MAC{b.OOBMAC}
			file.Switches = append(file.Switches, e)
		case inventory.KindPowerShelf:
			e.ShelfSerial = serial
			file.Shelves = append(file.Shelves, e)
		}
		if !racks[b.Rack] {
			racks[b.Rack] = true
			file.Racks = append(file.Racks, expectedRack{b.Rack, "NVL72"})
		}
	}
	return append(must(json.MarshalIndent(file, "", "  ")), '\n')
}

// listedKind returns the kind that the BMC's entry gives.
func (b *BMC) listedKind() inventory.Kind {
	switch {
	case !b.hasDefect(WrongKind):
		return b.Kind
	case b.Kind == inventory.KindPowerShelf:
		return inventory.KindHost
	}
	return inventory.KindPowerShelf
}

// listedDPUs returns the serials of the DPUs that a host's entry names.
func (b *BMC) listedDPUs() []string {
	serials := column.Of(b.DPUs, func(dpu *BMC) string { return dpu.Serial })
	switch {
	case b.hasDefect(WrongDPUSerial) && len(serials) > 0:
		serials[len(serials)-1] = string(b.id.appendCode([]byte("MT25S")))
	case !b.model.OmitsDPUs:
		return nil
	}
	return serials
}
