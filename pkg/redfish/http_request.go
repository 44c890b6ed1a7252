package redfish

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// request is one HTTP request. The zero values suit an ordinary GET.
type request struct {
	method string
	link   link
	// anonymous leaves the login's header out.
	anonymous bool
	// provesLogin marks the request that the BMC may count as a failed login.
	provesLogin bool
	// patient waits for as long as the context allows.
	patient bool

	ifMatch     string
	cookie      string
	contentType string
	body        []byte
	// stream is sent in place of body, and yields size bytes.
	stream io.Reader
	size   int64
	// outline is the stream as text, without the image.
	outline string
}

func (r *request) isChange() bool { return r.method != http.MethodGet }

// once reports whether the request must not be repeated if the BMC may have received it.
func (r *request) once() bool { return r.isChange() || r.provesLogin }

// get reads a resource. The reply's body is a JSON object.
func (c *Client) get(ctx context.Context, l link) (*reply, error) {
	return c.getObject(ctx, request{link: l})
}

func (c *Client) getObject(ctx context.Context, req request) (*reply, error) {
	if r := c.kept; r != nil && c.keptLink == req.link {
		c.kept = nil
		return r, nil
	}
	req.method = http.MethodGet
	r, err := c.do(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := r.checkObject(); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// do sends a request, and turns any status but 2xx into an error.
func (c *Client) do(ctx context.Context, req request) (*reply, error) {
	if req.isChange() && c.config.DryRun != nil {
		return c.rehearse(&req)
	}
	if c.auth.session.outdated && !req.anonymous {
		if err := c.renewSession(ctx); err != nil {
			return nil, err
		}
	}
	r, err := c.follow(ctx, &req)
	if err != nil {
		return nil, err
	}
	switch {
	case r.status < http.StatusMultipleChoices:
		return r, nil
	case req.isChange():
		return nil, c.blameLockdown(ctx, c.statusError(&req, r))
	}
	return nil, c.statusError(&req, r)
}

// follow sends a request, follows redirects within the BMC, and returns the last reply.
func (c *Client) follow(ctx context.Context, req *request) (*reply, error) {
	for redirects := 0; ; redirects++ {
		r, err := c.send(ctx, req)
		if err != nil || r.status < http.StatusMultipleChoices || redirects == maxRedirects {
			return r, err
		}
		next := c.redirection(req, r)
		if next == "" {
			return r, nil
		}
		r.release()
		req.link = next
	}
}

// send gets one reply. It repeats a request that a faulty connection lost, where that is safe.
func (c *Client) send(ctx context.Context, req *request) (*reply, error) {
	target, err := c.resolve(req.link)
	if err != nil {
		return nil, err
	}
	doing := req.method + " " + target
	if err := c.checkMaySend(req, doing); err != nil {
		return nil, err
	}
	if req.once() && c.conn != nil && c.conn.requests > 0 && !c.conn.isOpen() {
		c.closesEarly = c.closesEarly || c.conn.requests == 1
		c.hangUp()
	}
	if req.isChange() && c.root.driver().dropsConnections {
		c.hangUp()
	}
	for try := 1; ; try++ {
		if err := ctx.Err(); err != nil {
			return nil, networkError(ctx, doing, err)
		}
		if err := c.connect(ctx); err != nil {
			return nil, err
		}
		earlier := c.conn.requests
		r, err := c.exchange(ctx, req, target)
		if err == nil {
			r.doing = doing
			return r, nil
		}
		if try > 1 || !c.mayRepeat(ctx, req, earlier, err) {
			return nil, c.explainLoss(ctx, req, doing, err)
		}
	}
}

func (c *Client) checkMaySend(req *request, doing string) error {
	switch {
	case !req.anonymous && c.auth.header == "" && c.auth.login.Username != "":
		return failure(ClassUnauthorized, "%s: not sent, because the login has not been accepted", doing)
	case c.spent.requests >= maxRequestsPerCall || c.spent.bytes >= maxBytesPerCall:
		return failure(ClassTooLarge, "reading this BMC takes more than %d requests or %d MiB",
			maxRequestsPerCall, maxBytesPerCall>>20)
	case c.memory.decoded+c.memory.replies > maxHeldBytes:
		return failure(ClassTooLarge, "what was read from this BMC takes more than %d MiB to keep", maxHeldBytes>>20)
	case c.memory.share.evicted():
		return crowdedError(doing)
	}
	return nil
}

// exchange makes one round trip on the open connection.
func (c *Client) exchange(ctx context.Context, req *request, target string) (*reply, error) {
	conn := c.conn
	trip := c.beginTrip(ctx, req)

	c.requests++
	c.spent.requests++
	r, err := conn.roundTrip(c.encode(req, target), req, trip.reserve)
	interrupted := trip.end()
	c.record(req, target, r, err)
	if err == nil {
		c.memory.hold(r)
		c.spent.bytes += len(r.doc.data)
	}
	if err != nil || interrupted || r.last || c.closesEarly {
		c.hangUp()
	}
	c.memory.settle()
	if err == nil {
		err = r.checkUsable(req)
	}
	switch {
	case err == nil:
		c.config.OnReply()
		return r, nil
	case r != nil:
		r.release()
	}
	switch {
	case c.memory.share.evicted():
		return nil, errCrowded
	case trip.overdue() && !errors.Is(err, errCrowded):
		return nil, context.DeadlineExceeded
	}
	return nil, err
}

func (c *Client) encode(req *request, target string) []byte {
	b := c.head[:0]
	add := func(parts ...string) {
		for _, part := range parts {
			b = append(b, part...)
		}
	}
	add(req.method, " ", target, " HTTP/1.1\r\n", c.headers)
	if !req.anonymous && c.auth.header != "" {
		add(c.auth.header, "\r\n")
	}
	if req.ifMatch != "" {
		add("If-Match: ", req.ifMatch, "\r\n")
	}
	if req.cookie != "" {
		add("Cookie: ", req.cookie, "\r\n")
	}
	if req.contentType != "" {
		add("Content-Type: ", req.contentType, "\r\n")
	}
	if req.isChange() {
		add("Content-Length: ", strconv.FormatInt(int64(len(req.body))+req.size, 10), "\r\n")
	}
	add("\r\n")
	c.head = b
	return append(b, req.body...)
}

// Read returns one resource as the BMC sent it, secrets and all. It follows no URI to another host.
func (c *Client) Read(ctx context.Context, uri string) ([]byte, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	r, err := c.get(ctx, link(uri))
	if err != nil {
		return nil, err
	}
	defer r.release()
	return bytes.Clone(r.doc.data), nil
}

// redirection returns where a request should be sent next, or "" if the reply is final.
// A link to another host is returned as it is, for [Client.resolve] to refuse.
func (c *Client) redirection(req *request, r *reply) link {
	location := r.header.Get("Location")
	if r.status >= http.StatusBadRequest || location == "" || req.stream != nil {
		return ""
	}
	from := link(c.pathOf(req.link))
	to := locate(c.host(), from, strings.HasSuffix(string(req.link), "/"), location)
	if req.isChange() && !repeatsChange(req, r.status, from, link(c.pathOf(to))) {
		return ""
	}
	if req.provesLogin && !req.isChange() && !needsLogin(from, link(c.pathOf(to))) {
		return ""
	}
	return to
}

// locate completes a relative Location (RFC 9110, section 10.2.2). It also keeps to HTTPS where a BMC
// names itself with http, which happens when its web server sits behind its own TLS proxy.
func locate(host string, from link, fromFolder bool, location string) link {
	u, err := url.Parse(location)
	switch {
	case err != nil || strings.HasPrefix(location, "/") || strings.HasPrefix(location, "redfish/"):
	case u.Scheme == "" && u.Host == "":
		base := url.URL{Path: string(from)}
		if fromFolder {
			base.Path += "/"
		}
		return link(base.ResolveReference(u).RequestURI())
	case u.Scheme == "http" && u.Port() == "" && strings.EqualFold(u.Hostname(), host):
		return link(u.RequestURI())
	}
	return link(location)
}

// repeatsChange reports whether a redirect says that a change was not made, and that its URI was only misspelt.
// A 302 or a 303 may point to the result of a change that was made. A change never goes to another resource.
func repeatsChange(req *request, status int, from, to link) bool {
	switch status {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return to == from || req.provesLogin && to != ""
	case http.StatusMovedPermanently:
		return to == from // only a trailing slash differs
	case http.StatusFound:
		return to == from && req.provesLogin
	}
	return false
}

// needsLogin reports whether reading the target of a redirect still proves a login. Some BMCs turn
// a wrong login away to a page that anyone may read.
func needsLogin(from, to link) bool {
	if to != "" && strings.EqualFold(from.id(), to.id()) {
		return true
	}
	isPublic := containsFold(string(to), "session", "login", "odata", "$metadata")
	return strings.HasPrefix(string(to), rootPath) && !isPublic
}
