package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/diagnose/typo"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func macHint(m typo.Match) *client.Hint {
	return &client.Hint{
		Kind: client.HintMACTypo, Entry: m.Entry, Other: m.Device,
		Message: fmt.Sprintf("The entry %s was never seen, and the BMC %s has no entry. They %s: likely a typo.",
			m.Entry, m.Device, m.Likeness()),
		Commands: []string{SetCommand(m.Entry, "mac", m.Device.String())},
	}
}

func wrongRowHint(mac, other inventory.MAC, serial string) *client.Hint {
	return &client.Hint{
		Kind: client.HintWrongRow, Entry: mac, Other: other, Commands: []string{SetCommand(mac, "serial", serial)},
		Message: fmt.Sprintf("The BMC %s reports %s, which is the serial in the entry of %s: "+
			"a column may have slipped by a row. Check its rack and slot too.", mac, serial, other),
	}
}

func serialTypoHint(r serialRecord) *client.Hint {
	for _, serial := range r.Reported {
		if how := typo.Serial(r.Written, serial); how != "" {
			return &client.Hint{
				Kind: client.HintSerialTypo, Entry: r.MAC, Commands: []string{SetCommand(r.MAC, "serial", serial)},
				Message: fmt.Sprintf("The entry %s has the serial %s, and its BMC reports %s. They %s: likely a typo.",
					r.MAC, r.Written, serial, how),
			}
		}
	}
	return nil
}

// swapHint cannot tell which column was swapped: the BMCs look the same either way.
func swapHint(a, b *inventory.Expected) *client.Hint {
	if a.BMCMAC.Compare(b.BMCMAC) > 0 {
		a, b = b, a
	}
	h := &client.Hint{
		Kind: client.HintSwapped, Entry: a.BMCMAC, Other: b.BMCMAC,
		Message: fmt.Sprintf("The BMCs %s and %s each report the serial in the other's entry: "+
			"their serials, or their MACs, are swapped.", a.BMCMAC, b.BMCMAC),
		Commands: []string{SetCommand(a.BMCMAC, "serial", b.Serial), SetCommand(b.BMCMAC, "serial", a.Serial)},
	}
	takeRow := func(to, from *inventory.Expected) string {
		flags := []string{"serial", from.Serial}
		if to.Rack != from.Rack {
			flags = append(flags, "rack", from.Rack)
		}
		if to.Slot != from.Slot {
			flags = append(flags, "slot", from.Slot)
		}
		return SetCommand(to.BMCMAC, flags...)
	}
	if commands := []string{takeRow(a, b), takeRow(b, a)}; !slices.Equal(commands, h.Commands) {
		h.IfMACs = commands
	}
	return h
}

// SetCommand spells `muster expected set` for flags and their values, which may be a BMC's text.
func SetCommand(entry inventory.MAC, flagsAndValues ...string) string {
	words := []string{"muster expected set", entry.String()}
	for pair := range slices.Chunk(flagsAndValues, 2) {
		words = append(words, "--"+pair[0], reason.Quote(pair[1]))
	}
	return strings.Join(words, " ")
}
