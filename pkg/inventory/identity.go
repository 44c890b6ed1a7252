package inventory

import (
	"strings"
	"unicode"

	"github.com/google/uuid"
)

// Kind is what a BMC manages.
type Kind string

// The kinds of hardware. The empty Kind means "not known yet".
const (
	KindHost       Kind = "host"
	KindDPU        Kind = "dpu"
	KindSwitch     Kind = "switch"
	KindPowerShelf Kind = "power_shelf"
)

// Serial is a serial number in the form that Muster compares: trimmed, in upper
// case, and never a placeholder. The zero value means "identifies nothing".
type Serial string

// NormalizeSerial returns the comparable form of a serial, or "" for filler such as
// "N/A", "To be filled by O.E.M." or "0123456789".
func NormalizeSerial(raw string) Serial {
	s := strings.ToUpper(strings.TrimSpace(raw))
	if isFiller(s) {
		return ""
	}
	return Serial(s)
}

var (
	fillerWords = map[string]bool{
		"NONE": true, "NULL": true, "UNKNOWN": true, "EMPTY": true, "INVALID": true, "DEFAULT": true,
		"UNAVAILABLE": true, "UNDEFINED": true, "UNSET": true, "SERIAL": true, "NOSERIAL": true, "NOTSET": true,
	}
	fillerPhrases = []string{
		"SERIALNUM", "TOBEFILLED", "DEFAULTSTRING", "UNSPECIFIED", "PLACEHOLDER",
		"NOTSPECIFIED", "NOTAVAILABLE", "NOTAPPLICABLE", "NOTPRESENT", "NOTPROVIDED",
	}
)

func isFiller(upper string) bool {
	core := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, upper)
	if len(core) < 4 || fillerWords[core] || strings.Trim(core, core[:1]) == "" {
		return true
	}
	for _, phrase := range fillerPhrases {
		if strings.Contains(core, phrase) {
			return true
		}
	}
	// Factories also use runs of digits: 123456, 0123456789, 01234567890123456789AB.
	const count = "01234567890"
	return strings.HasPrefix(core, count[:10]) || strings.HasPrefix(core, count[1:]) ||
		strings.HasPrefix(count, core) || strings.HasPrefix(count[1:], core)
}

// idNamespace is part of every machine id, so it can never change.
var idNamespace = uuid.MustParse("6f1c3d0e-8a54-4b7e-9d21-5e0b7c94a3f8")

// MachineID returns the id that a machine gets when it is created: a UUIDv5 of its
// kind and serial, or of its kind and BMC MAC where it has no serial.
func MachineID(kind Kind, serial Serial, bmc MAC) uuid.UUID {
	name := string(kind) + "/serial/" + string(serial)
	if serial == "" {
		name = string(kind) + "/bmc/" + bmc.String()
	}
	return uuid.NewSHA1(idNamespace, []byte(name))
}
