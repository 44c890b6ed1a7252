package redfish

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/pkg/inventory"
)

// clean makes untrusted text safe to store and to print: valid UTF-8, without control
// or direction characters, trimmed, and at most limit bytes long.
func clean(s string, limit int) string {
	whole := len(s)
	s = strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == utf8.RuneError || !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, s))
	if whole <= limit && len(s) <= limit {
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

func containsFold(s string, lowerParts ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(lowerParts, func(part string) bool { return strings.Contains(s, part) })
}

func equalsFold(s string, options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return strings.EqualFold(s, option) })
}

// text returns a string or a number as clean text, and anything else as "".
func (n node) text() string { return clean(n.raw(), maxTextBytes) }

// label is text, with a factory's filler for a name turned into "".
func (n node) label() string {
	s := n.text()
	if equalsFold(s, "NA", "N/A", "None", "null", "Unknown", "Not Specified", "Not Available",
		"Default string", "To be filled by O.E.M.") {
		return ""
	}
	return s
}

// serial is text, with anything that identifies nothing turned into "".
func (n node) serial() string {
	if s := n.text(); s != "" && inventory.NormalizeSerial(s) != "" {
		return s
	}
	return ""
}

// mac returns the zero address for anything malformed.
func (n node) mac() inventory.MAC { return parseMAC(n.text()) }

func parseMAC(s string) inventory.MAC {
	mac, err := inventory.ParseMAC(s)
	if err != nil {
		return inventory.MAC{}
	}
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
