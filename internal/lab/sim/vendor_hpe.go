package sim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

func init() { vendors["hpe"] = ilo{} }

// ilo has the habits of HPE's iLO 5 and 6. "HPE's docs" are those in HPEDevCom/redfishdocs.
type ilo struct{ standard }

type iloState struct {
	clock iloClock
	// auxCycleArmed is set while an AuxCycle waits for the host to go off.
	auxCycleArmed bool
}

const iloRegistry = "iLO.2.15."

// iloAnswer has the form in which an iLO reports success and failure alike: an error with an id and no text.
func iloAnswer(status int, id string, args ...string) answer {
	detail := object{"MessageId": id}
	if len(args) > 0 {
		detail["MessageArgs"] = args
	}
	return refuseWith(status, "iLO.0.10.ExtendedInfo", "See @Message.ExtendedInfo for more information.", detail)
}

func iloRefusal(id string, args ...string) answer {
	return iloAnswer(http.StatusBadRequest, iloRegistry+id, args...)
}

func (ilo) fit(b *BMC) { b.flashStyle = FlashUnseen }

func (x ilo) respond(b *BMC, r *request) answer {
	for path := range r.site.Routes {
		if strings.EqualFold(path, r.path) {
			r.path = path
		}
	}
	a := x.standard.respond(b, r)
	if a.status == http.StatusNoContent && !a.drop {
		a = iloAnswer(http.StatusOK, baseRegistry+"Success")
	}
	// The connection ends with no warning: DMTF/python-redfish-library, issue 64.
	a.hangUp = true
	return a
}

func (x ilo) write(b *BMC, r *request) answer {
	route := r.route()
	if route.Write.Method() != r.Method {
		return x.standard.write(b, r)
	}
	switch {
	case r.path == model.ILODateTime:
		return b.patch(r, withBody(x.patchDateTime))
	case r.path == model.ILOPort:
		return b.patch(r, withBody(x.patchPort))
	case route.Write == model.PatchManager:
		// The time "is not manually configurable": HPE's docs, "Managing time in iLO".
		return iloRefusal("PropertyNotWritableOrUnknown", "DateTime")
	case route.Write == model.PatchNetworkProtocol:
		return iloRefusal("PropertyNotWritableOrUnknown", "NTP")
	case route.Write == model.PatchSystem && b.booting:
		// libredfish's hpe.rs and Ironic both meet this.
		return iloRefusal("UnableToModifyDuringSystemPOST", "Boot")
	case (route.Write == model.PushImage || route.Write == model.PullImage) && b.booting:
		// sushy's connector.py takes this for "not ready", and tries again.
		return iloRefusal("InvalidOperationForSystemState")
	case route.Write == model.ResetSystem:
		return withBody(x.reset)(b, r)
	case route.Write == model.PushImage:
		return x.upload(b, r)
	case route.Write == model.PullImage:
		return withBody(x.simpleUpdate)(b, r)
	}
	return x.standard.write(b, r)
}

func (ilo) reset(b *BMC, r *request, action resetAction) answer {
	kind, armed := action.ResetType, ownState[iloState](&b.state).auxCycleArmed
	switchesOff := kind == "ForceOff" || kind == "GracefulShutdown"
	switch {
	case !r.route().Allows(kind):
		return notInList(kind, "ResetType")
	// HPE's emulator refuses to enter the power state that it is in.
	case kind == "On" && b.on:
		return iloRefusal("InvalidOperationForSystemState", "Power is on")
	case (switchesOff || kind == "Nmi") && !b.on:
		return iloRefusal("InvalidOperationForSystemState", "Power is off")
	case kind == "ColdBoot":
		return b.resetSystem("PowerCycle")
	// On a running host an AuxCycle waits for the next power-off: HPE's docs, "Performing actions".
	case kind == "AuxCycle" && b.on:
		editOwnState[iloState](b).auxCycleArmed = true
		return iloAnswer(http.StatusOK, iloRegistry+"SystemPowerOffRequired")
	case kind == "AuxCycle":
		b.acCycle()
		return iloAnswer(http.StatusOK, iloRegistry+"ResetInProgress")
	case armed && kind == "ForceOff":
		return b.acCycle()
	case armed && kind == "GracefulShutdown":
		b.askOS(func() { b.acCycle() })
		return done()
	}
	return b.resetSystem(kind)
}

// upload takes the form that HPE's docs and python-ilorest-library give for HttpPushUri.
func (ilo) upload(b *BMC, r *request) answer {
	if !slices.ContainsFunc(r.upload.parts, func(p formPart) bool { return p.filename != "" }) {
		return iloRefusal("UpdateBadParameter", "file")
	}
	key, _ := r.upload.part("sessionKey")
	cookie, err := r.Cookie("sessionKey")
	if err != nil || cookie.Value != string(key.value) || b.useSession(cookie.Value) == nil {
		return iloAnswer(http.StatusUnauthorized, baseRegistry+"NoValidSession")
	}
	var parameters struct {
		UpdateTarget                        *bool
		UpdateRepository, UpdateRecoverySet bool
		ETag, UploadCurrentEtag             string
		Section                             int
	}
	if part, sent := r.upload.part("parameters"); sent {
		if _, ok := decodeJSON(part.value, &parameters); !ok {
			return iloRefusal("UpdateBadParameter", "parameters")
		}
	}
	flashes := *cmp.Or(parameters.UpdateTarget, new(!parameters.UpdateRepository))
	if !flashes && b.flashTask == "" {
		// The image goes to the repository, and no further.
		b.flashState = taskCompleted
		return done()
	}
	return b.push(r, update{})
}

type iloSimpleUpdate struct {
	ImageURI, TransferProtocol string
	Targets                    []string
	TPMOverrideFlag            bool
}

// simpleUpdate needs nothing but ImageURI, which is all that hms-firmware-action sends.
func (ilo) simpleUpdate(b *BMC, r *request, action iloSimpleUpdate) answer {
	if !slices.Contains([]string{"", "HTTP", "HTTPS"}, action.TransferProtocol) {
		return notInList(action.TransferProtocol, "TransferProtocol")
	}
	return b.pull(r, action.ImageURI, update{})
}

func (ilo) busy(*BMC, *request) answer { return iloRefusal("FirmwareFlashAlreadyInProgress") }

func (x ilo) restarted(b *BMC) {
	x.standard.restarted(b)
	b.flashState = ""
	editOwnState[iloState](b).auxCycleArmed = false
	x.applyClock(b)
}

func (ilo) slot(v *view, index int) any {
	switch index {
	case model.ILOPostState:
		return iloPostState(&v.state, "FinishedPost")
	case model.ILOPostStateWithoutOS:
		return iloPostState(&v.state, "InPostDiscoveryComplete")
	case model.ILOUpdateState:
		return iloUpdateState(&v.state)
	case model.ILONextBIOS:
		return merged(v.attributes(v.site), v.pending.bios)
	}
	return ownState[iloState](&v.state).clock.slot(index)
}

func iloPostState(s *state, booted string) string {
	switch {
	case !s.on:
		return "PowerOff"
	case s.booting:
		return "InPost"
	}
	return booted
}

// iloUpdateState is the only sign of a flash. HPE's docs keep "Writing" for the repository.
func iloUpdateState(s *state) string {
	switch {
	case s.flashState != taskRunning:
		return iloStates[s.flashState]
	case s.flashMember == nil:
		return "Uploading"
	}
	return "Updating"
}
