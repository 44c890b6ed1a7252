package redfish

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// Lenovo's BMC is the XClarity Controller, or on some servers AMI's firmware.
func init() {
	register(Vendor{
		ID:                   "lenovo",
		Spellings:            []string{"Lenovo", "LenovoAMI"},
		ListsUpdates:         true,
		NeedsResetAfterFlash: true,
		aliases:              []string{"lenovoami"},
		portOrder:            lenovoPortOrder,
		takesBasic:           true,
		postState:            lenovoPOSTState,
		lastResetAt:          []keyPath{{"Oem", "Lenovo", "NumberOfReboots"}},
		acCycle:              lenovoACCycle,
		settings:             lenovoSettings,
	})
}

// lenovoPortOrder finds the order of the ports behind the one "Network" entry of the BootOrder.
func lenovoPortOrder(system node) bootOptionReader {
	settings := system.get("Oem", "Lenovo", "BootSettings").link()
	if settings == "" {
		return nil
	}
	return func(ctx context.Context, c *Client) ([]bootOption, error) {
		return lenovoOrderShape.fetch(ctx, c, settings.child("BootOrder.NetworkBootOrder"))
	}
}

var lenovoOrderShape = shape[[]bootOption]{decode: func(_ string, n node) (options []bootOption) {
	for _, name := range n.get("BootOrderCurrent").texts(maxMembers) {
		options = append(options, bootOption{name: name})
	}
	return options
}}

func lenovoPOSTState(system node) (inPOST, pastPOST bool) {
	state := system.get("Oem", "Lenovo", "SystemStatus").text()
	return equalsFold(state, "SystemOn_StartingUEFI", "SystemRunningInUEFI"),
		equalsFold(state, "SystemRunningInSetup", "BootingOSOrInUndetectedOS", "OSBooted")
}

func lenovoACCycle(_ context.Context, _ *Client, _ *inventory.Report, system node) (acCycle, error) {
	return advertisedACCycle(system.get("Actions", "Oem", "#LenovoComputerSystem.SystemReset"), "ACPowerCycle"), nil
}
