package redfish

import (
	"bytes"
	"errors"
	"sync"
)

// document is a JSON body and an index of its values. A report needs about one value in
// fifty, so one pass checks the structure and notes where values lie, and only those
// that are asked for get decoded. A bad value therefore spoils no other. encoding/json is
// no substitute: it refuses a whole reply for one NaN, trailing comma or raw line end.
type document struct {
	data []byte
	// spans lists values in order of appearance. In an object, a key precedes its value.
	spans []span
	// copied counts the bytes of the strings that were taken out of data.
	copied int
}

// span locates a value in data. next is the index of the first span that is not inside it.
type span struct{ start, end, next int32 }

var (
	errMalformed  = errors.New("the reply is not well-formed JSON")
	errTooComplex = errors.New("the reply nests too deeply or holds too many values")

	documents = sync.Pool{New: func() any { return new(document) }}
)

func newDocument() *document {
	d, _ := documents.Get().(*document)
	d.data, d.spans, d.copied = d.data[:0], d.spans[:0], 0
	return d
}

// release recycles the buffers, after which no node of d may be used. It is optional.
func (d *document) release() {
	// The next user of a buffer is charged for what it needs, so a large buffer is not passed on.
	if cap(d.data)+cap(d.spans)*bytesPerValue <= ownMemoryBytes {
		documents.Put(d)
	}
}

// countValues returns at least as many values as index will find. Each but the first follows a separator.
func (d *document) countValues() int {
	count := 1
	for _, separator := range []string{",", ":", "[", "{"} {
		count += bytes.Count(d.data, []byte(separator))
	}
	return min(count, maxValues)
}

// index scans data. After a failure the root is an absent node.
func (d *document) index() error {
	d.spans = d.spans[:0]
	start := len(d.data) - len(bytes.TrimPrefix(d.data, []byte("\xef\xbb\xbf")))
	end, err := d.scan(d.skipSpace(start), 0)
	if err == nil && d.skipSpace(end) < len(d.data) {
		err = errMalformed
	}
	if err != nil {
		d.spans = d.spans[:0]
	}
	return err
}

func (d *document) root() node {
	if len(d.spans) == 0 {
		return node{}
	}
	return node{doc: d}
}

// scan indexes the value that starts at i and returns where it ends.
func (d *document) scan(i, depth int) (end int, err error) {
	if i >= len(d.data) {
		return 0, errMalformed
	}
	self := len(d.spans)
	if depth > maxDepth || self >= maxValues {
		return 0, errTooComplex
	}
	d.spans = append(d.spans, span{})
	switch d.data[i] {
	case '"':
		end, err = d.scanString(i)
	case '{':
		end, err = d.scanItems(i, '}', depth)
	case '[':
		end, err = d.scanItems(i, ']', depth)
	default:
		end, err = d.scanWord(i)
	}
	d.spans[self] = span{int32(i), int32(end), int32(len(d.spans))} // bounded by maxBodyBytes
	return end, err
}

func (d *document) scanString(i int) (int, error) {
	for {
		n := bytes.IndexByte(d.data[i+1:], '"')
		if n < 0 {
			return 0, errMalformed
		}
		i += 1 + n
		escaped := false
		for j := i - 1; d.data[j] == '\\'; j-- {
			escaped = !escaped
		}
		if !escaped {
			return i + 1, nil
		}
	}
}

// scanWord takes any bare word, so that a NaN in a sensor reading does no harm.
func (d *document) scanWord(start int) (int, error) {
	i := start
	for ; i < len(d.data); i++ {
		c := d.data[i]
		letter := c | 0x20
		if (c < '0' || c > '9') && (letter < 'a' || letter > 'z') && c != '-' && c != '+' && c != '.' {
			break
		}
	}
	if i == start {
		return 0, errMalformed
	}
	return i, nil
}

// scanItems reads an object or an array. It tolerates a trailing comma.
func (d *document) scanItems(i int, closer byte, depth int) (int, error) {
	for i = d.skipSpace(i + 1); !d.is(i, closer); {
		if closer == '}' {
			if !d.is(i, '"') {
				return 0, errMalformed
			}
			keyEnd, err := d.scan(i, depth+1)
			if err != nil {
				return 0, err
			}
			colon := d.skipSpace(keyEnd)
			if !d.is(colon, ':') {
				return 0, errMalformed
			}
			i = d.skipSpace(colon + 1)
		}
		valueEnd, err := d.scan(i, depth+1)
		if err != nil {
			return 0, err
		}
		i = d.skipSpace(valueEnd)
		if d.is(i, ',') {
			i = d.skipSpace(i + 1)
		} else if !d.is(i, closer) {
			return 0, errMalformed
		}
	}
	return i + 1, nil
}

func (d *document) is(i int, c byte) bool { return i < len(d.data) && d.data[i] == c }

func (d *document) skipSpace(i int) int {
	for i < len(d.data) && d.data[i] <= ' ' {
		i++
	}
	return i
}
