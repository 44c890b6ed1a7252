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
	tls *tls.Conn
	// quota is how much more of the current reply may be read.
	quota  io.LimitedReader
	reader *bufio.Reader
	used   bool
}

var (
	errTooLong = errors.New("the reply is too long")
	errNotHTTP = errors.New("the reply is not HTTP")
	// errNoReply marks a hang-up that came before the first byte of a reply.
	errNoReply = errors.New("no reply")
)

func newConn(secure *tls.Conn) *conn {
	c := &conn{tls: secure, quota: io.LimitedReader{R: secure}}
	c.reader = bufio.NewReader(&c.quota)
	return c
}

func (c *conn) close() {
	// Saying goodbye in TLS can block for seconds on a BMC that has stopped reading.
	_ = c.tls.NetConn().Close()
}

// isOpen looks for a hang-up that has already arrived.
func (c *conn) isOpen() bool {
	c.quota.N = 1
	_ = c.tls.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := c.reader.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// roundTrip sends head and then size bytes of stream, if any, and reads the reply.
func (c *conn) roundTrip(head []byte, stream io.Reader, size int64) (_ *reply, reusable bool, _ error) {
	c.used = true
	_, err := c.tls.Write(head)
	if err == nil && stream != nil {
		_, err = io.CopyN(c.tls, stream, size)
	}
	if err == nil {
		return c.read()
	}
	if _, onWire := errors.AsType[*net.OpError](err); !onWire {
		return nil, false, failure(ClassRedfish, "reading the %d bytes to send: %v", size, err)
	}
	// A BMC may refuse a body, and hang up, before it has all of it.
	if r, _, readErr := c.read(); readErr == nil && r.status >= http.StatusBadRequest {
		return r, false, nil
	}
	return nil, false, errors.Join(errNoReply, err)
}

func (c *conn) read() (_ *reply, reusable bool, _ error) {
	c.quota.N = maxHeaderBytes
	if _, err := c.reader.Peek(1); err != nil {
		return nil, false, errors.Join(errNoReply, err)
	}
	// A body is not closed, since that would read the rest of a flood.
	resp, err := http.ReadResponse(c.reader, nil) //nolint:bodyclose // see above
	for err == nil && resp.StatusCode < http.StatusOK {
		resp, err = http.ReadResponse(c.reader, nil) //nolint:bodyclose // see above
	}
	if err != nil {
		return nil, false, c.readError(err)
	}
	if resp.ContentLength > maxBodyBytes {
		return nil, false, errTooLong
	}
	c.quota.N = 2 * maxBodyBytes // leaves room for the framing of chunks
	doc := newDocument()
	body := bytes.NewBuffer(doc.data)
	_, err = body.ReadFrom(io.LimitReader(resp.Body, maxBodyBytes+1))
	doc.data = body.Bytes()
	if len(doc.data) > maxBodyBytes {
		return nil, false, errTooLong
	}
	if err != nil {
		return nil, false, c.readError(err)
	}
	r := &reply{status: resp.StatusCode, header: resp.Header, doc: doc, malformed: doc.index()}
	return r, !resp.Close && c.reader.Buffered() == 0, nil
}

func (c *conn) readError(err error) error {
	if c.quota.N <= 0 {
		return errTooLong
	}
	if _, onWire := errors.AsType[net.Error](err); onWire || isHangUp(err) {
		return err
	}
	return errNotHTTP // the parser's own message would quote the BMC
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
