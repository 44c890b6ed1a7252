package sim

import (
	"net/http"
	"path"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
)

func init() { vendors["dell"] = dell{} }

// dell is an iDRAC 8 or 9; which one follows from the resources that it has. In these files, a
// name in brackets is a source: a number is an issue of dell/iDRAC-Redfish-Scripting, a name that
// ends in .py is one of its scripts, and libredfish is NVIDIA/libredfish's src/dell.rs.
type dell struct{ standard }

type dellState struct {
	// job is the id of the configuration job that has yet to end.
	job string
	// jobs has what the iDRAC knows of its tasks beyond the standard, by id.
	jobs map[string]dellJob
	// available are the images that were uploaded and not installed, by their path in the firmware inventory.
	available map[string]image
	// biosSkew is the error of the host's own clock, once the iDRAC's has been set apart from it.
	biosSkew *time.Duration
}

const dellRegistry = "IDRAC.2.8."

// isIDRAC9 tells the generations apart: no firmware gives an iDRAC 8 the attributes [365].
func isIDRAC9(site *model.Site) bool { return site.Resource(model.DellAttributes) != nil }

// dellRefusal has a general code, so that only the extended information tells what is wrong.
func dellRefusal(status int, id, text string) answer {
	return refuseWith(status, baseRegistry+"GeneralError", "See the extended information.", message(dellRegistry+id, text))
}

func dellSuccess() answer {
	success := message(dellRegistry+"SYS413", "The operation succeeded.")
	success["Severity"] = "Informational"
	return answer{status: http.StatusOK, body: object{"@Message.ExtendedInfo": []any{success}}}
}

// dellNotReady is the answer that clients retry [openstack/sushy, connector.py].
func dellNotReady() answer {
	return dellRefusal(http.StatusServiceUnavailable, "SYS518", "The iDRAC's data sources are unavailable for now.")
}

func (dell) fit(b *BMC) { b.flashStyle = FlashByScheduledTask }

func (d dell) respond(b *BMC, r *request) answer {
	if b.faults.Busy > 0 {
		b.editFaults().Busy--
		return dellNotReady().with("Retry-After", "1")
	}
	a := d.standard.respond(b, r)
	if r.logsIn() && isIDRAC9(r.site) {
		delete(a.body, "@Message.ExtendedInfo") // it does not demand a password in the standard's words
	}
	return a
}

// demandPassword refuses even the account's own resource [346], and leaves one way
// out [ChangeIdracUserPasswordREDFISH.py]. No source gives the status, so it is the standard's.
func (d dell) demandPassword(b *BMC, r *request) answer {
	switch {
	case !isIDRAC9(r.site):
		return d.standard.demandPassword(b, r)
	case patchedDellAttribute(r, dellPassword) != nil:
		return answer{}
	}
	return dellRefusal(http.StatusForbidden, "SWC1908", "The default password is still in use and must be changed.")
}

// lockdown stops settings, jobs and updates, but neither a reset nor its own end [libredfish].
func (dell) lockdown(_ *BMC, r *request) answer {
	write := r.route().Write
	if write == model.ResetSystem || write == model.ResetManager || patchedDellAttribute(r, dellLockdown) == "Disabled" {
		return answer{}
	}
	return dellRefusal(http.StatusBadRequest, "SYS406", "Nothing can be configured: System Lockdown mode is enabled.")
}

func (d dell) read(b *BMC, r *request) answer {
	switch {
	// A recording of an R740xd shows these refusals after each power-on.
	case b.earlyPOST && isIDRAC9(r.site) && (r.path == r.site.System+"/Bios" || r.path == r.site.System+"/SecureBoot"):
		return dellNotReady()
	case path.Dir(r.path) == taskMonitors && !dellJobOf(&b.state, path.Base(r.path)).isTask():
		return notFound(r.path)
	case r.path == dellInventory || r.path == model.DellAttributes:
		return d.standard.read(b, r).with("ETag", b.etag(r.path))
	}
	return d.standard.read(b, r)
}

