// Package baseline compares a BMC's firmware with what the settings ask of its model. It is pure.
// Begin with Outdated. version.go orders the version strings that vendors use.
package baseline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

var (
	// spareImage matches the id or name of a copy that does not run, such as a Dell's rollback image.
	spareImage = regexp.MustCompile(`(?i)^(previous|available)-|backup|golden|staging|pending|redundant`)
	emptySlot  = regexp.MustCompile(`(?i)^(not present|absent)$`)
)

// InUse reports whether a member of the inventory is neither a spare image nor an empty slot.
func InUse(f inventory.Firmware) bool {
	return !spareImage.MatchString(f.ID+" "+f.Name) && !emptySlot.MatchString(f.Version)
}

// Parts returns the members of the inventory that a component stands for. Spare images and
// empty slots are left out, unless the pattern matches nothing else.
func Parts(c config.Component, firmware []inventory.Firmware) []inventory.Firmware {
	var matched, inUse []inventory.Firmware
	for _, f := range firmware {
		if c.ReportedAs == nil || !f.Matches(c.ReportedAs.MatchString) {
			continue
		}
		matched = append(matched, f)
		if InUse(f) {
			inUse = append(inUse, f)
		}
	}
	if len(inUse) == 0 {
		return matched
	}
	return inUse
}

// Label names a part for an operator. On some BMCs the id is only a number.
func Label(part inventory.Firmware) string { return strings.TrimSpace(part.ID + " " + part.Name) }

// oldest returns the part with the lowest version, of those that can be read.
func oldest(parts []inventory.Firmware) (lowest inventory.Firmware) {
	for _, part := range parts {
		if parseVersion(part.Version) != nil && (lowest.Version == "" || Older(part.Version, lowest.Version)) {
			lowest = part
		}
	}
	return lowest
}

// Unknown says why a component's version is not known, and is "" if it is.
func Unknown(c config.Component, firmware []inventory.Firmware) string {
	all := Parts(c, firmware)
	if len(all) == 0 {
		return fmt.Sprintf("no id or name in the firmware inventory matches %q", c.ReportedAs)
	}
	i := slices.IndexFunc(all, func(part inventory.Firmware) bool { return parseVersion(part.Version) == nil })
	if i >= 0 {
		return fmt.Sprintf("%s shows %q, which is no version", Label(all[i]), all[i].Version)
	}
	return ""
}

// Running returns the lowest version of a component's parts, or "" if that is not known.
func Running(c config.Component, firmware []inventory.Firmware) string {
	if Unknown(c, firmware) != "" {
		return ""
	}
	return oldest(Parts(c, firmware)).Version
}

// Outdated describes the components that have a part below their thresholds.
func Outdated(model config.HostModel, firmware []inventory.Firmware) string {
	var faults []string
	for _, name := range model.Ordering {
		c := model.Components[name]
		all := Parts(c, firmware)
		lowest := oldest(all)
		if !Older(lowest.Version, c.UpgradeWhenBelow) {
			continue
		}
		if len(all) > 1 {
			name += " (" + Label(lowest) + ")"
		}
		faults = append(faults, fmt.Sprintf("%s is at %s, below %s", name, lowest.Version, c.UpgradeWhenBelow))
	}
	return strings.Join(faults, "; ")
}

// Unverified describes what keeps a BMC's firmware from being checked against its model's components.
func Unverified(model config.HostModel, r *inventory.Report) string {
	var faults []string
	for _, name := range model.Ordering {
		if why := Unknown(model.Components[name], r.Firmware); why != "" {
			faults = append(faults, name+": "+why)
		}
	}
	if MayLackPart(model, r) {
		faults = append(faults, "part of the firmware inventory could not be read")
	}
	return strings.Join(faults, "; ")
}

// MayLackPart reports whether what could not be read of a firmware inventory may be one of the model's components.
func MayLackPart(model config.HostModel, r *inventory.Report) bool {
	return slices.ContainsFunc(model.Ordering, func(name string) bool {
		return MayLackPartOf(model.Components[name], r)
	})
}

func MayLackPartOf(c config.Component, r *inventory.Report) bool {
	if len(r.FirmwareUnread) == 0 {
		return r.FirmwareIncomplete // whatever is missing has no name
	}
	return c.ReportedAs != nil && inventory.MayBeUnread(r.Firmware, r.FirmwareUnread, c.ReportedAs.MatchString)
}
