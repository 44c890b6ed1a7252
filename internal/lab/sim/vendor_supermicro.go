package sim

import (
	"net/http"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
)

func init() { vendors["supermicro"] = supermicro{} }

type supermicro struct{ standard }

type smcState struct {
	// classes is the FixedBootOrder in effect, and nextClasses that for the next boot. nil is no change.
	classes, nextClasses []string
	// verified is an image that waits for StartUpdate.
	verified *update
}

func smcFactoryNTP() ntpSettings { return ntpSettings{NTPServers: []string{"localhost", "127.0.0.1"}} }

func (supermicro) fit(b *BMC) { b.ntp = smcFactoryNTP() }

// smcRefusal puts the cause in the extended info alone, under a general error.
func smcRefusal(status int, id, text string, args ...string) answer {
	return refuseWith(status, "Base.v1_10_3.GeneralError", "A general error has occurred.", message(id, text, args...))
}

// lockdown lets through the write that lifts it, which libredfish's supermicro.rs sends before any other.
func (x supermicro) lockdown(b *BMC, r *request) answer {
	if r.path == model.SupermicroLockdown {
		return answer{}
	}
	return x.standard.lockdown(b, r)
}

func (x supermicro) write(b *BMC, r *request) answer {
	route := r.route()
	if route.Write.Method() != r.Method {
		return x.standard.write(b, r)
	}
	switch {
	case r.path == model.SupermicroLockdown:
		return b.patch(r, withBody(x.patchLockdown))
	case r.path == model.SupermicroNTP:
		return b.patch(r, x.patchNTP)
	case r.path == model.SupermicroBootOrder:
		return b.patch(r, withBody(x.patchFixedOrder))
	case r.path == model.SupermicroACCycle:
		return withBody(x.acCycle)(b, r)
	case r.path == model.SupermicroStartUpdate:
		return x.startUpdate(b, r)
	case route.Write == model.PatchSystem:
		return b.patch(r, withBody(x.patchBoot))
	case route.Write == model.PushMultipart:
		return x.upload(b, r)
	case route.Write == model.PullImage:
		return withBody(x.simpleUpdate)(b, r)
	}
	return x.standard.write(b, r)
}

func (supermicro) patchLockdown(b *BMC, _ *request, patch struct{ SysLockdownEnabled *bool }) answer {
	if patch.SysLockdownEnabled == nil {
		return nothingToDo()
	}
	b.editFaults().Lockdown = *patch.SysLockdownEnabled
	return done()
}

// smcNTP is a second view of the network protocol's NTP settings.
type smcNTP struct {
	NTPEnable                            bool
	PrimaryNTPServer, SecondaryNTPServer string
}

func smcNTPOf(s *state) smcNTP {
	servers := slices.Concat(s.ntp.NTPServers, []string{"", ""})
	return smcNTP{s.ntp.ProtocolEnabled, servers[0], servers[1]}
}

func (supermicro) patchNTP(b *BMC, r *request) answer {
	patch := smcNTPOf(&b.state)
	if refusal, ok := r.decode(&patch); !ok {
		return refusal
	}
	b.ntp = ntpSettings{patch.NTPEnable, []string{patch.PrimaryNTPServer, patch.SecondaryNTPServer}}
	// The factory's server is the BMC itself, which has no better time.
	if patch.NTPEnable && patch.PrimaryNTPServer != "" && patch.PrimaryNTPServer != "localhost" {
		b.setClock(0)
	}
	return done()
}

func (supermicro) acCycle(b *BMC, r *request, action resetAction) answer {
	if !r.route().Allows(action.ResetType) {
		return notInList(action.ResetType, "ResetType")
	}
	return b.acCycle()
}

// restarted ends the update mode too, which is bmclib's way out of it.
func (x supermicro) restarted(b *BMC) {
	x.standard.restarted(b)
	editOwnState[smcState](b).verified = nil
}

func (x supermicro) resource(v *view, path string) *tree.Resource {
	resource := x.standard.resource(v, path)
	switch path {
	case model.SupermicroBootOrder:
		return v.amended(resource, smcFixedOrder(v))
	case model.SupermicroLockdown:
		return v.amended(resource, object{"SysLockdownEnabled": v.faults.Lockdown})
	case model.SupermicroNTP:
		ntp := smcNTPOf(&v.state)
		return v.amended(resource, object{
			"NTPEnable": ntp.NTPEnable, "PrimaryNTPServer": ntp.PrimaryNTPServer,
			"SecondaryNTPServer": ntp.SecondaryNTPServer,
		})
	case model.SupermicroPendingBIOS:
		// As in the capture, there is no Attributes while nothing is pending.
		body := v.decoded(resource)
		if len(v.pending.bios) == 0 {
			delete(body, "Attributes")
		}
		return tree.Compile(body)
	}
	return resource
}

// slot gives the boot progress, which never reaches OSRunning: see the capture, and bmclib's x12.go.
func (supermicro) slot(v *view, _ int) any {
	if v.on && !v.booting {
		return "SystemHardwareInitializationComplete"
	}
	return v.bootProgress()
}

// accepted names the task in Location. The body is no task: see bmclib, and fwupd's tests.
func (supermicro) accepted(_ *BMC, id string) answer {
	uri := model.Tasks + "/" + id
	detail := message("SMC.1.0.OemSimpleupdateAcceptedMessage", "The task is at "+uri+".", uri)
	detail["Severity"] = "Ok"
	body := object{"Accepted": object{"code": "Base.v1_10_3.Accepted", "@Message.ExtendedInfo": []any{detail}}}
	return answer{status: http.StatusAccepted, body: body}.with("Location", uri)
}

func (supermicro) taskID(n int) string { return standard{}.taskID(n + 1) }
