package redfish

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

var (
	adapterPartShape = partShape(decodeAdapterPart, "Controllers", "SerialNumber")
	portShape        = shape[inventory.Port]{needs: []string{"LinkStatus"}, refusesBlank: true, decode: decodePort}
	pcieDeviceShape  = partShape(decodePCIeDevice, "Status", "SerialNumber")
	functionShape    = shape[pcieFunction]{needs: []string{"DeviceClass"}, decode: decodeFunction}
)

func decodeAdapterPart(id string, n node) sighting {
	s := decodePart(inventory.PartNIC, id, n)
	s.children = cmp.Or(n.get("Ports").link(), n.get("NetworkPorts").link())
	for controller := range n.get("Controllers").items() {
		s.label = cmp.Or(s.label, placeLabel(controller))
		s.Firmware = cmp.Or(s.Firmware, controller.get("FirmwarePackageVersion").partText())
		s.PCIe = cmp.Or(s.PCIe, controller.get("PCIeInterface").pcieLink())
		for _, device := range controller.get("Links", "PCIeDevices").links() {
			s.linkTo(device, 0)
		}
	}
	return s
}

func decodePort(id string, n node) inventory.Port {
	const fastestMbps = 100_000_000
	listed := decodeAdapterPort(id, n)
	port := inventory.Port{ID: id}
	if len(listed.macs) > 0 {
		port.MAC = listed.macs[0]
	}
	switch {
	case listed.up:
		port.Link = inventory.LinkUp
	case listed.down:
		port.Link = inventory.LinkDown
		return port // some give the speed that the port could have
	}
	speed := cmp.Or(n.get("CurrentSpeedGbps").quantity(1000), n.get("CurrentLinkSpeedMbps").quantity(1))
	if speed <= fastestMbps {
		port.SpeedMbps = int(speed)
	}
	return port
}

func (in *inspection) readAdapters(ctx context.Context) {
	for _, ch := range in.chassis {
		adapters := in.readParts(ctx, adapterPartShape, ch.adapters, hiddenByAdapter)
		for i, adapter := range adapters {
			if adapter.absent {
				continue
			}
			ports := listMembers(ctx, in, portShape, adapter.children, hiddenByPort)
			if len(ports) > maxPorts {
				in.failed(failure(ClassRedfish, "%s has more than %d ports", adapter.path, maxPorts), hiddenByPort)
				continue
			}
			for _, m := range loadMembers(ctx, in, portShape, ports, hiddenByPort) {
				adapters[i].Ports = append(adapters[i].Ports, m.value)
			}
		}
		in.parts.add(adapters)
	}
}

// decodePCIeDevice leaves the kind open: a device does not say what it is.
func decodePCIeDevice(id string, n node) sighting {
	s := decodePart("", id, n)
	s.PCIe = n.get("PCIeInterface").pcieLink()
	s.children = n.get("PCIeFunctions").link()
	// Dell and Lenovo give the product's name as Name. Others put "PCIe Device" or the id there.
	if s.isNamed() && s.name != id && strings.ContainsAny(s.name, decimalDigits) {
		s.Model = cmp.Or(s.Model, s.name)
	}
	if functions := n.get("Links", "PCIeFunctions").links(); len(functions) > 0 {
		s.firstFunction = slices.Min(functions)
	}
	return s
}

// readPCIeDevices adds links and health to the parts that are known, and lists the cards that show nowhere else.
func (in *inspection) readPCIeDevices(ctx context.Context) {
	if in.report.Kind != inventory.KindHost {
		return
	}
	hasGPUs := in.parts.has(inventory.PartGPU)
	devices := in.parts.match(in.listPCIeDevices(ctx, hasGPUs), viewPCIe)
	var cards []sighting
	for _, device := range devices {
		var function pcieFunction
		if device.mayBeACard(hasGPUs) {
			function = in.readFunction(ctx, &device)
			device.Kind = kindOfDevice(&device, function)
		}
		if device.Kind == "" && device.Health.IsFault() {
			device.Kind = inventory.PartCard
		}
		if device.Kind == "" {
			continue
		}
		device.linked = function.owners
		cards = append(cards, device)
	}
	in.parts.merge(cards, viewPCIe)
}

// listPCIeDevices reads the chassis's lists, and the system's where those are empty.
func (in *inspection) listPCIeDevices(ctx context.Context, hasGPUs bool) (devices []sighting) {
	gpusLackLinks := !hasGPUs || slices.ContainsFunc(in.parts.fitted, func(s sighting) bool {
		return s.Kind == inventory.PartGPU && s.PCIe.Lanes == 0
	})
	// A tray has dozens of chips, each with a list that is empty or repeats the chip.
	for _, ch := range in.chassis {
		holdsCards := ch.isHousing && !equalsFold(ch.chassisType, "StorageEnclosure") || ch.adapters != "" ||
			equalsFold(ch.chassisType, "Card") || gpusLackLinks && containsFold(ch.id, "gpu")
		if holdsCards {
			listed := in.readParts(ctx, pcieDeviceShape, ch.pcieDevices, hiddenByPCIe)
			devices = in.withinLimit(append(devices, listed...))
		}
	}
	if len(devices) > 0 || len(in.systems) == 0 {
		// Several chassis may list one device.
		slices.SortStableFunc(devices, func(a, b sighting) int { return strings.Compare(a.path, b.path) })
		return slices.CompactFunc(devices, func(a, b sighting) bool { return a.path == b.path })
	}
	host := in.systems[0]
	if host.pcieCollection != "" {
		return in.readParts(ctx, pcieDeviceShape, host.pcieCollection, hiddenByPCIe)
	}
	members := column.Of(host.pcieDevices, func(l link) member[sighting] { return member[sighting]{link: l} })
	return in.loadParts(ctx, pcieDeviceShape, distinct(members), hiddenByPCIe)
}

