package inventory

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"net"
	"strings"
)

// MAC is an Ethernet address. It is comparable, so it can key a map.
// The zero value means "none" and prints as the empty string.
type MAC [6]byte

// ParseMAC reads twelve hex digits in any letter case: bare, or in equal groups of
// two, four or six that are separated by colons, dashes, dots or spaces.
func ParseMAC(s string) (MAC, error) {
	const usual = len("02:00:00:0a:1b:2c") // as Muster stores it, and as nearly every BMC gives it
	if len(s) == usual {
		if parsed, err := net.ParseMAC(s); err == nil && len(parsed) == len(MAC{}) {
			return MAC(parsed), nil
		}
	}
	groups := strings.FieldsFunc(strings.TrimSpace(s), func(r rune) bool { return strings.ContainsRune(":-. ", r) })
	var mac MAC
	digits := strings.Join(groups, "")
	valid := len(digits) == 2*len(mac)
	for _, g := range groups {
		valid = valid && len(g) == len(groups[0]) && len(g)%2 == 0
	}
	if valid {
		if _, err := hex.Decode(mac[:], []byte(digits)); err == nil {
			return mac, nil
		}
	}
	return MAC{}, fmt.Errorf("%q is not a MAC address: want 12 hex digits, as in 02:00:00:0a:1b:2c", s)
}

// IsZero reports whether m is "none".
func (m MAC) IsZero() bool { return m == MAC{} }

// IsLocal reports whether m is locally administered: made up by software, not assigned by a maker.
func (m MAC) IsLocal() bool { return m[0]&0x02 != 0 }

// Compare orders addresses as their text sorts.
func (m MAC) Compare(other MAC) int { return bytes.Compare(m[:], other[:]) }

// String returns the address in lower case with colons.
func (m MAC) String() string {
	if m.IsZero() {
		return ""
	}
	return net.HardwareAddr(m[:]).String()
}

// MarshalText writes the address as [MAC.String] does.
func (m MAC) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText accepts what [ParseMAC] does, and empty text as "none".
func (m *MAC) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*m = MAC{}
		return nil
	}
	*m, err = ParseMAC(string(text))
	return err
}
