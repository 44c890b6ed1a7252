package redfish

import (
	"context"
	"errors"
	"net/http"
)

// This file decides what a reply that was lost, wholly or in part, means.

// errCutShort marks a successful reply that began as a resource, and broke off.
var errCutShort = errors.New("the reply was cut short")

// checkUsable returns an error if a reply was cut short and the missing part could change its meaning.
func (r *reply) checkUsable(req *request) error {
	switch {
	case r.cut == nil, r.status >= http.StatusMultipleChoices:
		return nil // a refusal's status says it all
	case errors.Is(r.cut, errTooLong), errors.Is(r.cut, errCrowded):
		return r.cut
	case r.malformed == nil:
		return nil // only the framing was wrong
	case req.isChange() && (req.method != http.MethodPatch || r.status == http.StatusNoContent):
		return nil // only the reply to a PATCH lists, in its body, what the BMC left undone
	case !isHangUp(r.cut) && !errors.Is(r.cut, errNotHTTP):
		return r.cut
	case r.startsAsObject() || len(r.doc.data) == 0:
		return errCutShort
	}
	return errNotHTTP
}

// mayRepeat reports whether a request that failed may be sent again, on a new connection.
// earlier is how many requests its connection had carried before it.
func (c *Client) mayRepeat(ctx context.Context, req *request, earlier int, err error) bool {
	unanswered := earlier > 0 && errors.Is(err, errNoReply) && isHangUp(err)
	switch {
	case req.provesLogin && unanswered:
		// A BMC that received the login may have counted it, so a hang-up alone is not enough.
		c.closesEarly = c.dropsSecondRequests(ctx)
		return c.closesEarly
	case req.once():
		return false
	case unanswered:
		c.closesEarly = earlier == 1
		return true
	}
	// These are faults of one exchange, which say nothing yet of the BMC's health.
	return !req.anonymous && (isHangUp(err) || errors.Is(err, errNotHTTP) || errors.Is(err, errCutShort))
}

// dropsSecondRequests finds out, without a login, whether the BMC closes each connection after
// one reply without saying so. iLO before version 7 does, and never reads what was written meanwhile.
func (c *Client) dropsSecondRequests(ctx context.Context) bool {
	if c.ping(ctx) != nil || c.conn == nil {
		return false
	}
	err := c.ping(ctx)
	return errors.Is(err, errNoReply) && isHangUp(err)
}

// ping asks for the service root once, and takes any reply.
func (c *Client) ping(ctx context.Context) error {
	if err := c.connect(ctx); err != nil {
		return err
	}
	r, err := c.exchange(ctx, &request{method: http.MethodGet, anonymous: true}, rootPath)
	if err == nil {
		r.release()
	}
	return err
}

// explainLoss classes a request that got no usable reply. If the BMC hangs up on one resource
// and still serves others, the fault is that resource's alone.
func (c *Client) explainLoss(ctx context.Context, req *request, doing string, err error) *Error {
	e, classed := errors.AsType[*Error](err)
	switch {
	case classed:
	case errors.Is(err, errTooLong):
		e = failure(ClassTooLarge, "%s: the reply has more than %d MiB of body or %d KiB of headers",
			doing, maxBodyBytes>>20, maxHeaderBytes>>10)
	case ctx.Err() != nil:
		e = networkError(ctx, doing, err)
	case errors.Is(err, errCrowded):
		e = crowdedError(doing)
	case errors.Is(err, errNotHTTP), errors.Is(err, errCutShort):
		e = failure(ClassRedfish, "%s: %v", doing, err)
		e.cause = err
	case isHangUp(err) && !req.once() && !req.anonymous && c.ping(ctx) == nil:
		e = failure(ClassRedfish, "%s: the BMC closes the connection in place of a reply", doing)
	default:
		e = networkError(ctx, doing, err)
	}
	e.unsure = req.isChange()
	return e
}

func crowdedError(doing string) *Error {
	return failure(ClassBusy, "%s: put off, because %v, and this BMC's are among the largest", doing, errCrowded)
}
