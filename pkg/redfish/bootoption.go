package redfish

import (
	"cmp"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// bootOption is a BootOption: one entry that a BootOrder can name.
type bootOption struct {
	reference, name, path string
	disabled              bool
}

var bootOptionShape = shape[bootOption]{
	needs: []string{"DisplayName", "UefiDevicePath"},
	decode: func(id string, n node) bootOption {
		return bootOption{
			reference: cmp.Or(n.get("BootOptionReference").text(), id),
			name:      n.get("DisplayName").text(),
			path:      clean(n.get("UefiDevicePath").raw(), maxLinkBytes),
			disabled:  n.get("BootOptionEnabled").isFalse(),
		}
	},
}

// macInPath returns the address in the MAC(…) node of a UEFI device path.
func macInPath(path string) inventory.MAC {
	_, rest, found := strings.Cut(path, "MAC(")
	if !found || len(rest) < 12 {
		return inventory.MAC{}
	}
	return parseMAC(rest[:12])
}
