package sim

import (
	"net/http"
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
)

// ami has the habits that all of AMI's MegaRAC BMCs share.
type ami struct{ standard }

func amiRefusal(status int, id, text string) answer {
	return refuseWith(status, "Ami.1.0."+id, text, message("Ami.1.0."+id, text))
}

// write wants a precondition on every PATCH: see libredfish's ami.rs, and stmcginnis/gofish, issue 171.
// libredfish's nvidia_viking.rs gets by with If-None-Match.
func (x ami) write(b *BMC, r *request) answer {
	patches := r.Method == http.MethodPatch && r.route().Write.Method() == http.MethodPatch
	if patches && r.Header.Get("If-Match") == "" && r.Header.Get("If-None-Match") == "" {
		return amiRefusal(http.StatusPreconditionRequired, "PreconditionHeaderMissing",
			"The request needs a precondition, such as If-Match or If-None-Match.")
	}
	return x.standard.write(b, r)
}

// resource puts the ETag in the body too, which is where libredfish reads it.
func (x ami) resource(v *view, path string) *tree.Resource {
	resource := x.standard.resource(v, path)
	if v.site.Routes[path].Write.Method() != http.MethodPatch {
		return resource
	}
	return v.amended(resource, object{"@odata.etag": v.etag(path)})
}

// restarted forgets the last update, of which neither capture shows a trace.
func (x ami) restarted(b *BMC) {
	x.standard.restarted(b)
	b.flashState = ""
}

// amiSimpleUpdate has the parameters that both captures list in their ActionInfo. Targets is not among them.
type amiSimpleUpdate struct{ ImageURI, TransferProtocol, User, Password string }

func (action amiSimpleUpdate) pull(b *BMC, r *request, u update, protocols ...string) answer {
	switch {
	case action.TransferProtocol == "":
		return badRequest("ActionParameterMissing", "SimpleUpdate needs TransferProtocol.",
			"SimpleUpdate", "TransferProtocol")
	case !slices.Contains(protocols, action.TransferProtocol):
		return notInList(action.TransferProtocol, "TransferProtocol")
	}
	return b.pull(r, action.ImageURI, u)
}

// amiProgress returns UpdateStatus, in the words that hms-firmware-action knows, and FlashPercentage.
// Both are empty before the first update.
func amiProgress(s *state) (status, percentage string) {
	switch {
	case s.flashState == taskRunning && s.flashMember == nil:
		return "Preparing", "0% done"
	case s.flashState == taskRunning:
		return amiStatuses[taskRunning], "50% done"
	case s.flashState == taskCompleted:
		return amiStatuses[taskCompleted], "100% done"
	}
	return amiStatuses[s.flashState], ""
}
