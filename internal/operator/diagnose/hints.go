package diagnose

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/diagnose/typo"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// LikelyTypo returns the hint for one entry or unlisted device, or nil.
// Its cost does not depend on the site's size.
func (s Diagnoser) LikelyTypo(ctx context.Context, mac inventory.MAC) (*client.Hint, error) {
	macs, site := []inventory.MAC{mac}, &storedSite{ctx: ctx, q: s.Store.Queries}
	var match typo.Match
	var found bool
	switch {
	case len(site.Unseen(macs)) > 0:
		match, found = typo.OfEntry(site, mac)
	case len(site.Unlisted(macs)) > 0:
		match, found = typo.OfUnlisted(site, mac)
	case site.err == nil:
		hints, err := serialHints(ctx, s.Store.Queries, macs)
		return hints[mac], err
	}
	if !found || site.err != nil {
		return nil, site.err
	}
	return macHint(match), nil
}

// storedSite is a typo.Site that asks the database. After an error it knows nothing.
type storedSite struct {
	ctx context.Context
	q   *db.Queries
	err error
}

func (s *storedSite) Unseen(macs []inventory.MAC) []inventory.MAC {
	return s.among(s.q.CompareUnseen, macs)
}

func (s *storedSite) Unlisted(macs []inventory.MAC) []inventory.MAC {
	return s.among(s.q.CompareUnlisted, macs)
}

func (s *storedSite) Beside(mac inventory.MAC) (found []inventory.MAC) {
	if s.err == nil {
		found, s.err = s.q.SurveyBeside(s.ctx, mac, typo.Neighbours)
	}
	return found
}

type macQuery func(context.Context, []inventory.MAC) ([]inventory.MAC, error)

func (s *storedSite) among(read macQuery, macs []inventory.MAC) (found []inventory.MAC) {
	if s.err == nil && len(macs) > 0 {
		found, s.err = read(s.ctx, macs)
	}
	return found
}

// serialRecord is an entry's serial, and the serials that its BMC reports instead. The identifying serial is first.
type serialRecord db.CompareSerialsRow

func serialRecords(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]serialRecord, error) {
	rows, err := q.CompareSerials(ctx, macs)
	records := make(map[inventory.MAC]serialRecord, len(rows))
	for _, row := range rows {
		row.Reported = slices.DeleteFunc(row.Reported, func(serial string) bool {
			return inventory.NormalizeSerial(serial) == ""
		})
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
	rows, err := q.CompareListers(ctx, column.Strings(slices.Collect(maps.Keys(listers))))
	if err != nil {
		return nil, err
	}
	var named []inventory.MAC
	for _, row := range rows {
		listers[row.Serial] = append(listers[row.Serial], row.MAC)
		named = append(named, row.MAC)
	}
	others, err := serialRecords(ctx, q, named)
	if err != nil {
		return nil, err
	}
	entries, err := store.Entries(ctx, q, slices.Concat(macs, named))
	hints := map[inventory.MAC]*client.Hint{}
	for mac, r := range records {
		// Serials run in sequence too, so a serial that another entry has is never taken for a typo.
		switch other, serial := r.lister(listers); {
		case other.IsZero() || entries[mac] == nil || entries[other] == nil:
			hints[mac] = serialTypoHint(r)
		case others[other].reports(r.Written):
			hints[mac] = swapHint(entries[mac], entries[other])
		default:
			hints[mac] = wrongRowHint(mac, other, serial)
		}
	}
	return hints, err
}
