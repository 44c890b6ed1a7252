package query

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Outstanding lists the entries that have not passed a phase, in the given racks or else in the whole site.
func (s Reader) Outstanding(
	ctx context.Context, phase inventory.Phase, limit int, racks ...string,
) (*client.Outstanding, error) {
	racks = cleanRacks(racks)
	// Counted first, so that an import in between cannot make an empty list pass for a finished one.
	expected, empty, err := s.countEntries(ctx, racks)
	if err != nil {
		return nil, err
	}
	rows, err := s.Store.SurveyOutstanding(ctx, column.Strings(inventory.Phases()), string(phase), racks)
	if err != nil {
		return nil, err
	}
	if phase == inventory.PhaseInit {
		failed, err := s.failuresIn(ctx, racks)
		if err != nil {
			return nil, err
		}
		rows = addFailures(rows, failed)
	}
	out := &client.Outstanding{
		Expected: max(expected, int64(len(rows))), Total: int64(len(rows)),
		EmptyRacks: empty, Reasons: map[reason.Reason]int64{},
	}
	var macs []inventory.MAC
	for _, row := range rows {
		if row.Why != "" {
			out.Reasons[reason.Reason(row.Why)]++
		}
		if len(macs) < limit {
			macs = append(macs, row.MAC)
		}
	}
	out.Items, err = s.EndpointsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	withoutMAC, err := s.pendingIn(ctx, racks)
	for _, row := range withoutMAC {
		addRowWithoutMAC(out, row, limit)
	}
	if err != nil || out.Total == 0 {
		return out, err
	}
	counts, err := s.Counts(ctx)
	if err != nil {
		return nil, err
	}
	out.Notes = settingNotes(s.Config, counts)
	out.Standstill, err = s.standstill(ctx, rows) // only the operator can give the other rows their MACs
	return out, err
}

// pendingIn returns the racks' rows that have no MAC yet. With no racks, it returns all.
func (s Reader) pendingIn(ctx context.Context, racks []string) ([]db.SurveyPendingRow, error) {
	if len(racks) == 0 {
		return s.Store.SurveyPending(ctx)
	}
	rows, err := s.Store.SurveyPendingInRacks(ctx, racks)
	convert := func(row db.SurveyPendingInRacksRow) db.SurveyPendingRow { return db.SurveyPendingRow(row) }
	return column.Of(rows, convert), err
}

// addRowWithoutMAC counts hardware that is expected, and that cannot pass any phase until its MAC is known.
func addRowWithoutMAC(out *client.Outstanding, row db.SurveyPendingRow, limit int) {
	out.Expected++
	out.Total++
	out.WithoutMAC++
	out.EmptyRacks = slices.DeleteFunc(out.EmptyRacks, func(rack string) bool { return rack == row.Rack })
	if len(out.Items) < limit {
		out.Items = append(out.Items, client.Endpoint{
			Kind: row.Kind, Expected: true, ExpectedSerial: string(row.Serial),
			Name: row.Name, Rack: row.Rack, Slot: row.Slot,
			Progress: client.Progress{
				State: client.StateExpected, Phase: inventory.PhaseDHCP, Detail: "its row has no MAC yet",
			},
		})
	}
}

// addFailures adds the entries that have passed init and do not count as ready, each by the BMC that has the trouble.
func addFailures(rows []db.SurveyOutstandingRow, failed failures) []db.SurveyOutstandingRow {
	for _, b := range failed {
		if b.readyEntry {
			rows = append(rows, db.SurveyOutstandingRow{MAC: b.mac, Why: string(b.why)})
		}
	}
	slices.SortStableFunc(rows, func(a, b db.SurveyOutstandingRow) int { return a.MAC.Compare(b.MAC) })
	return slices.CompactFunc(rows, func(a, b db.SurveyOutstandingRow) bool { return a.MAC == b.MAC })
}

// countEntries counts the entries of the racks, or else of the site, and returns the racks that have none.
func (s Reader) countEntries(ctx context.Context, racks []string) (n int64, empty []string, _ error) {
	if len(racks) > 0 {
		rows, err := s.Store.SurveyRackEntries(ctx, racks)
		empty = slices.Clone(racks)
		for _, row := range rows {
			n += row.Entries
			empty = slices.DeleteFunc(empty, func(rack string) bool { return rack == row.Rack })
		}
		return n, empty, err
	}
	counts, err := s.Counts(ctx)
	for _, entries := range counts.Expected {
		n += entries
	}
	return n, nil, err
}
