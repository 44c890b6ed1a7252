package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

// write checks a write's method and precondition, and applies it.
func (b *BMC) write(r *request) answer {
	route := r.route()
	switch {
	case route.Write == 0 && r.site.Resource(r.path) == nil:
		return notFound(r.path)
	case route.Write.Method() != r.Method:
		return refuse(http.StatusMethodNotAllowed, "OperationNotAllowed", "This resource does not take "+r.Method+".")
	case r.Method != http.MethodPatch:
		return writeHandlers[route.Write](b, r)
	}
	return b.patch(r, writeHandlers[route.Write])
}

// patch checks a PATCH's precondition, applies it, and gives the resource a new ETag.
func (b *BMC) patch(r *request, apply writeHandler) answer {
	switch match := r.Header.Get("If-Match"); {
	case match == "" && b.faults.RequireIfMatch:
		return refuse(http.StatusPreconditionRequired, "PreconditionRequired", "Send If-Match.")
	case match != "" && match != "*" && (b.faults.AlwaysStaleETag || match != b.etag(r.path)):
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "The ETag is not the current one.")
	}
	a := apply(b, r)
	if !a.refuses() {
		b.revisions = merged(b.revisions, map[string]int{r.path: b.revisions[r.path] + 1})
	}
	return a
}

// writeHandler applies one kind of write, under the fleet's lock.
type writeHandler func(*BMC, *request) answer

var writeHandlers = map[model.Write]writeHandler{
	model.PatchAccount:         withBody((*BMC).patchAccount),
	model.PatchManager:         withBody((*BMC).patchClock),
	model.PatchNetworkProtocol: (*BMC).patchNTP,
	model.PatchSystem:          withBody((*BMC).patchBoot),
	model.PatchSystemSettings:  withBody((*BMC).patchBoot),
	model.PatchBIOS:            withBody((*BMC).patchBIOS),
	model.ResetSystem:          withBody((*BMC).reset),
	model.ResetManager:         withBody((*BMC).reset),
	model.CycleAC:              withBody((*BMC).reset),
	model.SetMode:              withBody((*BMC).requestMode),
	model.ResetRootOfTrust:     withBody((*BMC).reset),
	model.PushImage:            (*BMC).pushImage,
	model.PushMultipart:        (*BMC).pushImage,
	model.PullImage:            withBody((*BMC).pullImage),
}

type resetAction struct{ ResetType string }

func (b *BMC) reset(r *request, action resetAction) answer {
	switch route := r.route(); {
	case !route.Allows(action.ResetType):
		return notInList(action.ResetType, "ResetType")
	case route.Write == model.ResetSystem:
		return b.resetSystem(action.ResetType)
	case route.Write == model.CycleAC:
		return b.acCycle()
	case route.Write == model.ResetRootOfTrust:
		return b.resetBMC(model.RootOfTrustReset)
	}
	return b.resetBMC()
}

// withBody passes the decoded body to a handler, unless the body must be refused.
func withBody[T any](handle func(*BMC, *request, T) answer) writeHandler {
	return func(b *BMC, r *request) answer {
		var body T
		if refusal, ok := r.decode(&body); !ok {
			return refusal
		}
		return handle(b, r, body)
	}
}

// decode reads the JSON body into v, and refuses a property that v lacks.
func (r *request) decode(v any) (refusal answer, ok bool) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return refuse(http.StatusUnsupportedMediaType, "HeaderInvalid", "Send application/json.", "Content-Type"), false
	}
	return decodeJSON(r.body, v)
}

func decodeJSON(data []byte, v any) (refusal answer, ok bool) {
	if !json.Valid(data) {
		return malformed(), false
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return badRequest("PropertyValueTypeError", "A value has the wrong type.", wrong.Value, wrong.Field), false
	}
	if err != nil {
		return badRequest("PropertyUnknown", "A property is unknown or read-only: "+err.Error()), false
	}
	return answer{}, true
}

func malformed() answer { return badRequest("MalformedJSON", "The body is not valid JSON.") }

func nothingToDo() answer { return badRequest("NoOperation", "The request changes nothing.") }

func notInList(value, property string) answer {
	return badRequest("PropertyValueNotInList", property+" cannot be \""+value+"\".", value, property)
}
