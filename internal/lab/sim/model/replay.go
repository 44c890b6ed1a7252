package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Replay returns a model that serves a capture, with slots in place of its serials and
// MACs. MaxCards is the number of DPUs that the capture reports. It takes no firmware.
func Replay(recorded capture.Tree) (*Model, error) {
	d := docs{}
	for uri, raw := range recorded {
		dec := json.NewDecoder(bytes.NewReader(raw))
		dec.UseNumber()
		var body object
		if err := dec.Decode(&body); err != nil {
			return nil, fmt.Errorf("%s: want a JSON object: %w", uri, err)
		}
		if body != nil {
			d[tree.Key(uri)] = body
		}
	}
	if d[Root] == nil {
		return nil, errors.New("the tree has no " + Root)
	}
	d.joinPages()

	m := &Model{
		Name: "replay", Kind: d.kind(), BootClass: bootClassX86, Username: d.username(),
		MinPassword: 8, MaxPassword: 20, MaxSessions: 16,
		// A capture shows one power state, and cannot tell what the other hides.
		KeepsDeviceList: true, AuxPoweredDPUs: true,
	}
	for key, limit := range map[string]*int{"MinPasswordLength": &m.MinPassword, "MaxPasswordLength": &m.MaxPassword} {
		if n, ok := Attribute(d[d.accountService()][key]).(int64); ok {
			*limit = int(n)
		}
	}
	m.StartsOff = m.Kind == inventory.KindHost && text(d[d.system()], "PowerState") == "Off"
	switch {
	case m.Kind == inventory.KindDPU:
		m.VendorClass, m.Username, m.Password = "NVIDIA/BF/BMC", "root", blueFieldPassword
	case text(d[Root], "Vendor") == "Dell" || child(d[Root], "Oem", "Dell") != nil: // An iDRAC 8 names no vendor.
		m.VendorClass, m.Habits, m.ServiceTag = "iDRAC", "dell", true
	case text(d[Root], "Vendor") == "HPE":
		m.VendorClass = "CPQRIB3"
	}
	if d.serial() != "" {
		m.SerialPrefix = "SR26" + strings.ToUpper(string(m.Kind[:1]))
	}
	var cards []card
	if m.Kind == inventory.KindHost {
		cards = d.cards()
	}
	m.MaxCards = len(cards)
	d.substitute(m, cards)
	m.build = func(s Shape) docs { return d.without(cards[s.Cards:]) }
	return m, nil
}

// joinPages makes one body of each paged collection. The simulator cuts pages of its own.
func (d docs) joinPages() {
	for _, uri := range d.paths() {
		if strings.Contains(uri, "?") {
			continue
		}
		// A link is removed as it is followed, so pages that run in a circle end too.
		for page := d[uri]; page != nil; {
			page = d[tree.Key(capture.TakeNextLink(page))]
			if page != nil {
				capture.JoinMembers(d[uri], page)
			}
		}
	}
	maps.DeleteFunc(d, func(uri string, _ object) bool { return strings.Contains(uri, "?") })
}

// accountService follows the root's link, since an iDRAC 8 keeps its accounts under its manager.
func (d docs) accountService() string {
	return cmp.Or(target(d[Root], "AccountService"), Root+"/AccountService")
}

func (d docs) accounts() string { return cmp.Or(target(d[d.accountService()], "Accounts"), accounts) }

func (d docs) kind() inventory.Kind {
	for _, uri := range d.members(chassis) {
		switch strings.ToLower(path.Base(uri)) {
		case "powershelf":
			return inventory.KindPowerShelf
		case "mgx_nvswitch_0":
			return inventory.KindSwitch
		}
	}
	if strings.HasPrefix(strings.ToLower(path.Base(d.system())), "bluefield") {
		return inventory.KindDPU
	}
	return inventory.KindHost
}

func (d docs) username() string {
	names := column.Of(d.members(d.accounts()), func(uri string) string { return text(d[uri], "UserName") })
	for _, usual := range []string{"root", "admin", "ADMIN", "Administrator", "USERID"} {
		if slices.Contains(names, usual) {
			return usual
		}
	}
	return "root"
}

// serial returns the machine's: from its system, a tray's assembly, the system's chassis, or else any chassis.
func (d docs) serial() string {
	system := d[d.system()]
	found := []string{serialOf(system)}
	for _, item := range list(d[chassis+"/Chassis_0/Assembly"], "Assemblies") {
		if assembly, _ := item.(object); text(assembly, "Model") == trayProduct {
			found = append(found, serialOf(assembly))
		}
	}
	for _, item := range list(child(system, "Links"), "Chassis") {
		l, _ := item.(object)
		found = append(found, serialOf(d[target(l)]))
	}
	for _, uri := range d.members(chassis) {
		found = append(found, serialOf(d[uri]))
	}
	return cmp.Or(found...)
}

var placeholder = regexp.MustCompile(` |serial|0123456789|000000000000|xxxx|unknown|\$`)

// serialOf returns "" for a placeholder, which a replay must keep as it is.
func serialOf(o object) string {
	serial := strings.TrimSpace(text(o, "SerialNumber"))
	if len(serial) < 6 || placeholder.MatchString(strings.ToLower(serial)) {
		return ""
	}
	return serial
}

// card is a DPU that a host's capture reports.
type card struct {
	serial string
	// paths are the resources that carry the serial.
	paths []string
}

var dpuPart = regexp.MustCompile(`^(MBF2|900-9D3B6|SN37B36732|900-9D4)`)

// cards returns the DPUs in the order of their paths.
func (d docs) cards() []card {
	var cards []card
	for _, uri := range d.paths() {
		part, serial := strings.ToUpper(strings.TrimSpace(text(d[uri], "PartNumber"))), serialOf(d[uri])
		if !dpuPart.MatchString(part) || serial == "" {
			continue
		}
		i := slices.IndexFunc(cards, func(c card) bool { return c.serial == serial })
		if i < 0 {
			i = len(cards)
			cards = append(cards, card{serial: serial})
		}
		cards[i].paths = append(cards[i].paths, uri)
	}
	return cards
}

func (c card) holds(uri string) bool {
	return slices.ContainsFunc(c.paths, func(p string) bool { return uri == p || strings.HasPrefix(uri, p+"/") })
}

// without returns a deep copy that lacks the cards' resources and the links to them.
func (d docs) without(cards []card) docs {
	gone := func(uri string) bool { return slices.ContainsFunc(cards, func(c card) bool { return c.holds(uri) }) }
	var clone func(v any) any
	clone = func(v any) any {
		switch v := v.(type) {
		case object:
			out := make(object, len(v))
			for key, value := range v {
				out[key] = clone(value)
			}
			for key := range v {
				if n := len(list(out, key)); n != len(list(v, key)) {
					replace(out, key+"@odata.count", n)
				}
			}
			return out
		case []any:
			out := make([]any, 0, len(v))
			for _, item := range v {
				if l, _ := item.(object); !gone(target(l)) {
					out = append(out, clone(item))
				}
			}
			return out
		}
		return v
	}
	out := make(docs, len(d))
	for uri, body := range d {
		if !gone(uri) {
			out[uri], _ = clone(body).(object)
		}
	}
	return out
}
