package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/util/text"
)

// object is part of a document. Its values are objects, []object, []string, and scalars.
type object map[string]any

// word is one of the target's own constants, which needs no quotes.
type word string

// set leaves out a value that is empty.
func (o object) set(key, value string) {
	if value != "" {
		o[key] = value
	}
}

// writeYAML quotes every string. Libraries quote by one version of YAML, and the targets read
// others, in which "no", "1_000" or a MAC of decimal digits is no string. Go's escapes are all YAML's too.
func writeYAML(w *bufio.Writer, o object, firstIndent, indent string) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		put(w, firstIndent)
		firstIndent = indent
		if spelt := yamlKey(key); len(spelt) < maxImplicitKey {
			put(w, spelt, ":")
		} else {
			put(w, "? ", spelt, "\n", indent, ":")
		}
		switch v := o[key].(type) {
		case object:
			if len(v) == 0 {
				put(w, " {}")
			}
			put(w, "\n")
			writeYAML(w, v, indent+"  ", indent+"  ")
		case []object:
			put(w, "\n")
			for _, item := range v {
				writeYAML(w, item, indent+"- ", indent+"  ")
			}
		case []string:
			put(w, "\n")
			for _, item := range v {
				put(w, indent, "- ", strconv.Quote(item), "\n")
			}
		case string:
			put(w, " ", strconv.Quote(v), "\n")
		case untemplated:
			put(w, " !unsafe ", strconv.Quote(v.Text), "\n")
		default:
			put(w, " ", fmt.Sprint(v), "\n")
		}
	}
}

// maxImplicitKey is how far YAML looks for the colon.
const maxImplicitKey = 1024

var yamlWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

func yamlKey(key string) string {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	lower := strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, key)
	if key == "" || !strings.Contains(letters, lower[:1]) || strings.Trim(lower, letters+"0123456789_./-") != "" || slices.Contains(yamlWords, lower) {
		return strconv.Quote(key)
	}
	return key
}

// put leaves any error to Flush.
func put(w *bufio.Writer, parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part)
	}
}

func writeJSON(w *bufio.Writer, value any) error {
	encoder := json.NewEncoder(text.Escaping(w))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
