// Package bluefield tells from a part number whether a card is a BlueField, and which mode it should run in.
package bluefield

import (
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// parts lists the known part numbers, and the mode that each card is built for: "" if either will do.
var parts = []struct {
	prefix string
	mode   inventory.DPUMode
}{
	{"900-9D3B6", inventory.ModeDPU},
	{"SN37B36732", inventory.ModeDPU}, // Lenovo's number for the same card
	{"900-9D3B4", inventory.ModeNIC},  // SuperNIC
	{"900-9D3D4", inventory.ModeNIC},  // SuperNIC
	{"MBF2", ""},
	{"900-9D4B4", ""},
	{"900-9D4A4", ""},
}

// lookUp ignores padding and letter case.
func lookUp(partNumber string) (builtFor inventory.DPUMode, ok bool) {
	part := strings.ToUpper(strings.TrimSpace(partNumber))
	for _, p := range parts {
		if strings.HasPrefix(part, p.prefix) {
			return p.mode, true
		}
	}
	return "", strings.Contains(part, "BLUEFIELD")
}

// Is reports whether the part number is a BlueField's.
func Is(partNumber string) bool {
	_, ok := lookUp(partNumber)
	return ok
}

// Mode returns the mode that a card must run in under a policy, or "" if either will do.
func Mode(partNumber string, policy inventory.DPUPolicy) inventory.DPUMode {
	switch policy {
	case inventory.PolicyIgnore:
		return ""
	case inventory.PolicyNIC:
		return inventory.ModeNIC
	default:
		builtFor, _ := lookUp(partNumber)
		return builtFor
	}
}
