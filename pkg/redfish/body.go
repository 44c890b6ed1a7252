package redfish

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
)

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

	for range r.body().get("Members").items() {
		r.members = min(r.members+1, maxMembers)
	}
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
