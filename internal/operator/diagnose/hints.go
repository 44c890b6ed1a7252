package diagnose

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/diagnose/typo"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// LikelyTypo returns the hint for one entry or stranger, or nil. Its cost does not depend on the site's size.
func (s Diagnoser) LikelyTypo(ctx context.Context, mac inventory.MAC) (*client.Hint, error) {
	macs, around := []inventory.MAC{mac}, &surroundings{ctx: ctx, q: s.Store.Queries}
	var (
		match typo.Match
		found bool
	)
	switch {
	case len(around.Unseen(macs)) > 0:
		match, found = typo.OfEntry(around, mac)
	case len(around.Strangers(macs)) > 0:
		match, found = typo.OfStranger(around, mac)
	case around.err == nil:
		hints, err := serialHints(ctx, s.Store.Queries, macs)
		return hints[mac], err
	}
	if !found || around.err != nil {
		return nil, around.err
	}
	return macHint(match), nil
}

// surroundings is a typo.Site that asks the database. After an error it knows nothing.
type surroundings struct {
	ctx context.Context
	q   *db.Queries
	err error
}

func (s *surroundings) Unseen(macs []inventory.MAC) []inventory.MAC {
	return s.among(s.q.CompareUnseen, macs)
}

func (s *surroundings) Strangers(macs []inventory.MAC) []inventory.MAC {
	return s.among(s.q.CompareStrangers, macs)
}

func (s *surroundings) Beside(mac inventory.MAC) (found []inventory.MAC) {
	if s.err == nil {
		found, s.err = s.q.SurveyBeside(s.ctx, mac, typo.Neighbours)
	}
	return found
}

func (s *surroundings) among(read func(context.Context, []inventory.MAC) ([]inventory.MAC, error), macs []inventory.MAC) (found []inventory.MAC) {
	if s.err == nil && len(macs) > 0 {
		found, s.err = read(s.ctx, macs)
	}
	return found
}

func macHint(m typo.Match) *client.Hint {
	return &client.Hint{
		Kind: client.HintMACTypo, Entry: m.Entry, Other: m.Stranger,
		Message:  fmt.Sprintf("The entry %s was never seen, and the BMC %s has no entry. They %s: likely a typo.", m.Entry, m.Stranger, m.Likeness()),
		Commands: []string{SetCommand(m.Entry, "mac", m.Stranger.String())},
	}
}

// serialRecord is an entry's serial, and those that its BMC reports instead, the one that identifies it first.
type serialRecord db.CompareSerialsRow

func serialRecords(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]serialRecord, error) {
	rows, err := q.CompareSerials(ctx, macs)
	records := make(map[inventory.MAC]serialRecord, len(rows))
	for _, row := range rows {
		row.Reported = slices.DeleteFunc(row.Reported, func(serial string) bool { return inventory.NormalizeSerial(serial) == "" })
		records[row.MAC] = serialRecord(row)
	}
	return records, err
}

func (r serialRecord) reports(serial string) bool {
	return slices.ContainsFunc(r.Reported, func(reported string) bool { return strings.EqualFold(reported, serial) })
}

// lister returns the one other entry that has a serial which this BMC reports.
func (r serialRecord) lister(listers map[inventory.Serial][]inventory.MAC) (_ inventory.MAC, serial string) {
	for _, serial := range r.Reported {
		if macs := listers[inventory.NormalizeSerial(serial)]; len(macs) == 1 && macs[0] != r.MAC {
			return macs[0], serial
		}
	}
	return inventory.MAC{}, ""
}

// serialHints returns the hints of those among macs whose serial does not match.
func serialHints(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*client.Hint, error) {
	records, err := serialRecords(ctx, q, macs)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	listers := map[inventory.Serial][]inventory.MAC{}
	for _, r := range records {
		for _, serial := range r.Reported {
			listers[inventory.NormalizeSerial(serial)] = nil
		}
	}
	rows, err := q.CompareListers(ctx, store.Strings(slices.Collect(maps.Keys(listers))))
	if err != nil {
		return nil, err
	}
	var named []inventory.MAC
	for _, row := range rows {
		listers[row.Serial], named = append(listers[row.Serial], row.MAC), append(named, row.MAC)
	}
	others, err := serialRecords(ctx, q, named)
	if err != nil {
		return nil, err
	}
	entries, err := store.Entries(ctx, q, slices.Concat(macs, named))
	hints := map[inventory.MAC]*client.Hint{}
	for mac, r := range records {
		// Serials run in sequence too, so one that is another's is no slip of the hand, however alike.
		switch other, serial := r.lister(listers); {
		case other.IsZero() || entries[mac] == nil || entries[other] == nil:
			hints[mac] = serialTypoHint(r)
		case others[other].reports(r.Written):
			hints[mac] = swapHint(entries[mac], entries[other])
		default:
			hints[mac] = &client.Hint{
				Kind: client.HintWrongRow, Entry: mac, Other: other, Commands: []string{SetCommand(mac, "serial", serial)},
				Message: fmt.Sprintf("The BMC %s reports %s, which is the serial in the entry of %s: a column may have slipped by a row. Check its rack and slot too.", mac, serial, other),
			}
		}
	}
	return hints, err
}

func serialTypoHint(r serialRecord) *client.Hint {
	for _, serial := range r.Reported {
		if how := typo.Serial(r.Written, serial); how != "" {
			return &client.Hint{
				Kind: client.HintSerialTypo, Entry: r.MAC, Commands: []string{SetCommand(r.MAC, "serial", serial)},
				Message: fmt.Sprintf("The entry %s has the serial %s, and its BMC reports %s. They %s: likely a typo.", r.MAC, r.Written, serial, how),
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
		Message:  fmt.Sprintf("The BMCs %s and %s each report the serial in the other's entry: their serials, or their MACs, are swapped.", a.BMCMAC, b.BMCMAC),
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
