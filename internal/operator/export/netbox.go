package export

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// NetBox is a file for the import of devices. NetBox matches the site, tenant, roles,
// manufacturers, device types and racks by name, and refuses the whole file if one is missing.
type NetBox struct {
	Site, Tenant, Status string
	Placement            Placement
	// Roles is by kind, Manufacturers by vendor, and DeviceTypes by model.
	Roles, Manufacturers, DeviceTypes map[string]string
}

// Placement is how much NetBox is told of where a device sits.
type Placement string

const (
	PlaceNowhere  Placement = "none"
	PlaceRack     Placement = "rack"
	PlacePosition Placement = "position"
)

// NetBox's limits, in characters.
const (
	maxNetBoxSerial      = 50
	maxNetBoxDescription = 200
)

var defaultRoles = map[inventory.Kind]string{
	inventory.KindHost: "Server", inventory.KindDPU: "DPU",
	inventory.KindSwitch: "Switch", inventory.KindPowerShelf: "Power shelf",
}

func (n *NetBox) Check() error {
	switch {
	case strings.TrimSpace(n.Site) == "":
		return errors.New("--site is required: give the name of a site in NetBox")
	case strings.TrimSpace(n.Status) == "":
		return errors.New("--status is empty: want one of NetBox's, such as inventory, staged or active")
	case !slices.Contains([]Placement{PlaceNowhere, PlaceRack, PlacePosition}, n.Placement):
		return fmt.Errorf("--placement is %q: want none, rack or position", n.Placement)
	}
	for kind := range n.Roles {
		if defaultRoles[inventory.Kind(kind)] == "" {
			return fmt.Errorf("--role names the kind %q: want host, dpu, switch or power_shelf", kind)
		}
	}
	return nil
}

func (n *NetBox) role(a *client.Asset) string {
	return cmp.Or(n.Roles[string(a.Kind)], defaultRoles[a.Kind])
}
func (n *NetBox) manufacturer(a *client.Asset) string {
	return cmp.Or(n.Manufacturers[a.Vendor], a.Vendor)
}
func (n *NetBox) deviceType(a *client.Asset) string { return cmp.Or(n.DeviceTypes[a.Model], a.Model) }

func (n *NetBox) lacks(a *client.Asset) string {
	switch {
	case n.manufacturer(a) == "":
		return "its BMC names no vendor: give one with --manufacturer =NAME"
	case n.deviceType(a) == "":
		return "its BMC names no model: give one with --device-type =MODEL"
	}
	return ""
}

func (n *NetBox) write(j *job) error {
	columns := []field{
		{"name", func(a *client.Asset) string { return a.Name }},
		{"role", n.role}, {"manufacturer", n.manufacturer}, {"device_type", n.deviceType},
		{"site", func(*client.Asset) string { return n.Site }},
		{"status", func(*client.Asset) string { return n.Status }},
		{"serial", func(a *client.Asset) string {
			if cellLength(string(a.Serial)) > maxNetBoxSerial {
				j.note(a, "has no serial here: NetBox takes %d characters at most", maxNetBoxSerial)
				return ""
			}
			return string(a.Serial)
		}},
		{"description", func(a *client.Asset) string {
			description := a.Description
			for limit := maxNetBoxDescription - 1; cellLength(description) > maxNetBoxDescription; limit-- {
				description = text.Clean(a.Description, limit)
			}
			return description
		}},
	}
	if n.Tenant != "" {
		columns = append(columns, field{"tenant", func(*client.Asset) string { return n.Tenant }})
	}
	if n.Placement != PlaceNowhere {
		columns = append(columns, field{"rack", func(a *client.Asset) string { return a.Rack }})
	}
	if n.Placement == PlacePosition {
		units := positions(j)
		columns = append(columns, field{"position", func(a *client.Asset) string { return units[a] }})
		columns = append(columns, field{"face", func(a *client.Asset) string {
			if units[a] == "" {
				return ""
			}
			return "front"
		}})
	}
	n.advise(j)
	if !j.JSON {
		return writeTable(j, columns)
	}
	devices := make([]object, len(j.assets))
	for i, a := range j.assets {
		devices[i] = object{}
		for _, column := range columns {
			devices[i].set(column.key, column.of(a))
		}
	}
	return writeJSON(j.out, devices)
}

// cellLength counts the characters of a value as CSV holds it.
func cellLength(value string) int { return utf8.RuneCountInString(text.Cell(value)) }

var slotPattern = regexp.MustCompile(`(?i)^(?:R?U ?)?0*([1-9]\d?)(?: ?- ?(?:R?U ?)?0*([1-9]\d?))?$`)

// positions returns each device's lowest unit. NetBox has room for one device there.
func positions(j *job) map[*client.Asset]string {
	units, holders := map[*client.Asset]string{}, map[[2]string]*client.Asset{}
	for _, a := range j.assets {
		if a.Kind == inventory.KindDPU || a.Rack == "" || a.Slot == "" {
			continue
		}
		match := slotPattern.FindStringSubmatch(a.Slot)
		if match == nil {
			j.note(a, "has no position here: its slot %q is no rack unit", a.Slot)
			continue
		}
		from, _ := strconv.Atoi(match[1]) // both are digits
		to, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		place := [2]string{a.Rack, strconv.Itoa(min(from, to))}
		if holder := holders[place]; holder != nil {
			j.note(a, "has no position here: %s has the same", holder.Name)
			continue
		}
		units[a], holders[place] = place[1], a
	}
	return units
}

func (n *NetBox) advise(j *job) {
	needed := map[string]bool{}
	for _, a := range j.assets {
		needed[fmt.Sprintf("NetBox must have the role %q.", n.role(a))] = true
		const deviceType = "NetBox must have the device type %q of the manufacturer %q."
		needed[fmt.Sprintf(deviceType, n.deviceType(a), n.manufacturer(a))] = true
	}
	j.Advice = append(j.Advice, slices.Sorted(maps.Keys(needed))...)
}