// mayBeACard says whether a device is worth the request that tells its class. An AMI BMC lists over a
// hundred bridges, none with a name. Among such devices only GPUs that show nowhere else are looked for.
func (s *sighting) mayBeACard(hasGPUs bool) bool {
	const narrowestGPU = 8
	switch {
	case s.Serial != "" || s.PartNumber != "" || s.Health.IsFault():
		return true
	case s.isNamed():
		return !containsFold(s.name, "chipset", "root port", "bridge") && !isConsoleName(s.Manufacturer+" "+s.name)
	}
	return !hasGPUs && (s.PCIe.MaxLanes >= narrowestGPU || containsFold(s.id+" "+s.name, "gpu"))
}

// pcieFunction is a PCIeFunction.
type pcieFunction struct {
	class    string
	vendorID uint64
	isNVMe   bool
	// owners are the paths of the adapters, drives and processors that the function belongs to.
	owners []string
}

func decodeFunction(_ string, n node) pcieFunction {
	f := pcieFunction{class: n.get("DeviceClass").partText()}
	f.vendorID, _ = strconv.ParseUint(n.get("VendorId").text(), 0, 16) // an iLO writes it in decimal
	f.isNVMe = strings.HasPrefix(n.get("ClassCode").text(), "0x0108")
	var owner sighting
	owner.linkTo(n.get("Links", "Processor").link(), 0)
	for _, function := range n.get("Links", "NetworkDeviceFunctions").links() {
		owner.linkTo(function, 2)
	}
	for _, drive := range n.get("Links", "Drives").links() {
		owner.linkTo(drive, 0)
	}
	f.owners = owner.linked
	return f
}

// readFunction reads a device's first function, if it links to any.
func (in *inspection) readFunction(ctx context.Context, device *sighting) pcieFunction {
	members := []member[pcieFunction]{{link: device.firstFunction}}
	if device.firstFunction == "" {
		members = listMembers(ctx, in, functionShape, device.children, hiddenByPCIe)
	}
	for _, m := range loadMembers(ctx, in, functionShape, members[:min(len(members), 1)], hiddenByPCIe) {
		return m.value
	}
	return pcieFunction{}
}

// PCI vendor ids.
var (
	// consoleVendors make the video controllers of BMCs: Matrox, ASPEED, Huawei, HP and HPE.
	consoleVendors = []uint64{0x102b, 0x1a03, 0x19e5, 0x103c, 0x1590}
	// gpuVendors are NVIDIA and AMD. AMD's larger GPUs have the class of an accelerator.
	gpuVendors = []uint64{0x10de, 0x1002}
)

func isConsoleName(name string) bool { return containsFold(name, "matrox", "aspeed", "embedded video") }

func makesGPUs(manufacturer string) bool {
	return containsFold(manufacturer, "nvidia", "amd", "advanced micro")
}

// kindOfDevice goes by the PCI class, and by the device's names where the BMC gives no class.
// It returns "" for what is built into the mainboard.
func kindOfDevice(device *sighting, f pcieFunction) inventory.PartKind {
	names := strings.Join([]string{device.id, device.name, device.Model}, " ")
	unclassed := equalsFold(f.class, "", "UnclassifiedDevice", "Other")
	isAccelerator := equalsFold(f.class, "ProcessingAccelerators", "Coprocessor")
	isStorage := equalsFold(f.class, "MassStorageController")
	switch {
	case slices.Contains(consoleVendors, f.vendorID) && equalsFold(f.class, "DisplayController"),
		isConsoleName(device.Manufacturer + " " + names):
		return ""
	case equalsFold(f.class, "DisplayController"),
		isAccelerator && (slices.Contains(gpuVendors, f.vendorID) || makesGPUs(device.Manufacturer)),
		unclassed && containsFold(names, "gpu", "hbm", "sxm", "tesla", "quadro", "rtx", "instinct"):
		return inventory.PartGPU
	case equalsFold(f.class, "NetworkController"), bluefield.Is(device.PartNumber),
		unclassed && containsFold(names, "ethernet", "network", "connectx", "bluefield", "infiniband"):
		return inventory.PartNIC
	case f.isNVMe, (isStorage || unclassed) && containsFold(names, "nvme", "ssd") && !containsFold(names, "raid"):
		return inventory.PartDrive
	case device.Serial != "" || device.PartNumber != "" || isAccelerator || isStorage && device.PCIe.Lanes > 0:
		return inventory.PartCard
	}
	return ""
}
