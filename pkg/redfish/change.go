package redfish

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// properties is the JSON object that a change sends.
type properties = map[string]any

// change sends a POST or a PATCH, once.
func (c *Client) change(ctx context.Context, method string, l link, ifMatch string, body properties) (*reply, error) {
	encoded, _ := json.Marshal(body) // it holds only strings, integers and booleans
	return c.do(ctx, request{method: method, link: l, ifMatch: ifMatch, contentType: "application/json", body: encoded})
}

// patch changes a resource, of which current is a recent reading.
//
// It sends the ETag as given. If the BMC objects, it reads the ETag once more, and then
// tries the wildcard and no condition, since some BMCs match none of their own ETags.
// Each of those follows a refusal, so the change is applied at most once.
func (c *Client) patch(ctx context.Context, l link, current *reply, body properties) error {
	objects := func(err error) bool {
		return hasStatus(err, http.StatusPreconditionFailed, http.StatusPreconditionRequired)
	}
	tried := []string{etagOf(current)}
	r, err := c.change(ctx, http.MethodPatch, l, tried[0], body)
	if objects(err) {
		fresh, readErr := c.getIfReadable(ctx, l)
		if readErr != nil {
			return readErr
		}
		for _, etag := range []string{cmp.Or(etagOf(fresh), "*"), "*", ""} {
			if objects(err) && !slices.Contains(tried, etag) {
				tried = append(tried, etag)
				r, err = c.change(ctx, http.MethodPatch, l, etag, body)
			}
		}
	}
	if err != nil {
		return err
	}
	return c.checkApplied(r, countValues(body) == 1)
}

// getIfReadable is get, with an empty reply for a resource that can be written but not read.
func (c *Client) getIfReadable(ctx context.Context, l link) (*reply, error) {
	r, err := c.get(ctx, l)
	if hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed) ||
		hasClass(err, ClassPasswordChange) {
		return unread(), nil
	}
	return r, err
}

// unread stands for the reading of a resource that is changed without having been read.
func unread() *reply { return &reply{doc: new(document)} }

func etagOf(r *reply) string {
	return clean(cmp.Or(r.header.Get("ETag"), r.body().get("@odata.etag").raw()), maxLinkBytes)
}

// harmlessMessages are parts of the names of messages that reject nothing, whatever their severity.
var harmlessMessages = []string{
	"success", "resetrequired", "restartrequired", "rebootrequired", "deprecated", "modified",
}

// checkApplied looks for rejections in a reply whose status says success. Only if the
// change had a single value does a rejection prove that nothing was applied.
func (c *Client) checkApplied(r *reply, singleValue bool) error {
	for _, message := range r.messages() {
		name := messageName(message.get("MessageId"))
		if containsFold(name, harmlessMessages...) {
			continue
		}
		rejected := strings.HasPrefix(name, "Property")
		if rejected || hasSeverity(message, "Warning", "Critical") {
			e := failure(cmp.Or(obstacleIn(message), ClassRedfish), "%s: the BMC did not take the whole change: %s",
				r.doing, c.quote(message))
			e.Status, e.unsure = r.status, !rejected || !singleValue
			return e
		}
	}
	return nil
}

func countValues(body properties) (count int) {
	for _, value := range body {
		if nested, ok := value.(properties); ok {
			count += countValues(nested)
		} else {
			count++
		}
	}
	return count
}

// afterChange marks a failure as coming after an applied change, so that [Error.Refused] is false.
func afterChange(err error) error {
	if err != nil {
		asError(err).unsure = true
	}
	return err
}

// wasTurnedDown reports whether the BMC refused one change, and may take another.
func wasTurnedDown(err error) bool { return isLocal(err) && asError(err).Refused() }

// getPath reads a resource by its path in a report.
func (c *Client) getPath(ctx context.Context, what, path string) (*reply, error) {
	if path == "" {
		return nil, failure(ClassRedfish, "the BMC's report names no %s", what)
	}
	return c.get(ctx, link(path))
}

// service returns the root's link to a service, or else the standard's path for it.
func (c *Client) service(ctx context.Context, name string, pick func(*Root) link) (link, error) {
	root, err := c.Root(ctx)
	if hasClass(err, ClassPasswordChange) {
		root, err = &Root{}, nil
	}
	if err != nil {
		return "", err
	}
	return cmp.Or(pick(root), link(rootPath+name)), nil
}
