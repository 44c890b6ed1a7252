package redfish

import (
	"context"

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
		settings: supermicroSettings,
	})
}

// supermicroScope allows for the BMC switching the host off before it writes a BIOS or a CPLD.
func supermicroScope(r *inventory.Report, image Image) FlashScope {
	scope := firstPartOnly(r, image)
	scope.StopsSystem = !image.isForBMC()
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
