package expected

import (
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// Each method here checks one cell. It reports a fault and returns the zero value, as it does for an empty cell.

// The limits of a value, in bytes.
const (
	MaxText        = 256
	MaxDescription = 4096
)

const damaged = "holds the replacement character U+FFFD: an earlier conversion damaged the text"

func (b *Checker) required(c Cell, name string) Cell {
	switch {
	case c.Refused:
	case !c.Given():
		b.Fail(b.At, name, "is required")
	case input.Tidy(c.Text) == "":
		b.Fail(b.At, c.Field, "cannot be empty")
	}
	return c
}

func (b *Checker) text(c Cell) string { return b.longText(c, MaxText) }

func (b *Checker) longText(c Cell, limit int) string {
	if c.Text == "" {
		return ""
	}
	s := input.Tidy(c.Text)
	switch i := strings.IndexFunc(s, unicode.IsControl); {
	case i >= 0:
		r, _ := utf8.DecodeRuneInString(s[i:])
		b.Fail(b.At, c.Field, "holds the control character %U", r)
	case strings.ContainsRune(s, utf8.RuneError):
		b.Fail(b.At, c.Field, damaged)
	case len(s) > limit:
		b.Fail(b.At, c.Field, "is longer than %d bytes", limit)
	default:
		return s
	}
	return ""
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", "\t", " ")

// description puts on one line what was typed on several.
func (b *Checker) description(c Cell) string {
	c.Text = lineBreaks.Replace(c.Text)
	return b.longText(c, MaxDescription)
}

// slot undoes what a program does to a whole number: "12.0" or "1.2E+01".
func (b *Checker) slot(c Cell) string {
	s := width.Fold.String(b.text(c))
	if strings.HasSuffix(s, ".0") || Scientific.MatchString(s) {
		if n, ok := WholeNumber(s); ok {
			return strconv.Itoa(n)
		}
	}
	return s
}

func (b *Checker) username(c Cell) string {
	s := b.text(c)
	if strings.Contains(s, ":") { // RFC 7617 section 2; not quoted, as it may be user:password
		b.Fail(b.At, c.Field, "cannot hold a colon")
		return ""
	}
	return s
}

// password changes nothing, but points out what may waste one of a BMC's few login attempts.
func (b *Checker) password(c Cell) inventory.Password {
	switch {
	case c.Refused:
	case !c.Given():
		b.Fail(b.At, "bmc_password", `is required; write "" for none`)
	case strings.ContainsRune(c.Text, 0):
		b.Fail(b.At, c.Field, "holds the control character U+0000")
	case strings.ContainsRune(c.Text, utf8.RuneError):
		b.Fail(b.At, c.Field, damaged)
	case len(c.Text) > MaxText:
		b.Fail(b.At, c.Field, "is longer than %d bytes", MaxText)
	case input.Tidy(c.Text) != c.Text:
		b.Warn(b.At, c.Field, "has space at one end, or an invisible character, which is kept")
	case strings.ContainsFunc(c.Text, unicode.IsControl):
		b.Warn(b.At, c.Field, "holds a control character, which is kept")
	}
	return inventory.Password(c.Text)
}

// unmangled refuses what a spreadsheet took for a number, as its digits are lost.
func (b *Checker) unmangled(c Cell) string {
	s := b.text(c)
	if strings.ContainsAny(s, ".,+") && Scientific.MatchString(s) {
		b.Fail(b.At, c.Field,
			"%s was turned into a number by a spreadsheet: format the column as text and enter it again", Quote(s))
		return ""
	}
	return s
}

func (b *Checker) serial(c Cell) string {
	s := b.unmangled(c)
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./ ", r)
	}
	if s != "" && (len(s) < 4 || len(s) > 64 || strings.ContainsFunc(s, foreign)) {
		b.Fail(b.At, c.Field, "%s is not a serial: want 4 to 64 letters, digits, spaces or any of - _ . /", Quote(s))
		return ""
	}
	return s
}

func (b *Checker) mac(c Cell) inventory.MAC {
	s := b.unmangled(c)
	if s == "" {
		return inventory.MAC{}
	}
	mac, err := ReadMAC(s)
	switch {
	case err != nil:
		b.Fail(b.At, c.Field, "%s is not a MAC address: want 12 hex digits, as in 02:00:00:0a:1b:2c", Quote(s))
		return inventory.MAC{}
	case mac.IsZero() || mac == inventory.MAC{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}:
		b.Fail(b.At, c.Field, "%s is not the address of one port", Quote(s))
		return inventory.MAC{}
	case mac[0]&1 != 0:
		b.Warn(b.At, c.Field, "%s has the multicast bit set, which no real port has: check its first two digits", mac)
	}
	claimOnce(b, b.macs, mac, c.Field)
	return mac
}

func (b *Checker) address(c Cell) netip.Addr {
	s := b.text(c)
	if s == "" {
		return netip.Addr{}
	}
	switch a, err := netip.ParseAddr(s); {
	case err != nil || !a.Is4():
		b.Fail(b.At, c.Field,
			"%s is not a plain IPv4 address, such as 10.20.0.50: no prefix length, port or leading zero", Quote(s))
	case a.As4()[0] == 0 || !a.IsGlobalUnicast() && !a.IsLoopback(): // loopback is where simulated BMCs live
		b.Fail(b.At, c.Field, "%s cannot be reserved: it is a multicast, broadcast, link-local or unspecified address", a)
	default:
		claimOnce(b, b.addresses, a, c.Field)
		return a
	}
	return netip.Addr{}
}

func (b *Checker) flag(c Cell) bool {
	switch s := b.text(c); strings.ToLower(s) {
	case "true", "yes", "1":
		return true
	case "false", "no", "0", "":
	default:
		b.Fail(b.At, c.Field, "want true or false, not %s", Quote(s))
	}
	return false
}

// claimOnce refuses a MAC or an address that the file has used before.
func claimOnce[T comparable](b *Checker, used map[T]use, value T, field string) {
	first, twice := Claim(used, value, use{b.At, field})
	if twice {
		b.Fail(b.At, field, "%v is also the %s of %s", value, first.field, first.where)
	}
}

func (b *Checker) fallbackSerials(cells []Cell) (serials []string) {
	own := map[inventory.Serial]string{}
	for _, c := range cells {
		text := b.serial(c)
		if text == "" {
			continue
		}
		serial := inventory.NormalizeSerial(text)
		_, repeated := Claim(own, serial, b.At)
		first, taken := Claim(b.dpuSerials, serial, b.At)
		switch {
		case serial == "":
			b.Fail(b.At, c.Field, "%s is a placeholder, so the host would wait for this DPU for ever", Quote(text))
		case repeated:
			b.Fail(b.At, c.Field, "%s is listed twice", serial)
		case taken:
			b.Warn(b.At, c.Field, "%s is also named by %s; a DPU that two hosts claim blocks both", serial, first)
		}
		serials = append(serials, text)
	}
	return serials
}

func (b *Checker) policy(c Cell) inventory.DPUPolicy {
	text := b.text(c)
	// NICo writes dpu_mode into every entry that has no policy of its own.
	if text == "" || input.Fold(text) == "dpumode" {
		return ""
	}
	var p inventory.DPUPolicy
	if err := p.UnmarshalText([]byte(text)); err != nil {
		b.Fail(b.At, c.Field, "%v", err)
	}
	return p
}

func (b *Checker) dpuCount(c Cell) *int {
	text := b.text(c)
	if text == "" {
		return nil
	}
	n, ok := WholeNumber(text)
	if !ok || n > MaxDPUs {
		b.Fail(b.At, c.Field, "%s is not a whole number from 0 to %d", Quote(text), MaxDPUs)
		return nil
	}
	return &n
}
