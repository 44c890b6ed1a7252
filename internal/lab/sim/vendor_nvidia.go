package sim

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

func init() {
	vendors["nvidia"] = nvidia{}
	vendors["gb200"] = gb200{}
	vendors["gh200"] = gh200{}
}

// nvidia follows NVIDIA/bmcweb.
type nvidia struct{ openBMC }

func (n nvidia) write(b *BMC, r *request) answer {
	switch {
	case r.routesTo(model.PushMultipart):
		return pushNVIDIAForm(b, r)
	case r.routesTo(model.PushImage) && !strings.EqualFold(r.Header.Get("Content-Type"), "application/octet-stream"):
		// handleUpdateServicePost in update_service.hpp takes nothing else.
		return badRequest("HeaderInvalid", "Send application/octet-stream.", "Content-Type")
	case r.routesTo(model.ResetManager):
		return withBody(resetNVIDIAManager)(b, r)
	case r.routesTo(model.CycleAC):
		return withBody(resetAuxPower)(b, r)
	}
	return n.openBMC.write(b, r)
}

// resetNVIDIAManager takes a shutdown at its word: the BMC stays away.
func resetNVIDIAManager(b *BMC, r *request, action resetAction) answer {
	if action.ResetType != "GracefulShutdown" {
		return b.reset(r, action)
	}
	b.stats.BMCResets++
	b.halt()
	return done()
}

// resetAuxPower follows handleOemChassisResetActionInfoPost in chassis.hpp.
func resetAuxPower(b *BMC, r *request, action resetAction) answer {
	if b.on && r.route().Allows(action.ResetType) {
		return badRequest("ChassisPowerStateOffRequired", "The chassis must be off first.", "0")
	}
	return b.reset(r, action)
}

// busy follows updateInProgressMsg, which NVIDIA's bmcweb answers with 400.
func (nvidia) busy(*BMC, *request) answer {
	const id, text = "Update.1.0.UpdateInProgress", "An update is in progress."
	detail := message(id, text)
	detail["Resolution"] = "Another update is in progress. Send this one when that has ended."
	return refuseWith(http.StatusBadRequest, id, text, detail)
}

// nvidiaUpdate has the only parameters that processUpdateParameters in update_service.hpp knows.
type nvidiaUpdate struct {
	Targets     []string
	ForceUpdate bool
	When        string `json:"@Redfish.OperationApplyTime"`
}

const (
	firmwareInventory = updateService + "/FirmwareInventory"
	// hgxBoard is the target that stands for every part of the GPU board.
	hgxBoard = model.Root + "/Chassis/HGX_Chassis_0"
)

// onHGX reports whether a path or an id is of the GPU board, to whose own controller the BMC passes an image on.
func onHGX(name string) bool { return strings.HasPrefix(path.Base(name), "HGX_") }

func pushNVIDIAForm(b *BMC, r *request) answer {
	if _, ok := r.upload.part("UpdateFile"); !ok {
		return badRequest("PropertyMissing", "The form needs a part UpdateFile.", "UpdateFile")
	}
	var asked nvidiaUpdate
	if parameters, given := r.upload.part("UpdateParameters"); given {
		if refusal, ok := decodeJSON(parameters.value, &asked); !ok {
			return refusal
		}
	}
	// The captures advertise no other apply time.
	if asked.When != "" && asked.When != "Immediate" {
		return notInList(asked.When, "@Redfish.OperationApplyTime")
	}
	// updateMultipartContext refuses a list that mixes the BMC's own parts with the GPU board's.
	for _, target := range asked.Targets {
		if onHGX(target) != onHGX(asked.Targets[0]) || !isNVIDIATarget(b, r, target) {
			return badRequest("InvalidObject", "The object at Targets is invalid.", "Targets")
		}
	}
	return b.push(r, update{asked: asked})
}

// isNVIDIATarget follows areTargetsInvalidOrUnupdatable, which looks the last part of a path up in the inventory.
// So Chassis/BMC_0 is no target; NVIDIA/libredfish sends none for the BMC, and chassis only for the GPU board.
func isNVIDIATarget(b *BMC, r *request, target string) bool {
	if onHGX(target) && path.Dir(target) == path.Dir(hgxBoard) {
		return r.site.Resource(target) != nil
	}
	member := b.view(r.site).decoded(r.site.Resource(firmwareInventory + "/" + path.Base(target)))
	return member["Updateable"] == true
}

// install writes an image to the members that its targets name. With no target, it reaches them all.
func (n nvidia) install(b *BMC, u update) {
	firmware, known := b.componentOf(u.image)
	if !known {
		n.openBMC.install(b, u)
		return
	}
	asked, _ := u.asked.(nvidiaUpdate)
	u.parts = slices.DeleteFunc(slices.Clone(firmware.Parts()), func(part string) bool {
		return len(asked.Targets) > 0 && !slices.ContainsFunc(asked.Targets, func(target string) bool {
			return reaches(target, firmware, part)
		})
	})
	isNew := func(part string) bool { return b.versions.Of(part) != u.version }
	switch {
	case len(u.parts) == 0:
		b.failFlash(noMatchingDevice)
	case !asked.ForceUpdate && !slices.ContainsFunc(u.parts, isNew):
		// bmcweb reports this as NvidiaUpdate.1.0.ComponentUpdateSkipped.
		b.countRepeat(u)
		b.endFlash(taskCompleted, "OK", "The update was skipped, since the image is the one that runs.")
	default:
		n.openBMC.install(b, u)
	}
}

const noMatchingDevice = "No device among the targets matches the image."

func reaches(target string, firmware model.Firmware, part string) bool {
	switch {
	case target == hgxBoard:
		return writtenByHGX(firmware)
	case len(firmware.Members) > 0:
		return path.Base(target) == part
	}
	return firmware.Reports(path.Base(target))
}

// writtenByHGX includes UEFI, which lies in the flash of the CPUs on that board.
func writtenByHGX(firmware model.Firmware) bool {
	return firmware.Name == ComponentUEFI || onHGX(firmware.Parts()[0])
}

// gb200 is a compute tray.
type gb200 struct{ nvidia }

// write takes a reset of the GPU board's controller, which the BMC outlives.
func (g gb200) write(b *BMC, r *request) answer {
	if r.Method == http.MethodPost && r.path == model.Root+"/Managers/HGX_BMC_0/Actions/Manager.Reset" {
		return withBody(func(*BMC, *request, resetAction) answer { return done() })(b, r)
	}
	return g.nvidia.write(b, r)
}

// install fails an image for the GPU board that has no target, since updateMultipartContext does not pass it on.
func (g gb200) install(b *BMC, u update) {
	firmware, known := b.componentOf(u.image)
	asked, _ := u.asked.(nvidiaUpdate)
	if known && writtenByHGX(firmware) && len(asked.Targets) == 0 {
		b.failFlash(noMatchingDevice)
		return
	}
	g.nvidia.install(b, u)
}

// gh200 takes every image without a target, which is how nvidia_gh200.rs in NVIDIA/libredfish sends them.
type gh200 struct{ nvidia }

// fit leaves the standing override that the capture has.
func (g gh200) fit(b *BMC) {
	g.nvidia.fit(b)
	b.override = bootOverride{target: "Hdd", enabled: "Continuous"}
}
