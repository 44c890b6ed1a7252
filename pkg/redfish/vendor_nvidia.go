package redfish

import (
	"context"
	"regexp"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// DPUVendor is the ID of the vendor that makes every DPU that Muster knows.
const DPUVendor = "nvidia"

// NVIDIA's boards and cards sit inside other vendors' servers, so the probe calls the functions of
// this file and of vendor_nvidia_bluefield.go directly, whoever made the BMC.
func init() {
	register(Vendor{
		ID:                   DPUVendor,
		Spellings:            []string{"Nvidia"},
		ListsUpdates:         true,
		NeedsResetAfterFlash: true,
		aliases:              []string{"wiwynn"}, // builds GB200 trays
		takesBasic:           true,
		runs:                 runsNVIDIA,
		acCycle:              nvidiaACCycle,
		firmware:             nvidiaFirmware,
	})
}

// runsNVIDIA recognises NVIDIA's build of OpenBMC on a BlueField, and on a tray or a switch of any maker.
func runsNVIDIA(r *inventory.Report) bool {
	return r.Kind == inventory.KindDPU || r.BMCVendor != "ami" && r.ManagerID == "BMC_0" && r.SystemID == "System_0"
}

// trayChassisID is the chassis of a whole compute tray.
const trayChassisID = "Chassis_0"

var isTrayModel = regexp.MustCompile(`(?i)^(GB\d00 NVL\d*|NVIDIA GB\d00)$`).MatchString

// traySerialShape finds the tray itself among the parts of an Assembly.
var traySerialShape = shape[string]{decode: func(_ string, n node) string {
	for part := range n.get("Assemblies").items() {
		if serial := part.get("SerialNumber").serial(); serial != "" && isTrayModel(part.get("Model").text()) {
			return serial
		}
	}
	return ""
}}

func nvidiaOEM(resource node) node { return resource.get("Oem", "Nvidia") }

// trayPosition reads where in its rack a chassis sits.
func trayPosition(chassis node) inventory.Position {
	oem := nvidiaOEM(chassis)
	return inventory.Position{
		Slot:       optionalInt(oem.get("ChassisPhysicalSlotNumber")),
		TrayIndex:  optionalInt(oem.get("ComputeTrayIndex")),
		TopologyID: optionalInt(oem.get("TopologyId")),
	}
}

func optionalInt(n node) *int {
	if i, ok := n.integer(); ok {
		return new(i)
	}
	return nil
}

// hasPCIeList is false for a tray whose PCIe collections are all empty.
func (ch chassis) hasPCIeList() bool { return !strings.HasPrefix(ch.model, "GB200") }

func (ch chassis) isSwitch() bool { return containsFold(ch.id, "mgx_nvswitch_0") }

// isGPUBoard recognises the systems, chassis and managers of an HGX baseboard.
func isGPUBoard(id string) bool { return strings.HasPrefix(id, "HGX_") }

// isGPUSystem recognises the system of a GPU baseboard, which some servers name in their own way.
func isGPUSystem(id string) bool { return containsFold(id, "hgx", "baseboard") }

// isRootOfTrust recognises security chips, which add nothing to a report and can hang a read.
func isRootOfTrust(id string) bool { return containsFold(id, "erot", "irot") }

// guardsBMC recognises the root of trust of the main BMC, among those of GPUs and CPUs.
func guardsBMC(chassisID string) bool {
	return containsFold(chassisID, "erot") && containsFold(chassisID, "bmc", "bluefield") && !isGPUBoard(chassisID)
}

// bmcChassisID is the chassis of a tray's own BMC, beside that of the HGX board.
const bmcChassisID = "BMC_0"

func nvidiaACCycle(ctx context.Context, c *Client, _ *inventory.Report, _ node) (acCycle, error) {
	return c.chassisACCycle(ctx, bmcChassisID, "#NvidiaChassis.AuxPowerReset", "AuxPowerCycle")
}
