package redfish

import (
	"cmp"
	"context"
	"encoding/binary"
	"regexp"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// This file recognises and reads a BlueField through its own BMC.

var blueFieldModel = regexp.MustCompile(`(?i)bluefield[ _-]?([2-4])|^B(4)240V?$`)

// blueFieldGeneration returns the generation in the first name that has one, or 0.
func blueFieldGeneration(names ...string) int {
	for _, name := range names {
		if m := blueFieldModel.FindStringSubmatch(name); m != nil {
			return int((m[1] + m[2])[0] - '0')
		}
	}
	return 0
}

func (r *Root) isBlueField() bool {
	if r.Vendor == "Nvidia" && r.Product == "" {
		return true // a BlueField-2; hosts and switches write NVIDIA, and name a product
	}
	return equalsFold(r.Vendor, "nvidia") && containsFold(r.Product, "bluefield", "bmcmezz", "b4240")
}

// FactoryLogin returns the published default login if the root looks like a BlueField's BMC.
func (r *Root) FactoryLogin() (inventory.Login, bool) {
	if !r.isBlueField() {
		return inventory.Login{}, false
	}
	login := inventory.Login{Username: "root", Password: "0penBmc"}
	if blueFieldGeneration(r.Product) == 4 {
		login.Username = "admin"
	}
	return login, true
}

func isDPUSystem(id string) bool { return equalsFold(id, "Bluefield", "BlueField_0") }

// dpuChassisRank orders a DPU's chassis by how well they describe the card.
func dpuChassisRank(id string) int {
	return rank(equalsFold(id, "Card1"), equalsFold(id, "Bluefield_BMC", "BlueField_BMC_0"))
}

func (p *probe) readDPU(ctx context.Context) {
	r := p.report
	if r.Kind != inventory.KindDPU {
		return
	}
	r.Serial = cmp.Or(r.Serial, r.ChassisSerial)
	r.PartNumber = cmp.Or(r.PartNumber, r.SKU)
	// The serial may have come from the BMC's chassis, whose model is not the card's.
	card := best(p.chassis, func(ch chassis) int { return rank(blueFieldGeneration(ch.model) != 0) })
	r.Model = cmp.Or(p.system.model, card.model, r.Model)
	r.DPU = &inventory.DPUDetails{Generation: blueFieldGeneration(card.model, p.system.model, p.root.Product)}
	p.readDPUMode(ctx)
	if r.DPU.Generation == 4 && r.DPU.PFMAC.IsZero() {
		p.readBF4MAC(ctx)
	}
	p.readOOBMAC(ctx)
}

var functionMACShape = shape[inventory.MAC]{decode: func(_ string, n node) inventory.MAC {
	return n.get("Ethernet", "PermanentMACAddress").mac()
}}

// bf4Functions are where a BlueField-4 may keep its first port, under Chassis.
var bf4Functions = []string{
	"BlueField_0/NetworkAdapters/BlueField_NIC_0/NetworkDeviceFunctions/0",
	"Card1/NetworkAdapters/Bluefield_NIC/NetworkDeviceFunctions/0",
}

// readBF4MAC derives the host's port from the card's own first port, which is 16 higher.
func (p *probe) readBF4MAC(ctx context.Context) {
	for _, function := range bf4Functions {
		mac, err := functionMACShape.fetch(ctx, p.client, p.root.chassis.child(function))
		if err != nil && !isMissing(err) {
			p.tolerate(err)
			return
		}
		if number := binary.BigEndian.Uint64(append([]byte{0, 0}, mac[:]...)); number > 0x10 {
			p.report.DPU.PFMAC = inventory.MAC(binary.BigEndian.AppendUint64(nil, number-0x10)[2:])
			return
		}
	}
}

func (p *probe) readOOBMAC(ctx context.Context) {
	dpu := p.report.DPU
	for _, n := range p.report.NICs {
		if containsFold(n.ID, "oob") {
			dpu.OOBMAC = n.MAC
			return
		}
	}
	if p.system.bootOptions == "" {
		return
	}
	members, err := bootOptionShape.list(ctx, p.client, p.system.bootOptions)
	p.tolerate(err)
	for _, m := range members {
		option, err := bootOptionShape.load(ctx, p.client, m)
		p.tolerate(err)
		if containsFold(option.name, "oob") {
			dpu.OOBMAC = macInPath(option.path)
		}
		if !dpu.OOBMAC.IsZero() {
			break
		}
	}
}

// sysImageID is the firmware entry whose version spells a BlueField's base MAC.
const sysImageID = "DPU_SYS_IMAGE"

// readSysImageMAC finds the host's port of a DPU that shows it only in its firmware inventory.
// inventoryErr is the failure that ended the reading of that inventory, if any.
func (p *probe) readSysImageMAC(ctx context.Context, inventoryErr error) {
	r := p.report
	if r.DPU == nil || !r.DPU.PFMAC.IsZero() {
		return
	}
	guid := versionOf(r.Firmware, sysImageID)
	if guid == "" && r.FirmwareIncomplete {
		if hasClass(inventoryErr, ClassBusy) {
			p.require(inventoryErr)
			return
		}
		// Pairing needs this one entry, however the rest fared.
		entry := shape[firmwareMember]{decode: firmwareShape.decode}
		image, err := entry.fetch(ctx, p.client, p.root.update.child("FirmwareInventory/"+sysImageID))
		p.tolerate(err)
		guid = image.Version
	}
	r.DPU.PFMAC = macOfSysImage(guid)
}

// macOfSysImage reads a GUID such as aabb:cc03:00dd:eeff: a MAC with two bytes put in its middle.
func macOfSysImage(version string) inventory.MAC {
	digits := strings.ReplaceAll(version, ":", "")
	if len(version) != 19 || len(digits) != 16 {
		return inventory.MAC{}
	}
	return parseMAC(digits[:6] + digits[10:])
}
