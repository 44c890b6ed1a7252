package redfish

import (
	"bytes"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
)

// node is one value of a document. The zero node is an absent value. Asking a node for
// what it is not gives a zero result, never an error. Strings are copied out.
type node struct {
	doc *document
	at  int32
}

func (n node) bytes() []byte {
	if n.doc == nil {
		return nil
	}
	s := n.doc.spans[n.at]
	return n.doc.data[s.start:s.end]
}

func (n node) startsWith(c byte) bool {
	return n.doc != nil && n.doc.data[n.doc.spans[n.at].start] == c
}

func (n node) exists() bool   { return n.doc != nil }
func (n node) isObject() bool { return n.startsWith('{') }
func (n node) isArray() bool  { return n.startsWith('[') }
func (n node) isString() bool { return n.startsWith('"') }
func (n node) isNull() bool   { return string(n.bytes()) == "null" }
func (n node) isTrue() bool   { return n.isWord("true") }
func (n node) isFalse() bool  { return n.isWord("false") }

func (n node) isWord(word string) bool {
	return bytes.EqualFold(bytes.Trim(n.bytes(), `"`), []byte(word))
}

// get follows keys through nested objects. Keys are compared as they are written.
func (n node) get(keys ...string) node {
	for _, key := range keys {
		n = n.field(key)
	}
	return n
}

func (n node) field(key string) node {
	if !n.isObject() {
		return node{}
	}
	spans := n.doc.spans
	for i, end := n.at+1, spans[n.at].next; i < end; i = spans[i+1].next {
		if k := spans[i]; int(k.end-k.start) == len(key)+2 && string(n.doc.data[k.start+1:k.end-1]) == key {
			return node{n.doc, i + 1}
		}
	}
	return node{}
}

// fields yields an object's keys and values.
func (n node) fields() iter.Seq2[node, node] {
	return func(yield func(node, node) bool) {
		if !n.isObject() {
			return
		}
		spans := n.doc.spans
		for i := n.at + 1; i < spans[n.at].next; i = spans[i+1].next {
			if !yield(node{n.doc, i}, node{n.doc, i + 1}) {
				return
			}
		}
	}
}

// items yields an array's elements.
func (n node) items() iter.Seq[node] {
	return func(yield func(node) bool) {
		if !n.isArray() {
			return
		}
		spans := n.doc.spans
		for i := n.at + 1; i < spans[n.at].next; i = spans[i].next {
			if !yield(node{n.doc, i}) {
				return
			}
		}
	}
}

// isEmpty reports whether n holds no other value.
func (n node) isEmpty() bool { return n.doc == nil || n.doc.spans[n.at].next == n.at+1 }

// raw returns a string's content or a number's digits, not yet cleaned.
func (n node) raw() string {
	b := n.bytes()
	if len(b) > 0 {
		n.doc.copied += min(len(b), maxLinkBytes) // no longer string is kept
	}
	if !n.isString() {
		if len(b) > 0 && (b[0] == '-' || b[0] >= '0' && b[0] <= '9') {
			return string(b)
		}
		return ""
	}
	if bytes.IndexByte(b, '\\') >= 0 {
		// An unescaped control character would spoil the whole string.
		legal := slices.DeleteFunc(slices.Clone(b), func(c byte) bool { return c < ' ' })
		var s string
		if json.Unmarshal(legal, &s) == nil {
			return s
		}
	}
	return string(b[1 : len(b)-1])
}

// integer reads a whole number, quoted or not, that fits in 32 bits.
func (n node) integer() (int, bool) {
	if !n.exists() {
		return 0, false
	}
	f, err := strconv.ParseFloat(n.text(), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > math.MaxInt32 {
		return 0, false
	}
	return int(f), true
}
