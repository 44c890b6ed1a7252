package sim

import (
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/pkg/inventory"
)

func init() { vendors["bluefield"] = blueField{} }

// blueField is a DPU's BMC, which runs NVIDIA/bmcweb too.
type blueField struct{ nvidia }

type blueFieldState struct {
	// rshim is the BMC's link to the card's Arm cores, through which it installs their OS.
	rshim bool
}

// componentBFB is the image of the card's OS.
const componentBFB = "bfb"

func (blueField) slot(v *view, _ int) any { return ownState[blueFieldState](&v.state).rshim }

// read answers 500, with the whole body, for the BIOS of a card in NIC mode.
// nvidia_dpu.rs in NVIDIA/libredfish knows this of firmware before 24.07.
func (bf blueField) read(b *BMC, r *request) answer {
	a := bf.nvidia.read(b, r)
	if b.mode == inventory.ModeNIC && r.path == r.site.System+"/Bios" && b.runsOld(ComponentBMC) {
		a.status = http.StatusInternalServerError
	}
	return a
}

func (bf blueField) write(b *BMC, r *request) answer {
	switch {
	case r.Method == http.MethodPatch && r.path == r.site.Manager+"/Oem/Nvidia":
		return b.patch(r, withBody(patchRShim))
	case r.routesTo(model.PullImage):
		return withBody(pullBFB)(b, r)
	}
	return bf.nvidia.write(b, r)
}

func patchRShim(b *BMC, _ *request, patch struct {
	BmcRShim struct{ BmcRShimEnabled *bool }
}) answer {
	if patch.BmcRShim.BmcRShimEnabled == nil {
		return nothingToDo()
	}
	editOwnState[blueFieldState](b).rshim = *patch.BmcRShim.BmcRShimEnabled
	return done()
}

type blueFieldPull struct {
	ImageURI, TransferProtocol, Username string
	Targets                              []string
}

// bfbTarget has no leading slash: bmcweb cuts a prefix of that length off, and looks up what is left.
const bfbTarget = "redfish/v1/UpdateService/FirmwareInventory/DPU_OS"

// pullBFB follows requestRoutesUpdateServiceActionsSimpleUpdate in update_service.hpp.
func pullBFB(b *BMC, r *request, action blueFieldPull) answer {
	const name = "UpdateService.SimpleUpdate"
	protocol, location := action.TransferProtocol, action.ImageURI
	if protocol == "" {
		protocol, location, _ = strings.Cut(action.ImageURI, "://")
		protocol = strings.ToUpper(protocol)
	}
	switch {
	case !strings.Contains(location, "/"):
		return badRequest("ActionParameterValueTypeError", "ImageURI needs a protocol, a server and a file.",
			action.ImageURI, "ImageURI", name)
	case !slices.Contains(model.BlueFieldProtocols(b.runsOld(ComponentBMC)), protocol):
		return badRequest("ActionParameterNotSupported", "That protocol is not supported.", "TransferProtocol", name)
	case len(action.Targets) == 0:
		return badRequest("CreateFailedMissingReqProperties", "The request needs Targets.", "Targets")
	case protocol == "SCP" && action.Username == "":
		return badRequest("CreateFailedMissingReqProperties", "The request needs Username.", "Username")
	case action.Targets[0] != bfbTarget:
		return badRequest("ActionParameterNotSupported", "That target takes no download.", "Targets", name)
	case !ownState[blueFieldState](&b.state).rshim:
		return refuse(http.StatusNotFound, "ResourceNotFound", "The target's device does not exist.",
			"Targets", "/dev/rshim0/boot")
	case strings.Contains(location, "://"):
		// All before the first slash is taken for the server's name.
		return b.beginFlash(r, func() { b.failFlash("The transfer failed: the server is unknown.") })
	}
	// NVIDIA's clients put two slashes after the server, so that the file's path keeps one.
	uri := strings.ToLower(protocol) + "://" + strings.Replace(location, "//", "/", 1)
	return b.pull(r, uri, update{asked: action})
}

// install takes an OS image only from a download, and any other image only from a push.
func (bf blueField) install(b *BMC, u update) {
	_, pulled := u.asked.(blueFieldPull)
	switch {
	case pulled != (u.component == componentBFB):
		b.failFlash(noMatchingDevice)
	case pulled:
		b.flash(u)
	default:
		bf.nvidia.install(b, u)
	}
}

// written starts the installer of a BFB, whose task has covered only the transfer [NVIDIA's BMC manual].
func (bf blueField) written(b *BMC, u update) {
	bf.nvidia.written(b, u)
	if u.component == componentBFB {
		b.boot(model.HostBoot)
	}
}
