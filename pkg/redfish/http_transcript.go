package redfish

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

// Request is a request as it goes out, with its secrets redacted and an image's bytes left out.
type Request struct{ Method, Path, ContentType, Body string }

// Exchange is a request and what came of it, with secrets redacted.
type Exchange struct {
	Request Request
	// Status is 0 if no reply came. Failure then says why.
	Status  int
	Failure string
	// Location is the reply's header of that name, which may name a task.
	Location string
	// Body is the first 64 KiB of the reply's body.
	Body string
}

// rehearse hands a write to [Config.DryRun], and answers for the BMC.
func (c *Client) rehearse(req *request) (*reply, error) {
	target, err := c.resolve(req.link)
	if err != nil {
		return nil, err
	}
	c.config.DryRun(c.show(req, target))
	return &reply{doing: req.method + " " + target, status: http.StatusNoContent, doc: new(document)}, nil
}

// record passes a round trip to [Config.OnExchange].
func (c *Client) record(req *request, target string, r *reply, err error) {
	if c.config.OnExchange == nil {
		return
	}
	e := Exchange{Request: c.show(req, target)}
	if err != nil {
		e.Failure = c.scrub(err.Error())
	} else {
		// The token of a new session is not yet known as a secret, and some BMCs repeat it in the reply.
		token := r.header.Get("X-Auth-Token")
		e.Status = r.status
		e.Location = c.redact(r.header.Get("Location"), token)
		e.Body = c.redact(string(r.doc.data), token)
	}
	c.config.OnExchange(e)
}

func (c *Client) show(req *request, target string) Request {
	return Request{req.method, c.redact(target), req.contentType, c.redact(cmp.Or(req.outline, string(req.body)))}
}

var (
	// secretProperty finds the text of a JSON property that is named like a secret. The text may be cut short.
	secretProperty = regexp.MustCompile(
		`(?i)("[^"]*(?:passw(?:or)?d|passphrase|token|secret|community|key)[^"]*"\s*:\s*")(?:\\.|[^"\\])+`)
	// urlQuery finds the query of a URL, which often signs it.
	urlQuery = regexp.MustCompile(`("ImageURI"\s*:\s*"[^"?]*\?)[^"]+`)
)

// redact removes the client's secrets, any others given, and whatever is named like a secret.
func (c *Client) redact(text string, others ...string) string {
	for _, secret := range append(others, c.auth.secrets...) {
		if secret == "" {
			continue
		}
		quoted, _ := json.Marshal(secret) // a string always encodes
		text = strings.NewReplacer(string(quoted[1:len(quoted)-1]), "***", secret, "***").Replace(text)
	}
	text = text[:min(len(text), maxShownBytes)]
	text = secretProperty.ReplaceAllString(text, "${1}***")
	return strings.ToValidUTF8(urlQuery.ReplaceAllString(text, "${1}***"), "")
}
