package model

import (
	"encoding/hex"
	"maps"
	"net"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// slots maps a capture's identifiers to what stands for them.
type slots[ID comparable] map[ID]tree.Slot

// claim ignores the zero identifier, and one that has a slot already.
func (s slots[ID]) claim(original ID, slot tree.Slot) {
	if _, ok := s[original]; !ok && original != *new(ID) {
		s[original] = slot
	}
}

type substitution struct {
	texts slots[string]
	macs  slots[inventory.MAC]
}

// substitute replaces every serial, MAC and UUID, and sets a host's OwnPort.
func (d docs) substitute(m *Model, cards []card) {
	s := substitution{slots[string]{}, slots[inventory.MAC]{}}
	system := d.system()
	s.texts.claim(d.serial(), tree.Serial.Slot())
	if tag := text(d[system], "SKU"); m.ServiceTag && len(tag) > 5 {
		s.texts.claim(tag, tree.ServiceTag.Slot())
	}
	outward := d.outwardPort()
	s.macs.claim(macOf(outward), tree.BMCMAC.Slot())
	for i, c := range cards {
		s.texts.claim(c.serial, tree.CardSerial.At(i))
		s.macs.claim(d.hostPort(c), tree.CardMAC.At(i))
	}
	if m.Kind == inventory.KindDPU {
		d.claimDPUPorts(s)
	}
	d.claimRest(s)

	if m.Kind == inventory.KindHost {
		m.OwnPort = s.macs[d.ownPort(system)]
	}
	replacer := s.replacer()
	for _, body := range d {
		capture.EditStrings(body, func(_ object, key, value string) string {
			if key == "Id" || strings.HasPrefix(value, "/redfish/") {
				return value // an id or a path may hold a serial too, but links must still lead somewhere
			}
			return replacer.Replace(value)
		})
	}
	for _, item := range list(outward, "IPv4Addresses") {
		address, _ := item.(object)
		replace(address, "Address", tree.Address.Text())
	}
	if m.Kind == inventory.KindDPU {
		pf := tree.PortMAC.At(PFPort)
		replace(d[firmwares+"/DPU_SYS_IMAGE"], "Version", pf.In(tree.GUID).Text())
		replace(d[system+"/Oem/Nvidia"], "BaseMAC", pf.In(tree.Bare).Text())
	}
}

func macOf(port object) inventory.MAC { return parseMAC(text(port, "MACAddress")) }

// parseMAC returns the zero MAC for text that is none.
func parseMAC(s string) (mac inventory.MAC) {
	if b, err := hex.DecodeString(strings.ReplaceAll(s, ":", "")); err == nil && len(b) == len(mac) {
		copy(mac[:], b)
	}
	return mac
}

// outwardPort returns the BMC's first enabled interface that is no link to its host.
func (d docs) outwardPort() object {
	for _, uri := range d.ports(d.manager()) {
		id := strings.ToLower(path.Base(uri))
		toHost := strings.Contains(id, "usb") || strings.Contains(id, "host")
		if !macOf(d[uri]).IsZero() && d[uri]["InterfaceEnabled"] != false && !toHost {
			return d[uri]
		}
	}
	return nil
}

// hostPort returns the lowest MAC that both the card's resources and the system's interfaces show.
func (d docs) hostPort(c card) inventory.MAC {
	onCard := map[inventory.MAC]bool{}
	for uri, body := range d {
		if c.holds(uri) {
			visit(body, func(_ object, _, value string) { onCard[parseMAC(value)] = true })
		}
	}
	var lowest inventory.MAC
	for _, uri := range d.ports(d.system()) {
		if mac := macOf(d[uri]); !mac.IsZero() && onCard[mac] && (lowest.IsZero() || mac.Compare(lowest) < 0) {
			lowest = mac
		}
	}
	return lowest
}

var macInDevicePath = regexp.MustCompile(`MAC\(([[:xdigit:]]{12})`)

func (d docs) claimDPUPorts(s substitution) {
	system := d.system()
	for _, uri := range d.ports(system) {
		if strings.Contains(path.Base(uri), "oob") {
			s.macs.claim(macOf(d[uri]), tree.PortMAC.At(OOBPort))
		}
	}
	for _, uri := range d.members(target(d[system], "Boot", "BootOptions")) {
		match := macInDevicePath.FindStringSubmatch(text(d[uri], "UefiDevicePath"))
		if match != nil && strings.Contains(text(d[uri], "DisplayName"), "OOB") {
			s.macs.claim(parseMAC(match[1]), tree.PortMAC.At(OOBPort))
		}
	}
}

// claimRest gives a slot to each identifier that plays no part in pairing.
func (d docs) claimRest(s substitution) {
	claimMAC := func(text string) {
		mac, field := parseMAC(text), tree.PortMAC
		if mac[0]&2 != 0 {
			field = tree.LocalMAC
		}
		s.macs.claim(mac, field.At(PFPort+1+len(s.macs)))
	}
	for _, uri := range d.paths() {
		visit(d[uri], func(owner object, key, value string) {
			switch {
			case key == "SerialNumber":
				s.texts.claim(serialOf(owner), tree.PartSerial.At(len(s.texts)))
			case key == "UUID" && len(value) == 36 && strings.Trim(value, "0-") != "":
				s.texts.claim(value, tree.UUID.At(len(s.texts)))
			case key == "UefiDevicePath":
				if match := macInDevicePath.FindStringSubmatch(value); match != nil {
					claimMAC(match[1])
				}
			case strings.Contains(strings.ToLower(key), "macaddress"), key == "AssociatedNetworkAddresses":
				claimMAC(value)
			case key == "BootOrderCurrent":
				claimMAC(macInText.FindString(value))
			}
		})
	}
}

func (s substitution) replacer() *strings.Replacer {
	all := maps.Clone(s.texts)
	for mac, slot := range s.macs {
		colons := net.HardwareAddr(mac[:]).String()
		all[strings.ToUpper(colons)] = slot.In(tree.Upper)
		all[colons] = slot
		all[strings.ToUpper(hex.EncodeToString(mac[:]))] = slot.In(tree.Bare)
	}
	// Longest first, since one serial may begin with another.
	pairs := []string{tree.Mark, ""}
	for _, original := range slices.SortedFunc(maps.Keys(all), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, original, all[original].Text())
	}
	return strings.NewReplacer(pairs...)
}

// visit calls fn for each string, in a fixed order, with the object and the key that hold it.
func visit(body object, fn func(owner object, key, value string)) {
	capture.EditStrings(body, func(owner object, key, value string) string {
		fn(owner, key, value)
		return value
	})
}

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
