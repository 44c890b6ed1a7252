package redfish

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"
)

// conn is one HTTP/1.1 connection. It stands in for http.Transport, which would run two
// goroutines for each BMC and decide by itself when to repeat a request.
type conn struct {
	tls    *tls.Conn
	socket *socket
	reader *bufio.Reader
	// requests counts those that were written to it.
	requests int

	// quota is how much more of the current reply may be read.
	quota int
	// onRead, when set, sees what is read before the parser does.
	onRead func([]byte) error
}

// socket limits what TLS may read without yielding any data, since it buffers all of that.
type socket struct {
	net.Conn

	quota int
}

// A reserver waits until the reply that is being read may take size bytes in all.
type reserver func(size int) error

var (
	errTooLong = errors.New("the reply is too long")
	errNotHTTP = errors.New("the reply is not HTTP")
	// errNoReply marks a hang-up that came before the first byte of a reply.
	errNoReply = errors.New("no reply")
)

func (s *socket) Read(p []byte) (int, error) {
	if s.quota <= 0 {
		return 0, errTooLong
	}
	n, err := s.Conn.Read(p)
	s.quota -= n
	return n, err
}

// Read feeds c.reader, within the quota.
func (c *conn) Read(p []byte) (int, error) {
	if c.quota <= 0 {
		return 0, errTooLong
	}
	c.socket.quota = maxHandshakeBytes
	n, err := c.tls.Read(p[:min(len(p), c.quota)])
	c.quota -= n
	if c.onRead != nil {
		if refusal := c.onRead(p[:n]); refusal != nil {
			return n, refusal
		}
	}
	return n, err
}

func (c *conn) close() {
	// Saying goodbye in TLS can block for seconds on a BMC that has stopped reading.
	_ = c.socket.Close()
}

// isOpen looks for a hang-up that has already arrived.
func (c *conn) isOpen() bool {
	c.quota = 1
	_ = c.tls.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := c.reader.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// roundTrip sends head and then the request's stream, if it has one, and reads the reply.
func (c *conn) roundTrip(head []byte, req *request, reserve reserver) (*reply, error) {
	c.requests++
	_, err := c.tls.Write(head)
	if err == nil && req.stream != nil {
		_, err = io.CopyN(c.tls, req.stream, req.size)
	}
	if err == nil {
		return c.read(reserve)
	}
	if _, onWire := errors.AsType[*net.OpError](err); !onWire {
		return nil, failure(ClassRedfish, "reading the %d bytes to send: %v", req.size, err)
	}
	// A BMC may refuse a body, and hang up, before it has all of it.
	if r, readErr := c.read(reserve); readErr == nil && r.status >= http.StatusBadRequest {
		r.last = true
		return r, nil
	}
	return nil, errors.Join(errNoReply, err)
}

// read returns a reply as soon as there is a status. If the rest is lost, the reply's cut says why.
func (c *conn) read(reserve reserver) (*reply, error) {
	c.quota = maxHeaderBytes
	if _, err := c.reader.Peek(1); err != nil {
		return nil, errors.Join(errNoReply, err)
	}
	// A body is not closed, since that would read the rest of a flood.
	resp, status, err := c.readHead(reserve) //nolint:bodyclose // see above
	switch {
	case err != nil && status < http.StatusOK:
		return nil, c.readError(err)
	case err != nil:
		r := &reply{status: status, doc: new(document), malformed: errMalformed, cut: c.readError(err), last: true}
		return r, nil
	}

	c.quota = 2 * maxBodyBytes // leaves room for the framing of chunks
	r := &reply{status: status, header: resp.Header, doc: newDocument(), size: headerSize(resp.Header)}
	if err := r.readBody(resp, reserve); err != nil {
		r.cut = c.readError(err)
	}
	// What follows a body that is not JSON may be the rest of it, behind a wrong Content-Length.
	suspect := r.malformed != nil && len(r.doc.data) > 0
	r.last = resp.Close || r.cut != nil || suspect || c.reader.Buffered() > 0
	return r, nil //nolint:nilerr // the reply carries the error
}

// readHead reads up to the final reply's body. With an error, status is what the first line said, or 0.
func (c *conn) readHead(reserve reserver) (resp *http.Response, status int, err error) {
	size := 0
	c.onRead = func(p []byte) error {
		size += 2*len(p) + bytes.Count(p, []byte("\n"))*bytesPerHeader
		return reserve(size)
	}
	defer func() { c.onRead = nil }()
	for err == nil && status < http.StatusOK {
		status = c.peekStatus()
		resp, err = http.ReadResponse(c.reader, nil)
		if err == nil {
			status = resp.StatusCode
		}
	}
	return resp, status, err
}

// peekStatus skips the empty lines that some BMCs send between replies (RFC 9112, section 2.2),
// and returns the status that follows, or 0.
func (c *conn) peekStatus() int {
	for {
		next, _ := c.reader.Peek(1) // the parser meets the same error
		if len(next) == 0 || next[0] != '\r' && next[0] != '\n' {
			break
		}
		_, _ = c.reader.Discard(1)
	}
	line, _ := c.reader.Peek(len("HTTP/1.1 200"))
	return statusOf(line)
}

func (c *conn) readError(err error) error {
	_, onWire := errors.AsType[net.Error](err)
	switch {
	case c.quota <= 0 || errors.Is(err, errTooLong):
		return errTooLong
	case onWire || isHangUp(err) || errors.Is(err, errCrowded):
		return err
	}
	return errNotHTTP // the parser's own message would quote the BMC
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
