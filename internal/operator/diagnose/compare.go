package diagnose

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/diagnose/typo"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// compareChunk is how many keys one query of a comparison takes.
const compareChunk = 5000

// suspects is the MACs that may differ from the list, as one snapshot has them.
type suspects struct {
	entries, unseen, unlisted []inventory.MAC
	flagged                   map[inventory.MAC][]reason.Reason
	// unchecked have not been read, cannot be read now, or have not been checked against their entries.
	unchecked  []inventory.MAC
	withoutMAC []db.SurveyPendingRow
}

// Compare checks what was found against the expected inventory. It reads the whole site.
// With a rack, it returns only what is in that rack.
func (s Diagnoser) Compare(ctx context.Context, rack string) (*client.Comparison, error) {
	found, err := s.suspects(ctx)
	if err != nil {
		return nil, err
	}
	items, err := s.judgeAll(ctx, found)
	if err != nil {
		return nil, err
	}
	if err := s.addHints(ctx, found, items); err != nil {
		return nil, err
	}
	if err := s.addPlaces(ctx, items); err != nil {
		return nil, err
	}
	items = append(items, column.Of(found.withoutMAC, rowWithoutMAC)...)
	if rack == "" {
		return newComparison(items), nil
	}
	// A misspelt rack must not pass for a rack in which all is well.
	known, err := s.Store.CompareRackKnown(ctx, rack)
	if !known {
		return nil, cmp.Or(err,
			refusal.NotFound.Errorf("no entry is in rack %q; `muster racks list` shows the racks", rack))
	}
	return newComparison(slices.DeleteFunc(items, func(d client.Discrepancy) bool { return d.Rack != rack })), err
}

// judgeAll reads each suspect, and applies the rule of compare_rules.go for its group.
func (s Diagnoser) judgeAll(ctx context.Context, found suspects) ([]client.Discrepancy, error) {
	items := []client.Discrepancy{}
	explained := map[inventory.MAC]bool{}
	for _, group := range []struct {
		macs  []inventory.MAC
		judge func(client.Endpoint) []client.Discrepancy
		// skip holds the BMCs to leave out of the group.
		skip map[inventory.MAC]bool
	}{
		{found.unseen, judgeUnseen, nil},
		{found.unlisted, judgeUnlisted, nil},
		{slices.Collect(maps.Keys(found.flagged)), found.judgeFlagged, nil},
		{found.unchecked, judgeUnchecked, explained},
	} {
		left := slices.DeleteFunc(slices.Clone(group.macs), func(mac inventory.MAC) bool { return group.skip[mac] })
		for macs := range slices.Chunk(left, compareChunk) {
			endpoints, err := s.EndpointsOf(ctx, macs)
			if err != nil {
				return nil, err
			}
			for _, e := range endpoints {
				for _, d := range group.judge(e) {
					items = append(items, d)
					// A wrong serial holds nothing back, so it is never why a BMC is unchecked.
					explained[d.MAC] = explained[d.MAC] || d.Difference != client.DiffSerialMismatch
				}
			}
		}
	}
	return items, nil
}

func (s Diagnoser) suspects(ctx context.Context) (found suspects, _ error) {
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) error {
		var errs [6]error
		found.entries, errs[0] = q.SurveyEntryKeys(ctx)
		found.unseen, errs[1] = q.CompareUnseen(ctx, found.entries)
		found.unlisted, errs[2] = q.SurveyUnlisted(ctx)
		found.unchecked, errs[3] = surveyUnchecked(ctx, q)
		found.withoutMAC, errs[4] = q.SurveyPending(ctx)
		found.flagged, errs[5] = surveyFlagged(ctx, q)
		return cmp.Or(errs[:]...) // The first failure ends the transaction, and so causes the others.
	})
	return found, err
}

func surveyFlagged(ctx context.Context, q *db.Queries) (map[inventory.MAC][]reason.Reason, error) {
	rows, err := q.SurveyWithReasons(ctx, column.Strings(slices.Collect(maps.Keys(differenceByReason))))
	flagged := map[inventory.MAC][]reason.Reason{}
	for _, row := range rows {
		flagged[row.MAC] = append(flagged[row.MAC], row.Reason)
	}
	return flagged, err
}

func (s Diagnoser) addHints(ctx context.Context, found suspects, items []client.Discrepancy) error {
	devices, err := s.Store.CompareUnlisted(ctx, found.unlisted)
	if err != nil {
		return err
	}
	hints := map[inventory.MAC]*client.Hint{}
	for _, m := range typo.Survey(found.entries, found.unseen, devices) {
		hint := macHint(m)
		hints[m.Entry], hints[m.Device] = hint, hint
	}
	for macs := range slices.Chunk(slices.Collect(maps.Keys(found.flagged)), compareChunk) {
		more, err := serialHints(ctx, s.Store.Queries, macs)
		if err != nil {
			return err
		}
		maps.Copy(hints, more)
	}
	for i, d := range items {
		switch d.Difference {
		case client.DiffNeverSeen, client.DiffNotExpected, client.DiffSerialMismatch:
			items[i].Hint = hints[d.MAC]
		default:
		}
	}
	return nil
}

// addPlaces gives each item its entry's rack and slot. A likely typo takes those of the entry in its hint.
func (s Diagnoser) addPlaces(ctx context.Context, items []client.Discrepancy) error {
	for chunk := range slices.Chunk(items, compareChunk) {
		macs := make([]inventory.MAC, len(chunk))
		for i, d := range chunk {
			macs[i] = d.MAC
			if d.Hint != nil && d.Hint.Kind == client.HintMACTypo {
				macs[i] = d.Hint.Entry
			}
		}
		entries, err := store.Entries(ctx, s.Store.Queries, macs)
		if err != nil {
			return err
		}
		for i, mac := range macs {
			if entry := entries[mac]; entry != nil {
				chunk[i].Rack, chunk[i].Slot = entry.Rack, entry.Slot
			}
		}
	}
	return nil
}

// surveyUnchecked returns the BMCs of which Muster cannot say that they are as expected.
func surveyUnchecked(ctx context.Context, q *db.Queries) ([]inventory.MAC, error) {
	macs, err := q.SurveyUnidentified(ctx)
	if err != nil {
		return nil, err
	}
	unread, err := q.SurveyWithReasons(ctx, column.Strings(reason.UnreadAlerts))
	for _, row := range unread {
		macs = append(macs, row.MAC)
	}
	return query.DistinctMACs(macs), err
}
