package sim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

// smcPushTargets has the component for each target that libredfish's supermicro.rs and bmclib send.
var smcPushTargets = map[string]string{
	model.Root + "/Managers/1":                            ComponentBMC,
	model.Root + "/Systems/1/Bios":                        ComponentUEFI,
	updateService + "/FirmwareInventory/CPLD_Motherboard": "cpldmb",
	updateService + "/FirmwareInventory/CPLD_Backplane_1": "cpldmid",
}

// smcPreserve has, for each component, the options that libredfish sets to keep its settings.
var smcPreserve = map[string][]string{
	ComponentBMC:  {"PreserveCfg", "PreserveSdr", "PreserveSsl"},
	ComponentUEFI: {"PreserveME", "PreserveNVRAM", "PreserveSMBIOS"},
}

// smcRequest is what an update asked for.
type smcRequest struct {
	// component is empty if the image is to say.
	component string
	// dropped are the Preserve options that were not set.
	dropped []string
}

type smcParameters struct {
	Targets []string
	When    string `json:"@Redfish.OperationApplyTime"`
	Oem     struct {
		Supermicro struct{ BMC, BIOS map[string]bool }
	}
}

func (x supermicro) upload(b *BMC, r *request) answer {
	var p smcParameters
	if refusal, ok := r.updateParameters(&p); !ok {
		return refusal
	}
	switch {
	case len(p.Targets) == 0:
		return smcRefusal(http.StatusBadRequest, baseRegistry+"PropertyMissing", "An update needs Targets.", "Targets")
	case len(p.Targets) > 1 || smcPushTargets[p.Targets[0]] == "":
		return notInList(strings.Join(p.Targets, ", "), "Targets")
	case !slices.Contains([]string{"", "Immediate", "OnReset", "OnStartUpdateRequest"}, p.When):
		return notInList(p.When, "@Redfish.OperationApplyTime")
	case ownState[smcState](&b.state).verified != nil:
		return x.busy(b, r)
	}
	asked := smcRequest{component: smcPushTargets[p.Targets[0]]}
	options := p.Oem.Supermicro.BIOS
	if asked.component == ComponentBMC {
		options = p.Oem.Supermicro.BMC
	}
	for _, option := range smcPreserve[asked.component] {
		if !options[option] {
			asked.dropped = append(asked.dropped, option)
		}
	}
	if p.When == "OnStartUpdateRequest" && b.flashTask == "" {
		return x.verify(b, r, update{image: r.upload.image, asked: asked})
	}
	return b.push(r, update{asked: asked})
}

// verify is the first of the two steps in bmclib's x12.go. Its task completes with nothing written.
func (x supermicro) verify(b *BMC, r *request, u update) answer {
	id := b.addTask("Verify", taskRunning, r.path)
	if _, ok := b.componentOf(u.image); ok {
		editOwnState[smcState](b).verified = &u
		b.endTask(id, taskCompleted, "OK", "The image is sound.")
	} else {
		b.endTask(id, taskException, "Critical", "The image is damaged, or is not for this device.")
	}
	return x.accepted(b, id)
}

func (x supermicro) startUpdate(b *BMC, r *request) answer {
	u := ownState[smcState](&b.state).verified
	if u == nil {
		return nothingToDo()
	}
	editOwnState[smcState](b).verified = nil
	return b.beginFlash(r, func() { x.install(b, *u) })
}

type smcSimpleUpdate struct {
	ImageURI, TransferProtocol, Username, Password string
	Targets                                        []string
}

// simpleUpdate takes what the capture's ActionInfo lists. That has no Preserve option, so the settings stay.
func (x supermicro) simpleUpdate(b *BMC, r *request, action smcSimpleUpdate) answer {
	component := model.SupermicroPullTargets()[strings.Join(action.Targets, ", ")]
	switch {
	case !slices.Contains([]string{"", "HTTP", "HTTPS", "FTP"}, action.TransferProtocol):
		return notInList(action.TransferProtocol, "TransferProtocol")
	case len(action.Targets) > 0 && component == "":
		return notInList(strings.Join(action.Targets, ", "), "Targets")
	case ownState[smcState](&b.state).verified != nil:
		return x.busy(b, r)
	}
	return b.pull(r, action.ImageURI, update{asked: smcRequest{component: component}})
}

// busy has its id from bmclib, and its status from fwupd's tests.
func (supermicro) busy(*BMC, *request) answer {
	return smcRefusal(http.StatusMethodNotAllowed, "SMC.1.0.OemFirmwareAlreadyInUpdateMode",
		"The BMC firmware update was already in update mode.", "BMC")
}

func (supermicro) install(b *BMC, u update) {
	if asked, _ := u.asked.(smcRequest); asked.component != "" && asked.component != u.component {
		b.failFlash("The image is not for the target.")
		return
	}
	b.flash(u)
}

// written takes the worst reading of an option that was left out: that it is false.
func (supermicro) written(b *BMC, u update) {
	asked, _ := u.asked.(smcRequest)
	if len(asked.dropped) > 0 {
		b.stats.SettingsLost++
	}
	for _, option := range asked.dropped {
		switch option {
		case "PreserveCfg":
			b.resetAccount()
			b.ntp = smcFactoryNTP()
		case "PreserveSsl":
			b.tls = newTLS()
		case "PreserveNVRAM":
			b.settings, b.pending = settings{}, settings{}
			own := editOwnState[smcState](b)
			own.classes, own.nextClasses = nil, nil
		}
	}
}