func (d dell) write(b *BMC, r *request) answer {
	var handle writeHandler
	switch r.Method {
	case http.MethodPatch:
		handle = dellPatchHandler(r)
	case http.MethodPost:
		handle = dellPostHandler(r)
	case http.MethodDelete:
		if isDellJobs(r.site, path.Dir(r.path)) {
			handle = deleteDellJob
		}
	}
	switch {
	case handle == nil:
		return d.standard.write(b, r)
	case r.Method == http.MethodPatch:
		return b.patch(r, handle)
	}
	return handle(b, r)
}

// dellPatchHandler returns nil where an iDRAC follows the standard.
func dellPatchHandler(r *request) writeHandler {
	switch write := r.route().Write; {
	case write == model.PatchBIOS:
		return withBody(patchDellBIOS)
	case write == model.PatchSystem:
		return withBody(patchDellBoot)
	case write == model.PatchManager:
		return withBody(patchDellClock)
	case write == model.PatchNetworkProtocol:
		return patchDellNTP
	case isDellAttributes(r.site, r.path):
		return withBody(patchDellAttributes)
	case r.path == model.DellBootSources+"/Settings" && r.site.Resource(r.path) != nil:
		return withBody(patchDellBootSources)
	}
	return nil
}

// dellPostHandler returns nil where an iDRAC follows the standard.
func dellPostHandler(r *request) writeHandler {
	switch write := r.route().Write; {
	case write == model.ResetSystem:
		return withBody(resetDell)
	case write == model.PushMultipart:
		return pushDellMultipart
	case write == model.PushImage:
		return uploadDellImage
	case write == model.PullImage:
		return withBody(simpleUpdateDell)
	case r.path == model.DellInstall:
		return withBody(installDellImage)
	case r.path == model.DellStartUpdate && isIDRAC9(r.site):
		return startDellUpdate
	case isDellJobs(r.site, r.path):
		return withBody(createDellJob)
	case r.path == model.DellClearPending:
		return clearDellPending
	case r.path == model.DellImport:
		return withBody(importDellProfile)
	case r.path == model.DellDeleteJobs && isIDRAC9(r.site):
		return withBody(deleteDellJobQueue)
	case r.path == model.DellManageTime && isIDRAC9(r.site):
		return withBody(manageDellTime)
	}
	return nil
}

// resetDell refuses an action that does not fit the power state, as the same recording shows.
func resetDell(b *BMC, r *request, action resetAction) answer {
	if !r.route().Allows(action.ResetType) {
		return b.reset(r, action)
	}
	switch action.ResetType {
	case "PowerCycle", "PushPowerButton":
	case "On":
		if b.on {
			return dellRefusal(http.StatusConflict, "PSU501", "The server is already powered on.")
		}
	default:
		if !b.on {
			return dellRefusal(http.StatusConflict, "PSU502", "The server is already powered off.")
		}
	}
	return b.reset(r, action)
}

func (d dell) resource(v *view, uri string) *tree.Resource {
	if body := dellJobBody(v, uri); body != nil {
		return tree.Compile(body)
	}
	switch own := ownState[dellState](&v.state); {
	case len(own.jobs) > 0 && path.Dir(uri) == model.Tasks && !own.jobs[path.Base(uri)].isTask():
		return nil
	case isDellAttributes(v.site, uri):
		return v.amended(v.site.Resource(model.DellAttributes), object{"Attributes": dellAttributes(&v.state)})
	case uri == model.DellBootSources:
		return v.amended(v.site.Resource(uri), dellBootSources(v.site, v.settings.orderOr(v.site.BootOrder)))
	case uri == model.DellBootSources+"/Settings" && v.pending.order != nil:
		return v.amended(v.site.Resource(uri), dellBootSources(v.site, v.pending.order))
	case len(own.available) > 0 && (uri == dellInventory || own.available[uri] != image{}):
		return dellAvailable(v, uri)
	}
	return d.standard.resource(v, uri)
}
