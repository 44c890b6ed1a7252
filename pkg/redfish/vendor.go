package redfish

import (
	"regexp"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// This file holds the names by which platforms are recognised. A platform that is not
// named here is read as a host, by the standard's own links.

const (
	// trayChassisID is the chassis of a whole NVIDIA compute tray.
	trayChassisID = "Chassis_0"
	// plainChassisID is a chassis that is a power shelf or not, by its manufacturer.
	plainChassisID = "chassis"
	// sysImageID is the firmware entry whose version spells a BlueField's base MAC.
	sysImageID = "DPU_SYS_IMAGE"
)

var (
	trayModel      = regexp.MustCompile(`(?i)^(GB\d00 NVL\d*|NVIDIA GB\d00)$`)
	blueFieldModel = regexp.MustCompile(`(?i)bluefield[ _-]?([2-4])|^B(4)240V?$`)
	hostLinkName   = regexp.MustCompile(
		`(?i)usb|rndis|to[ _-]?(host|manager|bmc)|virtual ?(nic|ethernetinterface)|host[ _-]?interface|pass-?through`)

	// bf4Functions are where a BlueField-4 may keep its first port, under Chassis.
	bf4Functions = []string{
		"BlueField_0/NetworkAdapters/BlueField_NIC_0/NetworkDeviceFunctions/0",
		"Card1/NetworkAdapters/Bluefield_NIC/NetworkDeviceFunctions/0",
	}
)

func (ch chassis) isPowerShelf() bool {
	return containsFold(ch.id, "powershelf") ||
		ch.id == plainChassisID && containsFold(ch.manufacturer, "lite-on", "delta")
}

func (ch chassis) isSwitch() bool { return containsFold(ch.id, "mgx_nvswitch_0") }

func isDPUSystem(id string) bool { return equalsFold(id, "Bluefield", "BlueField_0") }

// isGPUBoard recognises the systems, chassis and managers of an HGX baseboard.
func isGPUBoard(id string) bool { return strings.HasPrefix(id, "HGX_") }

// isRootOfTrust recognises security chips, which add nothing to a report and can hang a read.
func isRootOfTrust(id string) bool { return containsFold(id, "erot", "irot") }

func isTrayModel(model string) bool { return trayModel.MatchString(model) }

// hasPCIeList is false for a tray whose PCIe collections are all empty.
func (ch chassis) hasPCIeList() bool { return !strings.HasPrefix(ch.model, "GB200") }

// isHostLink recognises the USB network between a host and its BMC by its names, from either end.
func isHostLink(names string) bool { return hostLinkName.MatchString(names) }

// dpuChassisRank orders a DPU's chassis by how well they describe the card.
func dpuChassisRank(id string) int {
	return rank(equalsFold(id, "Card1"), equalsFold(id, "Bluefield_BMC", "BlueField_BMC_0"))
}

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

// guardsBMC recognises the root of trust of the main BMC, among those of GPUs and CPUs.
func guardsBMC(chassisID string) bool {
	return containsFold(chassisID, "erot") && containsFold(chassisID, "bmc", "bluefield") && !isGPUBoard(chassisID)
}

// needsJob is true where staged settings are applied only by a configuration job.
func needsJob(r *inventory.Report) bool { return containsFold(r.Vendor, "dell") }

// unlinkedSettings is where BIOS settings are staged when the BIOS links to no such place.
func (r *Root) unlinkedSettings(bios link) link {
	if r.Vendor == "AMI" || r.oem == "Ami" {
		return bios.child("SD")
	}
	return bios
}
