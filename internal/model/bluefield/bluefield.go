// Package bluefield knows a BlueField from the outside: by what its host lists and what it sends to DHCP.
// What the card's own BMC says is read by pkg/redfish.
package bluefield

import (
	"regexp"
	"slices"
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

var (
	name = regexp.MustCompile(`(?i)blue[ _-]?field`)
	// innerFunction matches what a BlueField shows on the bus beside its network controller.
	innerFunction = regexp.MustCompile(`(?i)bridge|switch|management|crypto|nvme|\bdma\b`)
)

// Name returns the first of a device's names that calls it a BlueField, or "". Without a serial
// it returns "" for a bridge or the like inside a card too, which must not count as a second card.
func Name(serial string, names ...string) string {
	for _, n := range names {
		if !name.MatchString(n) {
			continue
		}
		// A card's full name lists its features after a comma, with words such as "Crypto Enabled".
		title, _, _ := strings.Cut(n, ",")
		if serial != "" || !innerFunction.MatchString(title) {
			return n
		}
	}
	return ""
}

// networkFunctions has the PCI device ids of the network controllers in BlueField 1 to 4.
var networkFunctions = []string{"0xa2d2", "0xa2d6", "0xa2dc", "0xa2df"}

// HasPCIID reports whether a PCI function is a BlueField's, by its ids as Redfish spells them.
func HasPCIID(vendor, device string) bool {
	const mellanox = "0x15b3"
	return strings.EqualFold(vendor, mellanox) && slices.Contains(networkFunctions, strings.ToLower(device))
}

// IsCard reports whether a device in a host's report is a BlueField, by its part number or its name.
func IsCard(d inventory.Device) bool { return d.Name != "" || Is(d.PartNumber) }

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

// IsVendorClass reports whether a DHCP vendor class is one that a BlueField's UEFI sends in place of PXEClient.
// Older cards send BF2Client from their operating system too, which ignores a boot file.
func IsVendorClass(class string) bool { return class == "NVIDIA/BF/PXE" || class == "BF2Client" }

// DependsOnCPLD reports whether the host is a DGX H100, whose DPUs work with only one version of its CPLD.
func DependsOnCPLD(host *inventory.Report) bool { return host.SystemID == "DGX" }

// BadCPLD describes a mainboard CPLD with which the host's DPUs cannot be managed, or returns "".
// It reads the report's firmware list only if DependsOnCPLD is true.
func BadCPLD(host *inventory.Report) string {
	if !DependsOnCPLD(host) {
		return ""
	}
	i := slices.IndexFunc(host.Firmware, func(f inventory.Firmware) bool { return f.ID == "CPLDMB_0" })
	switch {
	case i < 0:
		return "missing from the firmware inventory"
	case host.Firmware[i].Version != "0.2.1.9":
		return "at version " + host.Firmware[i].Version
	}
	return ""
}
