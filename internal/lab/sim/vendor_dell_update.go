package sim

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
)

const dellInventory = updateService + "/FirmwareInventory"

// dellComponents has Dell's number for each component, and the name of its job [bmclib, providers/dell].
var dellComponents = map[string]struct{ number, job string }{
	ComponentBMC:  {model.DellBMCComponent, "Firmware Update: iDRAC with Lifecycle Controller"},
	ComponentUEFI: {model.DellBIOSComponent, "Firmware Update: BIOS"},
}

// dellRestartsHost marks an update for which the iDRAC restarts the host by itself.
type dellRestartsHost bool

// dellAwaitsStart marks an image that is only made available, until StartUpdate [the capture; the standard].
type dellAwaitsStart struct{}

// dellUpdate reads an apply time. Without one, the job waits for a restart [DeviceFirmwareSimpleUpdateREDFISH.py].
// Immediate is what libredfish and Dell's scripts send to have the host restarted, which an iDRAC 8 cannot do.
func dellUpdate(site *model.Site, when string) (u update, ok bool) {
	if when == "OnStartUpdateRequest" {
		return update{asked: dellAwaitsStart{}}, isIDRAC9(site)
	}
	u.asked = dellRestartsHost(when == "Immediate" && isIDRAC9(site))
	return u, when == "" || when == "Immediate" || when == "OnReset"
}

func pushDellMultipart(b *BMC, r *request) answer {
	var parameters pushParameters
	if refusal, ok := r.updateParameters(&parameters); !ok {
		return refusal
	}
	// Every client sends no target, since the image says what it is for.
	for _, target := range parameters.Targets {
		if path.Dir(target) != dellInventory || r.site.Resource(target) == nil {
			return notInList(target, "Targets")
		}
	}
	u, ok := dellUpdate(r.site, parameters.When)
	switch {
	case !ok:
		return notInList(parameters.When, "@Redfish.OperationApplyTime")
	case parameters.Oem == nil: // [libredfish]
		return badRequest("PropertyMissing", "UpdateParameters needs an Oem object.", "Oem")
	}
	return b.push(r, u)
}

// uploadDellImage installs nothing: it lists the image as available [DeviceFirmwareSimpleUpdateREDFISH.py].
func uploadDellImage(b *BMC, r *request) answer {
	_, isForm := r.upload.part("file")
	_, isSound := b.componentOf(r.upload.image)
	switch match := r.Header.Get("If-Match"); {
	case match == "":
		return dellRefusal(http.StatusPreconditionRequired, "SYS404", "Send the inventory's ETag in If-Match.")
	case match != b.etag(dellInventory):
		return dellRefusal(http.StatusPreconditionFailed, "SYS400", "The ETag is not the current one.")
	case !isForm:
		return refuse(http.StatusUnsupportedMediaType, "HeaderInvalid", "Send a form with a part named file.", "Content-Type")
	case b.flashTask != "":
		b.stats.UploadsDuringFlash++
		return dellNotReady()
	case !isSound:
		return badRequest("GeneralError", "The file is damaged, or is not an update package for this server.")
	}
	uri := makeDellAvailable(b, r.upload.image)
	return answer{status: http.StatusCreated, body: describeDellAvailable(uri, r.upload.image)}.with("Location", uri)
}

// makeDellAvailable lists an image in the firmware inventory, and returns its path.
func makeDellAvailable(b *BMC, img image) string {
	uri := dellInventory + "/Available-" + dellComponents[img.component].number + "-" + img.version
	own := editOwnState[dellState](b)
	own.available = merged(own.available, map[string]image{uri: img})
	b.revisions = merged(b.revisions, map[string]int{dellInventory: b.revisions[dellInventory] + 1})
	return uri
}

func describeDellAvailable(uri string, img image) object {
	return object{
		"@odata.id": uri, "@odata.type": "#SoftwareInventory.v1_1_1.SoftwareInventory", "Id": path.Base(uri),
		"Name": "Update package", "Version": img.version, "Updateable": true,
	}
}

