package redfish

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

func init() {
	register(Vendor{
		ID:           "supermicro",
		Spellings:    []string{"Supermicro"},
		ListsUpdates: true,
		firstWords:   []string{"super"},
		takesBasic:   true,
		busyIDs:      []string{"OemFirmwareAlreadyInUpdateMode"},
		acCycle:      supermicroACCycle,
		lockedDown:   supermicroLockedDown,
		firmware: firmwareDriver{
			scope: supermicroScope, form: supermicroForm,
			checkPull: supermicroCheckPull, preparePull: supermicroPreparePull,
		},
		settings: settingsDriver{
			patchesLiveBIOS: true,
			bootSteps:       supermicroBootSteps,
			readNTP:         supermicroNTP,
		},
	})
}

// supermicroScope allows for the BMC switching the host off before it writes a BIOS or a CPLD.
func supermicroScope(r *inventory.Report, image Image) FlashScope {
	scope := firstPartOnly(r, image)
	isForCPLD := containsFold(image.Component, "cpld") || len(scope.Parts) > 0 && containsFold(scope.Parts[0], "cpld")
	scope.StopsSystem = image.isForBIOS() || isForCPLD
	return scope
}

// supermicroForm names the one target, and asks for the settings to be kept, since a flash may wipe them.
func supermicroForm(u *update) ([]formField, error) {
	parameters := properties{applyTime: "Immediate"}
	switch {
	case u.isForBMC():
		keep := properties{"PreserveCfg": true, "PreserveSdr": true, "PreserveSsl": true, "BackupBMC": true}
		parameters["Targets"] = []link{link(u.report.ManagerPath)}
		parameters["Oem"] = properties{"Supermicro": properties{"BMC": keep}}
	case u.isForBIOS():
		keep := properties{"PreserveME": true, "PreserveNVRAM": true, "PreserveSMBIOS": true, "BackupBIOS": false}
		parameters["Targets"] = []link{link(u.report.SystemPath).child("Bios")}
		parameters["Oem"] = properties{"Supermicro": properties{"BIOS": keep}}
	default:
		part, err := u.firstPart()
		if err != nil {
			return nil, err
		}
		parameters["Targets"] = []link{part}
	}
	return updateParameters(parameters), nil
}

func supermicroCheckPull(u *update, offer pullOffer) error {
	if u.multipartURI() != "" {
		return failure(ClassRedfish, "the image must be pushed, since only a push can ask the BMC to keep its settings")
	}
	return offer.checkProtocol()
}

func supermicroPreparePull(_ context.Context, u *update, _ pullOffer, body properties) error {
	if len(u.Parts) > 0 {
		body["Targets"] = []link{u.member(u.Parts[0])}
	}
	return nil
}

// supermicroACCycle also goes by the action's usual path, since a BMC may take it without listing it.
// The oldest BMCs have no OEM actions at all.
func supermicroACCycle(_ context.Context, _ *Client, r *inventory.Report, system node) (acCycle, error) {
	const name = "OemSystemExtensions.Reset"
	oem := system.get("Actions", "Oem")
	if entry := oem.get("#" + name); entry.exists() || !oem.exists() {
		return advertisedACCycle(entry, "ACCycle"), nil
	}
	return acCycle{link(r.SystemPath).child("Actions/Oem/" + name), "ACCycle"}, nil
}

func supermicroLockedDown(ctx context.Context, c *Client, manager link) bool {
	r, err := c.get(ctx, manager.child("Oem/Supermicro/SysLockdown"))
	return err == nil && r.body().get("SysLockdownEnabled").isTrue()
}

// supermicroNetwork is the kind of device that stands for all ports. The BIOS adds ":" and the first port's name.
const supermicroNetwork = "UEFI Network"

// supermicroBootSteps goes by the FixedBootOrder where there is one. It orders the kinds of device, and
// the ports among themselves. The BootOrder may start with a port while the disks still come first.
func supermicroBootSteps(ctx context.Context, b *bootReading) ([]bootStep, error) {
	l := b.system.body().get("Oem", "Supermicro", "FixedBootOrder").link()
	if l == "" {
		return b.standardSteps(ctx)
	}
	fixed, err := b.client.getIfReadable(ctx, l)
	if err != nil {
		return nil, err
	}
	kinds, ports := entriesOf(fixed.body().get("FixedBootOrder")), entriesOf(fixed.body().get("UEFINetwork"))
	if len(kinds) == 0 || len(ports) == 0 {
		return b.standardSteps(ctx)
	}
	options := optionsNamed(ports, func(o bootOption) bool { return o.names(b.mac) && o.bootsIPv4() })
	if len(options) == 0 {
		return nil, nil
	}
	kind, portInEffect, _ := strings.Cut(kinds[0], ":")
	next := kind == supermicroNetwork && leads(ports, options)
	return []bootStep{{
		now:  next && (portInEffect == "" || leads([]string{portInEffect}, options)),
		next: next,
		stage: func(ctx context.Context) error {
			change := properties{"FixedBootOrder": withNetworkFirst(kinds), "UEFINetwork": withFirst(ports, options)}
			return b.client.patch(ctx, l, fixed, change)
		},
	}}, nil
}

// withNetworkFirst keeps the length of the list, which is fixed. If the network is
// not in it, the network takes an unused place, or else the last.
func withNetworkFirst(kinds []string) []string {
	entry := supermicroNetwork
	i := slices.IndexFunc(kinds, bootOption{reference: supermicroNetwork}.isEntry)
	switch {
	case i >= 0:
		entry = kinds[i]
	case slices.Contains(kinds, "Disabled"):
		i = slices.Index(kinds, "Disabled")
	default:
		i = len(kinds) - 1
	}
	return slices.Concat([]string{entry}, kinds[:i], kinds[i+1:])
}

// supermicroNTP turns to Supermicro's own resource on older boards, which have no other.
func supermicroNTP(ctx context.Context, m *managerReading) (ntpSettings, error) {
	names := []string{"PrimaryNTPServer", "SecondaryNTPServer"}
	settings, err := standardNTP(ctx, m)
	settings.room = len(names)
	l := m.body().get("Oem", "Supermicro", "NTP").link()
	if settings.write != nil || l == "" || err != nil {
		return settings, err
	}
	current, err := m.client.getIfReadable(ctx, l)
	if err != nil || !current.body().get("NTPEnable").exists() {
		return settings, err
	}
	settings.on = current.body().get("NTPEnable").isTrue()
	for _, name := range names {
		settings.servers = append(settings.servers, current.body().get(name).text())
	}
	settings.write = func(ctx context.Context, on bool, servers []string) error {
		change := properties{"NTPEnable": on}
		for i, server := range servers {
			change[names[i]] = server
		}
		return m.client.patch(ctx, l, current, change)
	}
	return settings, nil
}
