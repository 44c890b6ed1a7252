package expected

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// Each method here checks one cell. It reports a fault and returns the zero value, as it does for an empty cell.

const (
	maxText        = 256
	maxDescription = 4096
	damaged        = "holds the replacement character U+FFFD: an earlier conversion damaged the text"
)

func (b *builder) required(c cell, name string) cell {
	switch {
	case c.refused:
	case !c.given():
		b.fail(b.at, name, "is required")
	case input.Tidy(c.text) == "":
		b.fail(b.at, c.field, "cannot be empty")
	}
	return c
}

func (b *builder) text(c cell) string { return b.longText(c, maxText) }

func (b *builder) longText(c cell, limit int) string {
	s := input.Tidy(c.text)
	switch i := strings.IndexFunc(s, unicode.IsControl); {
	case i >= 0:
		r, _ := utf8.DecodeRuneInString(s[i:])
		b.fail(b.at, c.field, "holds the control character %U", r)
	case strings.ContainsRune(s, utf8.RuneError):
		b.fail(b.at, c.field, damaged)
	case len(s) > limit:
		b.fail(b.at, c.field, "is longer than %d bytes", limit)
	default:
		return s
	}
	return ""
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", "\t", " ")

// description puts on one line what was typed on several.
func (b *builder) description(c cell) string {
	c.text = lineBreaks.Replace(c.text)
	return b.longText(c, maxDescription)
}

// slot undoes what a program does to a whole number: "12.0" or "1.2E+01".
func (b *builder) slot(c cell) string {
	s := width.Fold.String(b.text(c))
	if strings.HasSuffix(s, ".0") || scientific.MatchString(s) {
		if n, ok := wholeNumber(s); ok {
			return strconv.Itoa(n)
		}
	}
	return s
}

func allDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func (b *builder) username(c cell) string {
	s := b.text(c)
	if strings.Contains(s, ":") { // RFC 7617 section 2; not quoted, as it may be user:password
		b.fail(b.at, c.field, "cannot hold a colon")
		return ""
	}
	return s
}

// password changes nothing, but points out what may waste one of a BMC's few login attempts.
func (b *builder) password(c cell) inventory.Password {
	switch {
	case c.refused:
	case !c.given():
		b.fail(b.at, "bmc_password", `is required; write "" for none`)
	case strings.ContainsRune(c.text, 0):
		b.fail(b.at, c.field, "holds the control character U+0000")
	case strings.ContainsRune(c.text, utf8.RuneError):
		b.fail(b.at, c.field, damaged)
	case len(c.text) > maxText:
		b.fail(b.at, c.field, "is longer than %d bytes", maxText)
	case input.Tidy(c.text) != c.text:
		b.warn(b.at, c.field, "has space at one end, or an invisible character, which is kept")
	case strings.ContainsFunc(c.text, unicode.IsControl):
		b.warn(b.at, c.field, "holds a control character, which is kept")
	}
	return inventory.Password(c.text)
}

var scientific = regexp.MustCompile(`^\d([.,]\d+[eE]\+?|[eE]\+)\d+$`)

// unmangled refuses what a spreadsheet took for a number, as its digits are lost.
func (b *builder) unmangled(c cell) string {
	s := b.text(c)
	if strings.ContainsAny(s, ".,+") && scientific.MatchString(s) {
		b.fail(b.at, c.field, "%s was turned into a number by a spreadsheet: format the column as text and enter it again", quote(s))
		return ""
	}
	return s
}

func (b *builder) serial(c cell) string {
	s := b.unmangled(c)
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./ ", r)
	}
	if s != "" && (len(s) < 4 || len(s) > 64 || strings.ContainsFunc(s, foreign)) {
		b.fail(b.at, c.field, "%s is not a serial: want 4 to 64 letters, digits, spaces or any of - _ . /", quote(s))
		return ""
	}
	return s
}

func (b *builder) mac(c cell) inventory.MAC {
	s := b.unmangled(c)
	if s == "" {
		return inventory.MAC{}
	}
	mac, err := inventory.ParseMAC(plainMAC(s))
	switch {
	case err != nil:
		b.fail(b.at, c.field, "%s is not a MAC address: want 12 hex digits, as in 02:00:00:0a:1b:2c", quote(s))
		return inventory.MAC{}
	case mac.IsZero() || mac == inventory.MAC{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}:
		b.fail(b.at, c.field, "%s is not the address of one port", quote(s))
		return inventory.MAC{}
	case mac[0]&1 != 0:
		b.warn(b.at, c.field, "%s has the multicast bit set, which no real port has: check its first two digits", mac)
	}
	if first, twice := claim(b.macs, mac, use{b.at, c.field}); twice {
		b.fail(b.at, c.field, "%s is also the %s of %s", mac, first.field, first.where)
	}
	return mac
}

// plainMAC rewrites the notations that ParseMAC, which reads what BMCs say, has no need of:
// a 0x prefix, a word processor's dashes, and the dropped leading zeros of BSD's arp.
func plainMAC(s string) string {
	s = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Pd, r) || unicode.IsSpace(r) {
			return ':'
		}
		return r
	}, strings.TrimPrefix(s, "0x"))
	// A short group beside a padded one, or alone and not the first, is more likely a digit left out.
	const full = len("00:00:00:00:00:00")
	if len(s) >= full || strings.Count(s, ":") != 5 || len(s) == full-1 && s[1] != ':' {
		return s
	}
	groups := strings.Split(s, ":")
	for i, g := range groups {
		if len(g) == 2 && g[0] == '0' {
			return s
		}
		if len(g) == 1 {
			groups[i] = "0" + g
		}
	}
	return strings.Join(groups, ":")
}

func (b *builder) address(c cell) netip.Addr {
	s := b.text(c)
	if s == "" {
		return netip.Addr{}
	}
	a, err := netip.ParseAddr(s)
	if err != nil || !a.Is4() {
		b.fail(b.at, c.field, "%s is not a plain IPv4 address, such as 10.20.0.50: no prefix length, port or leading zero", quote(s))
		return netip.Addr{}
	}
	// Loopback is where simulated BMCs live.
	if a.As4()[0] == 0 || !a.IsGlobalUnicast() && !a.IsLoopback() {
		b.fail(b.at, c.field, "%s cannot be reserved: it is a multicast, broadcast, link-local or unspecified address", a)
		return netip.Addr{}
	}
	if first, twice := claim(b.addresses, a, use{b.at, c.field}); twice {
		b.fail(b.at, c.field, "%s is also the %s of %s", a, first.field, first.where)
	}
	return a
}

func (b *builder) flag(c cell) bool {
	switch s := b.text(c); strings.ToLower(s) {
	case "true", "yes", "1":
		return true
	case "false", "no", "0", "":
	default:
		b.fail(b.at, c.field, "want true or false, not %s", quote(s))
	}
	return false
}
