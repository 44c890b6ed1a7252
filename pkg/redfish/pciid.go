package redfish

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/bluefield"
)

// Some BMCs, such as a DGX H100's, give their adapters no name, part number or serial.
// A BlueField then shows only in the PCI ids of its functions.

// isBlueFieldShape reads a PCIeFunction.
var isBlueFieldShape = shape[bool]{
	needs: []string{"VendorId", "DeviceId"},
	decode: func(_ string, n node) bool {
		return bluefield.HasPCIID(n.get("VendorId").text(), n.get("DeviceId").text())
	},
}

// pcieDeviceOf returns the PCIe device of an adapter's first controller.
func pcieDeviceOf(adapter node) link {
	for controller := range adapter.get("Controllers").items() {
		if devices := controller.get("Links", "PCIeDevices").links(); len(devices) > 0 {
			return devices[0]
		}
	}
	return ""
}

// findUnnamedDPU looks behind the system's interfaces, and stops at the first BlueField. Each adapter costs
// a request, so it leaves alone those that give the system no interface, and begins with those that may have link.
func (p *probe) findUnnamedDPU(ctx context.Context) error {
	if len(p.report.DPUs) > 0 {
		return nil
	}
	var likely, others []card
	for _, adapter := range p.adapters {
		if adapter.Serial != "" || adapter.PartNumber != "" || adapter.pcieDevice == "" || adapter.functions == "" {
			continue
		}
		isOnAdapter := func(n nic) bool { return strings.HasPrefix(n.function.path(), adapter.functions.path()+"/") }
		switch {
		case slices.ContainsFunc(p.nics, func(n nic) bool { return isOnAdapter(n) && !n.LinkDown }):
			likely = append(likely, adapter)
		case slices.ContainsFunc(p.nics, isOnAdapter):
			others = append(others, adapter)
		}
	}
	for _, adapter := range slices.Concat(likely, others) {
		found, err := readOptional(ctx, p, isBlueFieldShape, adapter.pcieDevice.child("PCIeFunctions"))
		if err != nil {
			return err
		}
		if slices.Contains(found, true) {
			p.report.UnnamedDPU = adapter.ID
			return nil
		}
	}
	return nil
}
