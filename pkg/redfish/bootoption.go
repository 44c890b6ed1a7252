package redfish

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// bootOption is a BootOption: one entry that a BootOrder can name.
type bootOption struct {
	reference, name, path string
	disabled              bool
	related               []link
}

var bootOptionShape = shape[bootOption]{
	needs: []string{"DisplayName", "UefiDevicePath"},
	decode: func(id string, n node) bootOption {
		return bootOption{
			reference: cmp.Or(n.get("BootOptionReference").text(), id),
			name:      n.get("DisplayName").text(),
			path:      clean(n.get("UefiDevicePath").raw(), maxLinkBytes),
			disabled:  n.get("BootOptionEnabled").isFalse(),
			related:   n.get("RelatedItem").links(),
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

// optionsOfNIC returns the enabled boot options that boot an address over IPv4: those that
// name it, or else those that point at the interface that has it.
func (c *Client) optionsOfNIC(ctx context.Context, s system, mac inventory.MAC) ([]bootOption, error) {
	if s.bootOptions == "" || mac.IsZero() {
		return nil, nil
	}
	var gap error
	skipped := func(err error) { gap = cmp.Or(gap, err) }
	all, err := bootOptionShape.all(ctx, c, s.bootOptions, skipped)
	if err != nil {
		return nil, err
	}
	keep := func(belongs func(bootOption) bool) []bootOption {
		return slices.DeleteFunc(slices.Clone(all), func(o bootOption) bool {
			return o.disabled || !o.bootsIPv4() || !belongs(o)
		})
	}
	options := keep(func(o bootOption) bool { return o.names(mac) })
	if len(options) == 0 && s.nics != "" {
		nics, err := nicShape.all(ctx, c, s.nics, skipped)
		if err != nil {
			return nil, err
		}
		options = keep(func(o bootOption) bool { return o.pointsOnlyAt(mac, nics) })
	}
	if len(options) == 0 {
		return nil, gap // the NIC's option may be among those that could not be read
	}
	return options, nil
}

var macSeparators = strings.NewReplacer(":", "", "-", "")

func (o bootOption) names(mac inventory.MAC) bool {
	if inPath := macInPath(o.path); !inPath.IsZero() {
		return inPath == mac
	}
	return containsFold(macSeparators.Replace(o.name+" "+o.path), macSeparators.Replace(mac.String()))
}

// pointsOnlyAt is false for an option that fits interfaces with different addresses.
func (o bootOption) pointsOnlyAt(mac inventory.MAC, nics []nic) (found bool) {
	for _, n := range nics {
		if o.pointsAt(n) {
			if n.MAC != mac {
				return false
			}
			found = true
		}
	}
	return found && macInPath(o.path).IsZero()
}

func (o bootOption) pointsAt(n nic) bool {
	device, _, _ := strings.Cut(strings.ToLower(n.UEFIPath), "/mac(")
	// An id such as "1" would match any name.
	namesID := len(n.ID) > 4 && slices.Contains(strings.FieldsFunc(o.name, func(r rune) bool {
		return strings.ContainsRune(" :,()[]", r)
	}), n.ID)
	return namesID ||
		device != "" && strings.HasPrefix(strings.ToLower(o.path)+"/", device+"/") ||
		n.description != "" && strings.HasSuffix(o.name, ": "+n.description) || // as on a Dell
		slices.ContainsFunc(o.related, func(l link) bool {
			return l.id() == n.ID && containsFold(string(l), "/ethernetinterfaces/", "/networkdevicefunctions/")
		})
}

// isEntry matches an entry of a BootOrder, to which some BMCs add ": " and a name.
func (o bootOption) isEntry(entry string) bool {
	return entry == o.reference || strings.HasPrefix(entry, o.reference+":")
}

// bootsIPv4 is false for a port's options that use IPv6, or reach a disk through it.
// Either the name or the path may say so: a DGX H100 has options named "IPv4" whose path is IPv6.
func (o bootOption) bootsIPv4() bool {
	return !containsFold(o.name+" "+o.path, "ipv6", "ip6", "pxev6", "httpv6", "iscsi")
}

func (o bootOption) usesVLAN() bool { return containsFold(o.name+" "+o.path, "vlan") }

// optionsNamed returns the wanted options of a vendor's own boot list, whose entries are their names.
func optionsNamed(entries []string, wanted func(bootOption) bool) (options []bootOption) {
	for _, entry := range entries {
		if o := (bootOption{reference: entry, name: entry}); len(options) < maxMembers && wanted(o) {
			options = append(options, o)
		}
	}
	return options
}

// macInName matches an address that is spelt with separators, or follows "MAC:". Twelve bare
// hex digits alone may as well be a drive's serial.
var macInName = regexp.MustCompile(`\b((?:[[:xdigit:]]{2}[:-]){5}[[:xdigit:]]{2})\b|MAC:([[:xdigit:]]{12})\b`)

// port returns the address that the option boots from, or none if it is no network option.
func (o bootOption) port(nics []nic) inventory.MAC {
	if mac := macInPath(o.path); !mac.IsZero() {
		return mac
	}
	if match := macInName.FindStringSubmatch(o.name); match != nil {
		return parseMAC(match[1] + match[2])
	}
	if i := slices.IndexFunc(nics, o.pointsAt); i >= 0 && o.pointsOnlyAt(nics[i].MAC, nics) {
		return nics[i].MAC
	}
	return inventory.MAC{}
}
