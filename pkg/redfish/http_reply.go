package redfish

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// reply is a BMC's whole answer to one request.
type reply struct {
	// doing is the request's method and target, for messages.
	doing  string
	status int
	header http.Header
	doc    *document
	// malformed is why the body is not JSON, if it is not.
	malformed error
	// cut is why the reply could not be read to its end, if it could not.
	cut error
	// last says that the connection is good for no further request.
	last bool

	// size is the memory that is counted for it in footprint. Part of that is for decoding its members.
	size, members int
	footprint     *footprint
}

func (r *reply) body() node { return r.doc.root() }

// release ends the use of the reply's body.
func (r *reply) release() {
	if r.footprint != nil {
		r.footprint.release(r)
	}
	r.doc.release()
	r.doc, r.footprint = new(document), nil
}

// checkObject makes sure that a successful reply holds a resource.
func (r *reply) checkObject() error {
	var e *Error
	switch {
	case errors.Is(r.malformed, errTooComplex):
		e = failure(ClassTooLarge, "%s: %v", r.doing, r.malformed)
	case r.malformed != nil && r.startsAsObject():
		e = failure(ClassRedfish, "%s: the reply is not a JSON object", r.doing)
		e.cause = errCutShort
	case !r.body().isObject():
		e = failure(ClassRedfish, "%s: the reply is not a JSON object", r.doing)
	case r.body().get("error").isObject():
		e = failure(ClassRedfish, "%s: the reply is an error, not a resource", r.doing)
	default:
		return nil
	}
	e.Status = r.status
	return e
}

// messages returns the extended info of a reply: its error's, its own and its properties'.
func (r *reply) messages() []node {
	var messages []node
	var walk func(node)
	walk = func(n node) {
		for key, value := range n.fields() {
			switch {
			case !strings.HasSuffix(key.raw(), "@Message.ExtendedInfo"):
				walk(value)
			case value.isObject():
				messages = append(messages, value)
			default:
				messages = slices.AppendSeq(messages, value.items())
			}
		}
	}
	walk(r.body())
	return messages
}

// messageName drops the registry and version from an id such as Base.1.8.Success.
func messageName(id node) string {
	s := id.text()
	return s[strings.LastIndexByte(s, '.')+1:]
}

func hasSeverity(message node, severities ...string) bool {
	return equalsFold(cmp.Or(message.get("MessageSeverity").text(), message.get("Severity").text()), severities...)
}

// statusError classes a refusal, and notes what it says about the login.
func (c *Client) statusError(req *request, r *reply) *Error {
	defer r.release()
	status := statusText(r.status)
	loggedIn := !req.anonymous && c.auth.header != ""
	var obstacle Class
	if req.isChange() && !req.provesLogin {
		obstacle = r.obstacle()
	}
	unavailable := r.status == http.StatusServiceUnavailable || r.status == http.StatusTooManyRequests
	var e *Error
	switch {
	case unavailable && obstacle != ClassLockdown:
		e = failure(ClassBusy, "%s: the BMC is busy (%s)", r.doing, status)
		e.RetryAfter = retryAfter(r.header, time.Now())
	case r.status/100 == 4 && loggedIn && c.notePasswordChange(r):
		e = c.passwordChangeError()
	case r.status == http.StatusUnauthorized && loggedIn && c.auth.bySession:
		c.auth.header = "" // this says nothing of the password
		e = failure(ClassUnauthorized, "%s: the BMC has ended the session (%s)", r.doing, status)
	case r.status == http.StatusUnauthorized && loggedIn:
		c.auth.mayNeedSession = req.provesLogin && c.root.mayTakeOnlySessions(r.header)
		e = c.reject(status)
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden && !loggedIn:
		e = failure(ClassUnauthorized, "%s: the BMC wants a login (%s)", r.doing, status)
	case r.status == http.StatusForbidden && req.provesLogin && (r.cut == nil || r.malformed == nil):
		e = c.reject(status) // a body that was cut short may have demanded a new password
	case req.isChange():
		e = failure(cmp.Or(obstacle, ClassRedfish), "%s: %s",
			r.doing, strings.TrimSuffix(status+": "+c.explanation(r), ": "))
	default:
		// The BMC's explanation is left out, because it may differ each time and would end up in a report.
		e = failure(ClassRedfish, "%s: %s", r.doing, status)
	}
	e.Status = r.status
	refused := r.status/100 == 4 || r.status == http.StatusNotImplemented || unavailable || obstacle != ""
	e.unsure = req.isChange() && !refused
	return e
}

