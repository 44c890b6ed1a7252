package redfish

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

// request is one HTTP request. The zero values suit an ordinary GET.
type request struct {
	method string
	link   link
	// anonymous leaves the login out.
	anonymous bool
	// once forbids a second send, whether after a hang-up or a redirect.
	once bool
	// patient waits for as long as the context allows.
	patient bool

	ifMatch     string
	contentType string
	body        []byte
	// stream is sent in place of body, and yields size bytes.
	stream io.Reader
	size   int64
}

func (r *request) isChange() bool { return r.method != http.MethodGet }

// get reads a resource. The reply's body is a JSON object.
func (c *Client) get(ctx context.Context, l link) (*reply, error) {
	return c.getObject(ctx, request{link: l})
}

func (c *Client) getObject(ctx context.Context, req request) (*reply, error) {
	if r := c.kept.reply; r != nil && c.kept.link == req.link {
		c.kept.reply = nil
		return r, nil
	}
	req.method = http.MethodGet
	r, err := c.do(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := r.checkObject(); err != nil {
		return nil, err
	}
	return r, nil
}

// do sends a request, and turns any status but 2xx into an error.
func (c *Client) do(ctx context.Context, req request) (*reply, error) {
	req.once = req.once || req.isChange()
	for redirects := 0; ; redirects++ {
		r, err := c.send(ctx, &req)
		if err != nil {
			return nil, err
		}
		if r.status < http.StatusMultipleChoices {
			return r, nil
		}
		location := r.header.Get("Location")
		if r.status >= http.StatusBadRequest || location == "" || req.once || redirects == maxRedirects {
			return nil, c.statusError(&req, r)
		}
		req.link = link(location)
	}
}

func (c *Client) send(ctx context.Context, req *request) (*reply, error) {
	target, err := c.resolve(req.link)
	if err != nil {
		return nil, err
	}
	doing := req.method + " " + target
	if !req.anonymous && c.auth.header == "" && c.auth.login.Username != "" {
		return nil, failure(ClassUnauthorized, "%s: not sent, because the login has not been accepted", doing)
	}
	if c.spent.requests >= maxRequestsPerCall || c.spent.bytes >= maxBytesPerCall {
		return nil, failure(ClassTooLarge, "reading this BMC takes more than %d requests or %d MiB",
			maxRequestsPerCall, maxBytesPerCall>>20)
	}
	if req.once && c.conn != nil && c.conn.used && !c.conn.isOpen() {
		c.Close()
	}
	for {
		if err := ctx.Err(); err != nil {
			return nil, networkError(ctx, doing, err)
		}
		if c.conn == nil {
			if err := c.connect(ctx); err != nil {
				return nil, err
			}
		}
		wasIdle := c.conn.used
		r, err := c.exchange(ctx, req, target)
		if err == nil {
			r.doing = doing
			return r, nil
		}
		// The BMC may have dropped an idle connection just as the request left.
		if req.once || !wasIdle || !errors.Is(err, errNoReply) || !isHangUp(err) {
			e := exchangeError(ctx, doing, err)
			e.unsure = req.isChange()
			return nil, e
		}
	}
}

// exchange makes one round trip on the open connection.
func (c *Client) exchange(ctx context.Context, req *request, target string) (*reply, error) {
	var deadline time.Time
	if !req.patient {
		deadline = time.Now().Add(c.config.RequestTimeout)
	}
	conn := c.conn
	_ = conn.tls.SetDeadline(deadline) // fails only when closed, which the write reports
	stop := context.AfterFunc(ctx, conn.close)

	c.requests++
	c.spent.requests++
	r, reusable, err := conn.roundTrip(c.encode(req, target), req.stream, req.size)
	if !stop() || !reusable {
		c.Close()
	}
	if err != nil {
		return nil, err
	}
	c.spent.bytes += len(r.doc.data)
	c.notify()
	return r, nil
}

func (c *Client) encode(req *request, target string) []byte {
	b := make([]byte, 0, 384+len(req.body))
	add := func(parts ...string) {
		for _, part := range parts {
			b = append(b, part...)
		}
	}
	add(req.method, " ", target, " HTTP/1.1\r\n", c.headers)
	if !req.anonymous && c.auth.header != "" {
		add("Authorization: ", c.auth.header, "\r\n")
	}
	if req.ifMatch != "" {
		add("If-Match: ", req.ifMatch, "\r\n")
	}
	if req.isChange() {
		size := int64(len(req.body)) + req.size
		add("Content-Type: ", req.contentType, "\r\nContent-Length: ", strconv.FormatInt(size, 10), "\r\n")
	}
	add("\r\n")
	return append(b, req.body...)
}

func exchangeError(ctx context.Context, doing string, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	switch {
	case errors.Is(err, errTooLong):
		return failure(ClassTooLarge, "%s: the reply has more than %d MiB of body or %d KiB of headers",
			doing, maxBodyBytes>>20, maxHeaderBytes>>10)
	case errors.Is(err, errNotHTTP) && ctx.Err() == nil:
		return failure(ClassRedfish, "%s: %v", doing, err)
	}
	return networkError(ctx, doing, err)
}
