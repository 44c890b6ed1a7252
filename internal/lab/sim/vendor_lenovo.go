package sim

import (
	"net/http"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
)

func init() { vendors["lenovo"] = lenovo{} }

// lenovo is an XClarity Controller (XCC). In these files, a name in brackets is a source: the capture, a script of
// lenovo/python-redfish-lenovo, Lenovo's REST API guide, or NVIDIA/libredfish's src/lenovo.rs.
type lenovo struct{ standard }

type lenovoState struct {
	boots int
	// network is the order of the network's entries in effect, and nextNetwork that for the next boot.
	// Each is nil until it is set.
	network, nextNetwork []string
	// backup is the version in the XCC's second bank, once that has been written.
	backup string
}

// lenovoNTPServers is how many an XCC takes [set_bmc_ntp.py].
const lenovoNTPServers = 4

func (lenovo) fit(b *BMC) { b.ntp = ntpSettings{NTPServers: make([]string, lenovoNTPServers)} }

func (l lenovo) read(b *BMC, r *request) answer {
	a := l.standard.read(b, r)
	switch {
	case r.path == model.LenovoBootOrder || r.path == model.LenovoNetworkOrder || r.path == model.LenovoDateTime:
		return a.with("ETag", b.etag(r.path))
	case a.body["TaskState"] == string(taskCompleted): // the monitor of a task that has handed over to its job
		return answer{status: http.StatusOK, body: a.body}
	}
	return a
}

func (l lenovo) write(b *BMC, r *request) answer {
	switch write := r.route().Write; {
	case r.Method == http.MethodPatch && lenovoPatchHandler(r) != nil:
		return b.patch(r, lenovoPatchHandler(r))
	case r.Method != http.MethodPost:
	case write == model.PushMultipart:
		return pushLenovoMultipart(b, r)
	case write == model.PullImage:
		return withBody(simpleUpdateLenovo)(b, r)
	case r.path == model.LenovoSystemReset:
		return withBody(cycleLenovo)(b, r)
	case r.path == model.LenovoSyncTime:
		return syncLenovoClock(b)
	}
	return l.standard.write(b, r)
}

// lenovoPatchHandler returns nil where an XCC follows the standard.
func lenovoPatchHandler(r *request) writeHandler {
	switch write := r.route().Write; {
	case write == model.PatchAccount:
		return withBody(patchLenovoAccount)
	case write == model.PatchManager:
		return withBody(patchLenovoManager)
	case write == model.PatchNetworkProtocol:
		return func(b *BMC, r *request) answer { return patchNTPUpTo(b, r, lenovoNTPServers) }
	case write == model.PatchSystem || write == model.PatchSystemSettings:
		return withBody(patchLenovoBoot)
	case r.path == model.LenovoBootOrder:
		return withBody(patchLenovoBootOrder)
	case r.path == model.LenovoNetworkOrder:
		return withBody(patchLenovoNetworkOrder)
	case r.path == model.LenovoDateTime:
		return withBody(patchLenovoDateTime)
	}
	return nil
}

// cycleLenovo is the AC cycle [libredfish].
func cycleLenovo(b *BMC, _ *request, action resetAction) answer {
	if action.ResetType != "ACPowerCycle" {
		return notInList(action.ResetType, "ResetType")
	}
	return b.acCycle()
}

// patchLenovoAccount never takes the password in use [the capture's MinimumPasswordReuseCycle].
func patchLenovoAccount(b *BMC, r *request, patch struct{ Password *string }) answer {
	if patch.Password != nil && *patch.Password == b.password {
		return badRequest("PropertyValueIncorrect", "The password has been used before.", "Password", "")
	}
	return b.patchAccount(r, patch)
}

// patchLenovoManager takes a zone but no time, which comes from the host or from NTP [the guide].
// The XCC goes on showing UTC.
func patchLenovoManager(_ *BMC, _ *request, patch struct{ DateTime, DateTimeLocalOffset string }) answer {
	switch {
	case patch.DateTime != "":
		return badRequest("PropertyNotWritable", "DateTime is read-only.", "DateTime")
	case patch.DateTimeLocalOffset == "":
		return nothingToDo()
	}
	return done()
}

// lenovoTimeSources maps whether NTP is on to the SettingMethod.
var lenovoTimeSources = map[bool]string{false: "SyncwithHost", true: "SyncwithNTP"}

type lenovoDateTime struct {
	SettingMethod      string
	NTPServerAddresses []string
}

// patchLenovoDateTime is Lenovo's own view of the settings that NetworkProtocol has.
func patchLenovoDateTime(b *BMC, _ *request, patch lenovoDateTime) answer {
	method := patch.SettingMethod
	switch {
	case method == "" && patch.NTPServerAddresses == nil:
		return nothingToDo()
	case method != "" && method != lenovoTimeSources[true] && method != lenovoTimeSources[false]:
		return notInList(method, "SettingMethod")
	case len(patch.NTPServerAddresses) > lenovoNTPServers:
		return badRequest("ArraySizeTooLong", "There are too many servers.", "NTPServerAddresses")
	}
	if method != "" {
		b.ntp.ProtocolEnabled = method == lenovoTimeSources[true]
	}
	if patch.NTPServerAddresses != nil {
		b.ntp.NTPServers = patch.NTPServerAddresses
	}
	return syncLenovoClock(b)
}

// syncLenovoClock changes nothing without NTP, since the host's clock is as wrong as the XCC's.
func syncLenovoClock(b *BMC) answer {
	if b.ntp.synchronizes() {
		b.setClock(0)
	}
	return done()
}

func (l lenovo) resource(v *view, uri string) *tree.Resource {
	var over object
	switch backup := ownState[lenovoState](&v.state).backup; {
	case uri == model.LenovoBootOrder:
		over = lenovoBootOrder(v)
	case uri == model.LenovoNetworkOrder:
		over = lenovoNetworkOrder(v)
	case uri == model.LenovoDateTime:
		over = object{"SettingMethod": lenovoTimeSources[v.ntp.ProtocolEnabled], "NTPServerAddresses": v.ntp.NTPServers}
	case uri == model.LenovoBackupBank && backup != "":
		over = object{"Version": backup}
	default:
		if jobs := lenovoJobs(v, uri); jobs != nil {
			return jobs
		}
		return l.standard.resource(v, uri)
	}
	return v.amended(v.site.Resource(uri), over)
}

func (lenovo) slot(v *view, index int) any {
	switch index {
	case model.LenovoPendingBIOS: // It shows every attribute, and not only those that will change [the capture].
		return merged(v.attributes(v.site), v.pending.bios)
	case model.LenovoReboots:
		return ownState[lenovoState](&v.state).boots
	case model.LenovoSystemStatus:
		return lenovoSystemStatus(&v.state)
	}
	return nil
}

// lenovoSystemStatus ends as in the capture, where the OS has no agent that tells the XCC of it.
func lenovoSystemStatus(s *state) string {
	switch {
	case !s.on:
		return "SystemPowerOff_StateUnknown"
	case s.earlyPOST:
		return "SystemOn_StartingUEFI"
	case s.booting:
		return "SystemRunningInUEFI"
	}
	return "BootingOSOrInUndetectedOS"
}
