package sim

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"

	"github.com/muster/muster/internal/lab/sim/tree"
)

type object = tree.Object

const contentType = "application/json; charset=utf-8"

// answer is a decision, to be rendered and sent once the lock is released.
type answer struct {
	status  int
	headers map[string]string
	// body is sent as it is. If view is set instead, it renders the request's path.
	body object
	view *view
	// drop resets the connection in place of an answer; last closes it after one.
	drop, last bool
	// hangUp closes the connection after the answer too, but with no header that says so.
	hangUp bool
}

func (a answer) refuses() bool { return a.status >= http.StatusBadRequest }

// messageID returns the first id in a refusal, or "".
func (a answer) messageID() string {
	failure, _ := a.body["error"].(object)
	id, _ := failure["code"].(string)
	if messages, _ := failure["@Message.ExtendedInfo"].([]any); len(messages) > 0 {
		first, _ := messages[0].(object)
		id, _ = first["MessageId"].(string)
	}
	return id
}

func (a answer) with(header, value string) answer {
	if a.headers == nil {
		a.headers = map[string]string{}
	}
	a.headers[header] = value
	return a
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// send reports false if the client went away first.
func (a answer) send(w http.ResponseWriter, r *request) bool {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	*buf = (*buf)[:0]
	if v := a.view; v != nil {
		var failure answer
		*buf, failure = v.render(*buf, r)
		if failure.status != 0 {
			a = failure
		}
		if !sleep(r.Context(), v.delay) {
			return false
		}
	}
	if a.body != nil {
		encoded, _ := json.Marshal(a.body) // it holds only plain values
		*buf = append((*buf)[:0], encoded...)
	}

	h := w.Header()
	h.Set("OData-Version", "4.0")
	for name, value := range a.headers {
		h.Set(name, value)
	}
	if a.last {
		h.Set("Connection", "close")
	}
	if len(*buf) > 0 {
		h.Set("Content-Type", contentType)
	}
	h.Set("Content-Length", strconv.Itoa(len(*buf)))
	w.WriteHeader(a.status)
	_, _ = w.Write(*buf) // a client that has gone needs no more
	return true
}

func done() answer { return answer{status: http.StatusNoContent} }

// baseRegistry starts the ids of the standard's messages.
const baseRegistry = "Base.1.15.0."

// message returns an entry of @Message.ExtendedInfo. The id includes its registry.
func message(id, text string, args ...string) object {
	return object{
		"@odata.type": "#Message.v1_1_1.Message", "MessageId": id,
		"Message": text, "MessageArgs": append([]string{}, args...), "Severity": "Critical",
	}
}

// refuse answers with a message of the Base registry.
func refuse(status int, id, text string, args ...string) answer {
	return refuseWith(status, baseRegistry+id, text, message(baseRegistry+id, text, args...))
}

// refuseWith answers with any code and message, for a vendor that has a registry of its own.
func refuseWith(status int, code, text string, detail object) answer {
	return answer{status: status, body: object{"error": object{
		"code": code, "message": text, "@Message.ExtendedInfo": []any{detail},
	}}}
}

func badRequest(id, text string, args ...string) answer {
	return refuse(http.StatusBadRequest, id, text, args...)
}

func notFound(path string) answer {
	return refuse(http.StatusNotFound, "ResourceMissingAtURI", "Nothing is at "+path+".", path)
}

func unauthorized() answer {
	return refuse(http.StatusUnauthorized, "NoValidSession", "The login is missing or wrong.").
		with("WWW-Authenticate", `Basic realm="Redfish"`)
}

func unavailable(id, text string) answer {
	return refuse(http.StatusServiceUnavailable, id, text).with("Retry-After", "1")
}

func broken(status int) answer {
	if status == http.StatusNotFound {
		return refuse(status, "ResourceNotFound", "The resource is gone.")
	}
	return refuse(status, "InternalError", "The resource could not be read.")
}
