package redfish

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// Vendor is what Muster knows of one maker's BMCs. Each vendor_*.go file registers one.
// Only ID is required: a field that is left out means standard Redfish.
type Vendor struct {
	// ID is the vendor's name in lower-case letters. It is the vendor label in metrics.
	ID string
	// Spellings are suggested to an operator who mistypes the vendor in [host_models].
	Spellings []string
	// ListsUpdates says that the BMC can be relied on to list every firmware update as a task.
	ListsUpdates bool
	// NeedsResetAfterFlash says that the BMC keeps running its old image until it is reset.
	NeedsResetAfterFlash bool
	// Metal3Driver is the prefix of the vendor's own drivers in Metal3, if it has any.
	Metal3Driver string

	// aliases are other whole names that [VendorNamed] takes for ID, in lower case and without spaces.
	aliases []string
	// firstWords are other first words of a name that [VendorLabel] takes for ID.
	firstWords []string

	// Reading. Every vendor is asked about every BMC, because one maker's firmware is often sold
	// under another's name. So a hook must go by its own OEM properties, and otherwise return nothing.

	// shelfManufacturer is part of the manufacturer's name on a power shelf whose id is only "chassis".
	shelfManufacturer string
	// postState reads how far a system's power-on self-test has come.
	postState func(system node) (inPOST, pastPOST bool)
	// portOrder returns a reader for the order of a system's network ports, if that is not in BootOrder.
	portOrder func(system node) bootOptionReader
	// updateStatusAt is where the update service shows the progress of a flash.
	updateStatusAt []keyPath
	// jobState reads the state of the job behind a task, which may say more than the task's own.
	jobState func(task node) string
	// taskPurposeAt is where a task says what it is for.
	taskPurposeAt []keyPath
	// lastResetAt is where a system without LastResetTime shows a value that changes when it restarts.
	lastResetAt []keyPath
	// busyIDs are the vendor's own messages for a write that may be taken later, without their registry.
	busyIDs []string

	// Logging in and writing. These apply only to the BMCs that [driverOf] gives to the vendor.

	// takesBasic says that the BMC does accept Basic authentication when it offers it.
	takesBasic bool
	// runs recognises the vendor's BMC in a machine that bears another name, and takes precedence over names.
	runs func(r *inventory.Report) bool
	// dropsConnections says that the BMC may close a connection after any reply. A write then gets a new
	// connection, because a write that is lost cannot be told from one that was made.
	dropsConnections bool
	// resetIfMatch is the If-Match header that a reset of the BMC needs.
	resetIfMatch string
	// mayHangOnRestart recognises a machine that must be switched off and on in place of a restart.
	mayHangOnRestart func(r *inventory.Report) bool
	// acCycle finds the vendor's own action for cutting standby power.
	acCycle func(ctx context.Context, c *Client, r *inventory.Report, system node) (acCycle, error)
	// lockedDown reads whether the BMC is in lockdown.
	lockedDown func(ctx context.Context, c *Client, manager link) bool
	// taskRecords returns where the BMC may still show a task that it has purged.
	taskRecords func(root *Root, task link) []link

	firmware firmwareDriver
	settings settingsDriver
}

// keyPath leads to a property through nested objects, as in {"Oem", "Hpe", "State"}.
type keyPath []string

var vendors []Vendor

func register(v Vendor) { vendors = append(vendors, v) }

// Vendors returns the vendors that Muster knows.
func Vendors() []Vendor { return slices.Clone(vendors) }

// companyWords are dropped from the end of a vendor's name.
var companyWords = []string{
	"co", "company", "computer", "corp", "corporation", "electronics", "emc", "global", "gmbh", "group",
	"inc", "international", "limited", "llc", "ltd", "systems", "technologies", "technology",
}

// VendorNamed returns the vendor of a report or of a [host_models] table. All names of one vendor,
// such as "Dell" and "Dell Inc.", give the same ID. A vendor that Muster does not know has only an ID.
func VendorNamed(name string) Vendor {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || r == ',' || r == '.' })
	for len(words) > 1 && slices.Contains(companyWords, input.Fold(words[len(words)-1])) {
		words = words[:len(words)-1]
	}
	id := input.Fold(strings.Join(words, ""))
	for _, v := range vendors {
		if v.ID == id || slices.Contains(v.aliases, id) {
			return v
		}
	}
	return Vendor{ID: id}
}

// VendorLabel returns the ID of the known vendor whose name starts with the same word, or "".
// It never returns a device's own text, which as a label could make any number of series.
func VendorLabel(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return ""
	}
	for _, v := range vendors {
		if v.ID == words[0] || slices.Contains(v.firstWords, words[0]) {
			return v.ID
		}
	}
	return ""
}

// vendorText returns the first text that a resource has at any vendor's paths.
func vendorText(resource node, paths func(Vendor) []keyPath) (text string) {
	for _, v := range vendors {
		for _, keys := range paths(v) {
			text = cmp.Or(text, resource.get(keys...).text())
		}
	}
	return text
}

// standard drives the BMCs of vendors that Muster does not know.
var standard = Vendor{ID: "standard"}

// driverNamed returns the vendor that a BMC means by a maker's name, or else the standard.
func driverNamed(name string) Vendor {
	for _, id := range []string{VendorNamed(name).ID, VendorLabel(name)} {
		if i := slices.IndexFunc(vendors, func(v Vendor) bool { return v.ID == id }); i >= 0 {
			return vendors[i]
		}
	}
	return standard
}

// driverOf picks the vendor whose firmware the BMC runs, which need not be the maker of the machine.
func driverOf(r *inventory.Report) Vendor {
	for _, v := range vendors {
		if v.runs != nil && v.runs(r) {
			return v
		}
	}
	return driverNamed(cmp.Or(r.BMCVendor, r.Vendor))
}

// DriverOf returns the name of the driver that writes to a BMC: a vendor's ID, or "standard".
func DriverOf(r *inventory.Report) string { return driverOf(r).ID }

// VendorOf returns what is known of a report's BMC. A server's maker may build on another vendor's
// firmware, as in a DGX, so what holds for the maker's flashes holds too.
func VendorOf(r *inventory.Report) Vendor {
	v, maker := driverOf(r), VendorNamed(r.Vendor)
	v.ListsUpdates = v.ListsUpdates || maker.ListsUpdates
	v.NeedsResetAfterFlash = v.NeedsResetAfterFlash || maker.NeedsResetAfterFlash
	return v
}

// driver returns the vendor that the root names, or the standard if it names none or has not been read.
// A server's maker may put its own name on a firmware, but leaves the name of the OEM properties alone.
func (r *Root) driver() Vendor {
	if r == nil {
		return standard
	}
	if v := driverNamed(r.oem); v.ID != standard.ID {
		return v
	}
	return driverNamed(r.Vendor)
}

// bmcVendor returns the known vendor that the root names, unless that is also the machine's maker.
func (r *Root) bmcVendor(maker string) string {
	id := r.driver().ID
	if id == standard.ID || id == driverNamed(maker).ID {
		return ""
	}
	return id
}
