package model

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

var macInText = regexp.MustCompile(`\b(?:[[:xdigit:]]{2}:){5}[[:xdigit:]]{2}\b`)

// ownPort returns the port that a captured host boots from without DPUs: the first in its
// boot order or else in its list, of those that have link if any has.
func (d docs) ownPort(system string) inventory.MAC {
	var listed, linked []inventory.MAC
	for _, uri := range slices.Sorted(slices.Values(d.ports(system))) {
		mac := macOf(d[uri])
		if mac.IsZero() || path.Base(uri) == "ToManager" {
			continue
		}
		listed = append(listed, mac)
		if text(d[uri], "LinkStatus") == "LinkUp" {
			linked = append(linked, mac)
		}
	}
	for _, mac := range slices.Concat(d.bootOrderPorts(system), listed) {
		if len(linked) == 0 || slices.Contains(linked, mac) {
			return mac
		}
	}
	return inventory.MAC{}
}

// bootOrderPorts returns the addresses in the system's boot order, and in a Lenovo's own.
func (d docs) bootOrderPorts(system string) []inventory.MAC {
	var macs []inventory.MAC
	options := d.members(target(d[system], "Boot", "BootOptions"))
	for _, reference := range texts(child(d[system], "Boot"), "BootOrder") {
		for _, uri := range options {
			devicePath := text(d[uri], "UefiDevicePath")
			match := macInDevicePath.FindStringSubmatch(devicePath)
			isNetwork := match != nil && !strings.Contains(devicePath, "USB(")
			if isNetwork && text(d[uri], "BootOptionReference") == reference {
				macs = append(macs, parseMAC(match[1]))
			}
		}
	}
	for _, entry := range texts(d[system+"/Oem/Lenovo/BootSettings/BootOrder.NetworkBootOrder"], "BootOrderCurrent") {
		if mac := parseMAC(macInText.FindString(entry)); !mac.IsZero() {
			macs = append(macs, mac)
		}
	}
	return macs
}
