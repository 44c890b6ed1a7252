package baseline

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// address matches a MAC or a GUID. A BlueField lists its GUIDs as firmware, and an iDRAC names a NIC by its MAC.
var address = regexp.MustCompile(`(?i)(?:[0-9a-f]{2}:){5,}[0-9a-f]{2}|(?:[0-9a-f]{4}:){3,}[0-9a-f]{4}`)

// Impersonal takes out of a text what only one machine has.
func Impersonal(s string) string {
	if strings.Count(s, ":") < 3 { // which spares nearly every text the search
		return s
	}
	return strings.Trim(address.ReplaceAllString(s, ""), " -")
}

// CommonName returns what like machines call a member of the firmware inventory. That is its id, unless
// the id is only a number, as on an iLO, or holds the version, as on an iDRAC.
func CommonName(f inventory.Firmware) string {
	if strings.Trim(f.ID, "0123456789") == "" || strings.Contains(f.ID, "-"+f.Version) {
		return cmp.Or(Impersonal(f.Name), f.ID)
	}
	return f.ID
}