func statusText(status int) string {
	return strings.TrimSpace("HTTP " + strconv.Itoa(status) + " " + http.StatusText(status))
}

// explanation returns the BMC's own reason for a refusal.
func (c *Client) explanation(r *reply) string {
	for _, message := range r.messages() {
		if text := c.quote(message); text != "" {
			return text
		}
	}
	return c.scrub(r.body().get("error", "message").raw())
}

func (c *Client) quote(message node) string {
	return c.scrub(cmp.Or(message.get("Message").raw(), message.get("MessageId").raw()))
}

// scrub cleans a BMC's message. BMCs repeat the values that they reject, passwords too.
func (c *Client) scrub(s string) string {
	s = clean(s, maxBodyBytes)
	for _, secret := range c.auth.secrets {
		s = strings.ReplaceAll(s, secret, "***")
	}
	return clean(s, maxTextBytes)
}

// retryAfter reads seconds or a date. A date is set against the BMC's own clock, if it shows one.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter) // 31 bits
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return min(max(until.Sub(now), 0), maxRetryAfter)
}

// statusOf reads the start of a status line, such as "HTTP/1.1 200". It returns 0 for anything else.
func statusOf(line []byte) int {
	version, code, _ := bytes.Cut(line, []byte(" "))
	status, err := strconv.ParseUint(string(code), 10, 16)
	if err != nil || !bytes.HasPrefix(version, []byte("HTTP/1.")) || status < 100 || status > 599 {
		return 0
	}
	return int(status)
}

func headerSize(header http.Header) (size int) {
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(value) + bytesPerHeader
		}
	}
	return size
}

// readBody reads and indexes the body, and reserves memory before it takes any.
// After a hang-up or a timeout it still indexes what came, which may be all of the JSON.
func (r *reply) readBody(resp *http.Response, reserve reserver) error {
	r.malformed = errMalformed
	readErr := r.readBytes(resp, reserve)
	if errors.Is(readErr, errTooLong) || errors.Is(readErr, errCrowded) {
		return readErr
	}
	values := r.doc.countValues()
	if err := r.grow(values*bytesPerValue, reserve); err != nil {
		return err
	}
	if cap(r.doc.spans) < values {
		r.doc.spans = make([]span, 0, values)
	}
	r.malformed = r.doc.index()

	r.members = min(r.body().get("Members").length(), maxMembers)
	if err := r.grow(r.members*bytesPerMember, reserve); err != nil {
		return err
	}
	return readErr
}

func (r *reply) readBytes(resp *http.Response, reserve reserver) error {
	if resp.ContentLength > maxBodyBytes {
		return errTooLong
	}
	// One byte more than is announced leaves room to read the end.
	room := int(resp.ContentLength) + 1
	if resp.ContentLength < 0 {
		room = firstBufferBytes
	}
	doc := r.doc
	for ; len(doc.data) <= maxBodyBytes; room = min(2*room, maxBodyBytes+1) {
		if err := r.grow(room-len(doc.data), reserve); err != nil {
			return err
		}
		if cap(doc.data) < room {
			doc.data = append(make([]byte, 0, room), doc.data...)
		}
		for len(doc.data) < room {
			n, err := resp.Body.Read(doc.data[len(doc.data):room])
			doc.data = doc.data[:len(doc.data)+n]
			if errors.Is(err, io.EOF) && len(doc.data) <= maxBodyBytes {
				return nil
			}
			if err != nil && len(doc.data) <= maxBodyBytes {
				return err
			}
		}
	}
	return errTooLong
}

func (r *reply) grow(more int, reserve reserver) error {
	if err := reserve(r.size + more); err != nil {
		return err
	}
	r.size += more
	return nil
}

// startsAsObject reports whether the body, whole or not, begins as a resource does.
func (r *reply) startsAsObject() bool {
	return bytes.HasPrefix(bytes.TrimLeft(r.doc.data, "\xef\xbb\xbf \t\r\n"), []byte("{"))
}
