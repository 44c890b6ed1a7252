package sim

import (
	"net/http"
	"path"
	"regexp"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
)

func init() { vendors["dgx"] = dgx{} }

// dgx has the habits of a DGX H100, after libredfish's nvidia_viking.rs.
type dgx struct{ ami }

// fit turns NTP on, as it is in the capture. The servers are out of reach, so the clock may still be wrong.
func (dgx) fit(b *BMC) { b.ntp = ntpSettings{true, []string{"ntp1.example.com", "ntp2.example.com"}} }

func (x dgx) write(b *BMC, r *request) answer {
	switch write := r.route().Write; {
	case write.Method() != r.Method:
	case write == model.PatchSystem:
		// The id is from DMTF/Redfish-Tacklebox, issue 144.
		return amiRefusal(http.StatusBadRequest, "OperationSupportedInFutureStateURI",
			"Boot properties are written to "+r.path+"/SD.")
	case write == model.PushMultipart:
		return x.upload(b, r)
	case write == model.PullImage:
		return withBody(x.simpleUpdate)(b, r)
	}
	return x.ami.write(b, r)
}

func (dgx) simpleUpdate(b *BMC, r *request, action amiSimpleUpdate) answer {
	return action.pull(b, r, update{}, "HTTP", "FTP", "HTTPS")
}

// dgxGPUTray is in no inventory. NVIDIA's nvfwupd names it for the GPU tray, and no target for the motherboard's.
const dgxGPUTray = "HGX_0"

// upload takes members of the firmware inventory as targets, or the GPU tray.
func (dgx) upload(b *BMC, r *request) answer {
	var p struct {
		Targets     []string
		ForceUpdate bool
		When        string `json:"@Redfish.OperationApplyTime"`
	}
	if refusal, ok := r.updateParameters(&p); !ok {
		return refusal
	}
	var members []string
	for _, target := range p.Targets {
		exists := r.site.Resource(target) != nil || path.Base(target) == dgxGPUTray
		if path.Dir(target) != firmwareInventory || !exists {
			return notInList(target, "Targets")
		}
		members = append(members, path.Base(target))
	}
	return b.push(r, update{asked: members})
}

// install writes only the members that were named, or those of the tray that was.
func (dgx) install(b *BMC, u update) {
	members, _ := u.asked.([]string)
	firmware, _ := b.componentOf(u.image)
	fits := regexp.MustCompile(firmware.ReportedAs).MatchString
	onGPUTray := onHGX(firmware.Parts()[0])
	if onGPUTray && slices.Equal(members, []string{dgxGPUTray}) {
		members = firmware.Members
	}
	if onGPUTray && len(members) == 0 || slices.ContainsFunc(members, func(id string) bool { return !fits(id) }) {
		b.failFlash("The image is not for the target.")
		return
	}
	if len(firmware.Members) > 0 {
		u.parts = members
	}
	b.flash(u)
}

// accepted names the task itself in Location, and not a monitor.
func (x dgx) accepted(b *BMC, id string) answer {
	return x.ami.accepted(b, id).with("Location", model.Tasks+"/"+id)
}

func (dgx) slot(v *view, index int) any {
	if index == model.DGXNextBIOS {
		return merged(v.attributes(v.site), v.pending.bios)
	}
	status, percentage := amiProgress(&v.state)
	if status == "" {
		return object{"UpdateStatus": nil, "FlashPercentage": nil}
	}
	return object{"UpdateStatus": status, "FlashPercentage": percentage}
}