// dellAvailable returns an available image, or the firmware inventory with all of them.
func dellAvailable(v *view, uri string) *tree.Resource {
	available := ownState[dellState](&v.state).available
	if uri != dellInventory {
		return tree.Compile(describeDellAvailable(uri, available[uri]))
	}
	return v.withMembers(uri, slices.Sorted(maps.Keys(available)))
}

// withMembers returns one of the model's collections with further members at its end, or nil if there is none.
func (v *view) withMembers(uri string, further []string) *tree.Resource {
	body := v.decoded(v.site.Resource(uri))
	if body == nil {
		return nil
	}
	members, _ := body["Members"].([]any)
	for _, member := range further {
		members = append(members, object{"@odata.id": member})
	}
	body["Members"], body["Members@odata.count"] = members, len(members)
	return tree.Compile(body)
}

// simpleUpdateDell takes the path of an available image as well as a URL.
func simpleUpdateDell(b *BMC, r *request, action simpleUpdate) answer {
	u, ok := dellUpdate(r.site, action.When)
	switch {
	case !ok:
		return notInList(action.When, "@Redfish.OperationApplyTime")
	case strings.HasPrefix(action.ImageURI, "/"):
		return installDellAvailable(b, r, action.ImageURI, u)
	case !strings.Contains(action.ImageURI, "://"):
		return b.pull(r, strings.ToLower(action.TransferProtocol)+"://"+action.ImageURI, u)
	}
	return b.pull(r, action.ImageURI, u)
}

type dellInstall struct {
	SoftwareIdentityURIs []string
	InstallUpon          string
}

func installDellImage(b *BMC, r *request, action dellInstall) answer {
	switch {
	case !slices.Contains([]string{"Now", "NowAndReboot", "NextReboot"}, action.InstallUpon):
		return notInList(action.InstallUpon, "InstallUpon")
	case len(action.SoftwareIdentityURIs) != 1:
		return dellRefusal(http.StatusBadRequest, "SYS442", "Name exactly one image.")
	}
	u := update{asked: dellRestartsHost(action.InstallUpon == "NowAndReboot")}
	return installDellAvailable(b, r, action.SoftwareIdentityURIs[0], u)
}

// startDellUpdate installs one available image at each call.
func startDellUpdate(b *BMC, r *request) answer {
	available := slices.Sorted(maps.Keys(ownState[dellState](&b.state).available))
	if len(available) == 0 {
		return nothingToDo()
	}
	return installDellAvailable(b, r, available[0], update{})
}

func installDellAvailable(b *BMC, r *request, uri string, u update) answer {
	u.image = ownState[dellState](&b.state).available[uri]
	if u.image == (image{}) {
		return notFound(uri)
	}
	return b.beginFlash(r, func() {
		own := editOwnState[dellState](b)
		own.available = maps.Clone(own.available)
		delete(own.available, uri)
		b.vendor.install(b, u)
	})
}

func (dell) busy(*BMC, *request) answer { return dellNotReady() }

func (dell) install(b *BMC, u update) {
	setDellJob(b, b.flashTask, dellJob{name: dellComponents[u.component].job})
	if _, isSound := b.componentOf(u.image); isSound && u.asked == (dellAwaitsStart{}) {
		makeDellAvailable(b, u.image)
		b.stats.Flashes-- // it counts when it is started
		b.endFlash(taskCompleted, "OK", "The image was downloaded.")
		return
	}
	// A component has one job at a time, and a second one fails [DeviceFirmwareSimpleUpdateREDFISH.py].
	if slices.ContainsFunc(b.deferred, func(f deferredFlash) bool { return f.component == u.component }) {
		b.stats.RepeatFlashes++
		b.failFlash("A job for the device is already present.")
		return
	}
	waiting := len(b.deferred)
	b.flash(u)
	if len(b.deferred) > waiting && u.asked == dellRestartsHost(true) {
		b.resetSystem("GracefulRestart")
	}
}
