package inspector

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/entries"
	"github.com/muster/muster/pkg/inventory"
)

// checkPlacement compares the slot and the switch port with the entry's. rack is what the comparison with
// its rack-mates found: see compare_rack.go.
func (m *machine) checkPlacement(rack result) (findings []finding, ran bool) {
	const check = inventory.CheckPlacement
	findings = slices.Clone(rack.findings)
	slot := m.slotClaim()
	switch {
	case slot == nil || slot.Agrees:
	case m.rack == "":
		findings = append(findings, slot.wrongSlot())
	case rack.revision == 0:
		f := newFinding(check, pending, "awaiting rack-mates")
		findings = append(findings, f.says("its rack-mates must show how the rack's slots are numbered"))
	}
	if m.entry == nil || m.entry.SwitchPort == "" {
		return findings, slot != nil
	}
	want, got := m.entry.SwitchPort, m.circuitID
	switch {
	case samePort(want, got):
	case got == "" || strings.HasPrefix(got, "0x") && !strings.HasPrefix(want, "0x"):
		f := newFinding(check, unverified, "switch port not shown").comparing(want, got)
		f = f.says("its entry gives switch port %s, but no relay has named its port in text", want)
		findings = append(findings, f)
	default:
		f := newFinding(check, reject, "wrong switch port").comparing(want, got)
		findings = append(findings, f.says("its BMC is on switch port %s, but its entry gives %s", got, want))
	}
	return findings, true
}

// slotClaim is where a tray's entry puts it, and where the tray says that it is.
type slotClaim struct {
	// Agrees says that both give the same number. The rest is then left out, so that all such trays are alike.
	Agrees bool   `json:"agrees,omitempty"`
	Listed string `json:"listed,omitempty"`
	// Unit is the lowest number in Listed.
	Unit      int  `json:"unit,omitempty"`
	Slot      int  `json:"slot,omitempty"`
	TrayIndex *int `json:"tray_index,omitempty"`
}

// slotClaim returns nil unless the entry and the tray both give a number.
func (m *machine) slotClaim() *slotClaim {
	p := m.report.Position
	if m.entry == nil || p == nil || p.Slot == nil {
		return nil
	}
	low, high, ok := entries.RackUnits(m.entry.Slot)
	switch {
	case !ok:
		return nil
	case low <= *p.Slot && *p.Slot <= high:
		return &slotClaim{Agrees: true}
	}
	return &slotClaim{Listed: m.entry.Slot, Unit: low, Slot: *p.Slot, TrayIndex: p.TrayIndex}
}

func (c *slotClaim) wrongSlot() finding {
	f := newFinding(inventory.CheckPlacement, reject, "wrong slot").comparing(c.Listed, strconv.Itoa(c.Slot))
	return f.says("it reports slot %d, but its entry gives %s", c.Slot, c.Listed)
}

// switchOf returns the switch in a circuit id of the form SWITCH:PORT, or "".
func switchOf(circuitID string) string {
	name, _, ok := strings.Cut(circuitID, ":")
	if !ok {
		return ""
	}
	return name
}

var portWord = regexp.MustCompile(`\pL+|\d+`)

// samePort reports whether an entry's port is the one in a circuit id. People and switches spell a port
// in many ways, so either may leave out the switch, and the circuit id may go on, as with ":vlan10".
func samePort(listed, circuitID string) bool {
	want := portWord.FindAllString(strings.ToLower(listed), -1)
	fields := strings.Split(strings.ToLower(circuitID), ":")
	for n := len(fields); n > 0; n-- {
		got := portWord.FindAllString(strings.Join(fields[:n], ":"), -1)
		shared := min(len(want), len(got))
		// One word, such as "1", may be the end of the switch's name, so only a whole circuit id can end in it.
		enough := shared > 1 || shared == 1 && n == len(fields)
		if enough && slices.EqualFunc(want[len(want)-shared:], got[len(got)-shared:], sameWord) {
			return true
		}
	}
	return false
}

var portAbbreviations = map[string]string{
	"et": "ethernet", "eth": "ethernet", "gi": "gigabitethernet", "te": "tengigabitethernet", "fa": "fastethernet",
}

func sameWord(a, b string) bool {
	return strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0") || portAbbreviations[a] == b ||
		portAbbreviations[b] == a
}
