package redfish

import (
	"bytes"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/pkg/inventory"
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

// length counts an array's elements.
func (n node) length() (count int) {
	for range n.items() {
		count++
	}
	return count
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

// clean makes untrusted text safe to store and to print: valid UTF-8, without control
// or direction characters, trimmed, and at most limit bytes long.
func clean(s string, limit int) string {
	whole := len(s)
	s = strings.TrimSpace(graphic(s))
	if whole <= limit {
		return s
	}
	if len(s) <= limit {
		return strings.Clone(s) // or it would keep the whole string alive
	}
	for !utf8.RuneStart(s[limit]) {
		limit--
	}
	return strings.Clone(strings.TrimSpace(s[:limit]))
}

// graphic drops the characters that do not print. Nearly all text is plain ASCII, and is passed over quickly.
func graphic(s string) string {
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] <= '~' {
		plain++
	}
	if plain == len(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if r == utf8.RuneError || !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, s)
}

func containsFold(s string, lowerParts ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(lowerParts, func(part string) bool { return strings.Contains(s, part) })
}

func equalsFold(s string, options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return strings.EqualFold(s, option) })
}

// text returns a string or a number as clean text, and anything else as "".
func (n node) text() string { return clean(n.raw(), maxTextBytes) }

// texts returns the first elements of an array as text.
func (n node) texts() (texts []string) {
	for item := range n.items() {
		if len(texts) < maxMembers {
			texts = append(texts, item.text())
		}
	}
	return texts
}

// label returns a name, or "" for a factory's placeholder such as "N/A".
func (n node) label() string {
	s := n.text()
	if equalsFold(s, "NA", "N/A", "None", "null", "Unknown", "Not Specified", "Not Available",
		"Default string", "To be filled by O.E.M.") {
		return ""
	}
	return s
}

// serial returns a serial number, or "" for a placeholder.
func (n node) serial() string {
	if s := n.text(); s != "" && inventory.NormalizeSerial(s) != "" {
		return s
	}
	return ""
}

// mac returns the zero address for anything malformed.
func (n node) mac() inventory.MAC { return parseMAC(n.text()) }

func parseMAC(s string) inventory.MAC {
	if s == "" {
		return inventory.MAC{} // the usual case, which is not worth an error's text
	}
	mac, _ := inventory.ParseMAC(s) // malformed text gives the zero address
	return mac
}

// power reads a PowerState, which some power supplies give as a boolean.
func (n node) power() inventory.PowerState {
	switch {
	case n.isTrue() || strings.EqualFold(n.raw(), "On"):
		return inventory.PowerOn
	case n.isFalse() || strings.EqualFold(n.raw(), "Off"):
		return inventory.PowerOff
	}
	return ""
}
