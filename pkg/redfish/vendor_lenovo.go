package redfish

import (
	"context"
	"net/http"
	"slices"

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
		mayHangOnRestart:     lenovoMayHang,
		acCycle:              lenovoACCycle,
		settings:             settingsDriver{bootSteps: lenovoBootSteps, readNTP: lenovoNTP},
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
	for _, name := range n.get("BootOrderCurrent").texts() {
		options = append(options, bootOption{name: name})
	}
	return options
}}

func lenovoPOSTState(system node) (inPOST, pastPOST bool) {
	state := system.get("Oem", "Lenovo", "SystemStatus").text()
	return equalsFold(state, "SystemOn_StartingUEFI", "SystemRunningInUEFI"),
		equalsFold(state, "SystemRunningInSetup", "BootingOSOrInUndetectedOS", "OSBooted")
}

// lenovoMayHang recognises an SR675 V3 OVX, which with some firmware does not come back from a forced restart.
func lenovoMayHang(r *inventory.Report) bool { return r.SKU == "7D9RCTOLWW" }

func lenovoACCycle(_ context.Context, _ *Client, _ *inventory.Report, system node) (acCycle, error) {
	return advertisedACCycle(system.get("Actions", "Oem", "#LenovoComputerSystem.SystemReset"), "ACPowerCycle"), nil
}

// lenovoNetwork names the one boot option that stands for all ports.
const lenovoNetwork = "Network"

// lenovoBootSteps puts the port first among the ports, and "Network" first among the kinds of device.
func lenovoBootSteps(ctx context.Context, b *bootReading) ([]bootStep, error) {
	lists := b.system.body().get("Oem", "Lenovo", "BootSettings").link()
	if lists == "" {
		return b.standardSteps(ctx)
	}
	port, err := lenovoListStep(ctx, b.client, lists.child("BootOrder.NetworkBootOrder"), func(o bootOption) bool {
		return o.names(b.mac) && o.bootsIPv4()
	})
	if err != nil {
		return nil, err
	}
	if port == nil {
		return b.standardSteps(ctx)
	}
	kind, err := lenovoNetworkStep(ctx, b, lists)
	if kind == nil {
		return nil, err
	}
	return []bootStep{*port, *kind}, nil
}

// lenovoNetworkStep returns nil if the system cannot boot from the network at all.
func lenovoNetworkStep(ctx context.Context, b *bootReading, lists link) (*bootStep, error) {
	isNetwork := func(o bootOption) bool { return o.name == lenovoNetwork && !o.disabled }
	collection := b.system.body().get("Boot", "BootOptions").link()
	if collection == "" { // older firmware has only its own list
		return lenovoListStep(ctx, b.client, lists.child("BootOrder.BootOrder"), isNetwork)
	}
	var gap error
	options, err := bootOptionShape.all(ctx, b.client, collection, func(err error) { gap = err })
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(options, isNetwork)
	if i < 0 {
		return nil, gap
	}
	return new(b.orderStep(options[i : i+1])), nil
}

// lenovoListStep puts a wanted entry first in one of Lenovo's boot lists. It returns nil if there is none.
func lenovoListStep(ctx context.Context, c *Client, l link, wanted func(bootOption) bool) (*bootStep, error) {
	list, err := c.getIfReadable(ctx, l)
	if err != nil {
		return nil, err
	}
	current, next := entriesOf(list.body().get("BootOrderCurrent")), entriesOf(list.body().get("BootOrderNext"))
	if len(next) == 0 {
		next = current
	}
	options := optionsNamed(append(entriesOf(list.body().get("BootOrderSupported")), next...), wanted)
	if len(options) == 0 {
		return nil, nil
	}
	return &bootStep{
		now:  leads(current, options),
		next: leads(next, options),
		stage: func(ctx context.Context) error {
			return c.patch(ctx, l, list, properties{"BootOrderNext": withFirst(next, options)})
		},
	}, nil
}

// lenovoNTP reads an XClarity Controller, which takes its time from NTP or else from its host.
func lenovoNTP(ctx context.Context, m *managerReading) (ntpSettings, error) {
	settings, err := standardNTP(ctx, m)
	l := m.body().get("Oem", "Lenovo", "DateTimeService").link()
	if l == "" || err != nil {
		return settings, err
	}
	service, err := m.client.getIfReadable(ctx, l)
	if err != nil {
		return settings, err
	}
	settings.room, settings.timeFixed = 4, true
	// Left alone, it asks its servers only every few hours.
	if target := service.body().get("Actions", "#LenovoDateTimeService.ImmediatelySync", "target").link(); target != "" {
		settings.sync = func(ctx context.Context) error {
			_, err := m.client.change(ctx, http.MethodPost, target, "", properties{})
			return err
		}
	}
	return settings, nil
}
