package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/model"
)

// write checks a write's method and precondition, and applies it.
func (b *BMC) write(r *request) answer {
	route := r.site.Routes[r.path]
	switch {
	case route.Write == 0 && r.site.Resource(r.path) == nil:
		return notFound(r.path)
	case route.Write.Method() != r.Method:
		return refuse(http.StatusMethodNotAllowed, "OperationNotAllowed", "This resource does not take "+r.Method+".")
	case r.Method != http.MethodPatch:
		return b.apply(r, route)
	}
	switch match := r.Header.Get("If-Match"); {
	case match == "" && b.faults.RequireIfMatch:
		return refuse(http.StatusPreconditionRequired, "PreconditionRequired", "Send If-Match.")
	case match != "" && match != "*" && (b.faults.AlwaysStaleETag || match != b.etag(r.path)):
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "The ETag is not the current one.")
	}
	a := b.apply(r, route)
	if a.status < http.StatusBadRequest {
		b.revisions = merged(b.revisions, map[string]int{r.path: b.revisions[r.path] + 1})
	}
	return a
}

func (b *BMC) apply(r *request, route model.Route) answer {
	switch route.Write {
	case model.PatchAccount:
		return b.patchAccount(r)
	case model.PatchManager:
		return b.patchClock(r)
	case model.PatchNetworkProtocol:
		return b.patchNTP(r)
	case model.PatchSystem, model.PatchSystemSettings:
		return b.patchBoot(r, route.Write == model.PatchSystemSettings)
	case model.PatchBIOS:
		return b.patchBIOS(r)
	case model.ResetSystem, model.ResetManager:
		return b.reset(r, route)
	case model.SetMode:
		return b.requestMode(r)
	case model.CreateJob:
		return b.createJob(r)
	case model.PushImage, model.PushMultipart:
		return b.pushImage(r)
	case model.PullImage:
		return b.pullImage(r)
	default:
		return notFound(r.path)
	}
}

func (b *BMC) reset(r *request, route model.Route) answer {
	var action struct{ ResetType string }
	if refusal, ok := r.decode(&action); !ok {
		return refusal
	}
	if len(route.ResetTypes) > 0 && !slices.Contains(route.ResetTypes, action.ResetType) {
		return notInList(action.ResetType, "ResetType")
	}
	if route.Write == model.ResetSystem {
		return b.resetSystem(action.ResetType)
	}
	b.stats.BMCResets++
	b.restart()
	return done()
}

// decode reads the JSON body into v, and refuses a property that v lacks.
func (r *request) decode(v any) (refusal answer, ok bool) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return refuse(http.StatusUnsupportedMediaType, "HeaderInvalid", "Send application/json.", "Content-Type"), false
	}
	if !json.Valid(r.body) {
		return malformed(), false
	}
	dec := json.NewDecoder(bytes.NewReader(r.body))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return badRequest("PropertyValueTypeError", "A value has the wrong type.", wrongType.Value, wrongType.Field), false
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
