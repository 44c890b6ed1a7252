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
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

var differenceByReason = map[reason.Reason]client.Difference{
	reason.SerialMismatch: client.DiffSerialMismatch, reason.KindMismatch: client.DiffKindMismatch, reason.DPUNotFound: client.DiffDPUNotFound,
	reason.DPUUnclaimed: client.DiffDPUWithoutHost, reason.DPUSerialMissing: client.DiffDPUWithoutHost, reason.DPUDetached: client.DiffDPUWithoutHost,
}

// compareChunk is how many keys one query of a comparison takes.
const compareChunk = 5000

// suspects is the MACs that may differ from the list, as one snapshot has them.
type suspects struct {
	entries, unseen, unlisted []inventory.MAC
	flagged                   map[inventory.MAC][]reason.Reason
	// unchecked have not been read, cannot be read now, or have not been held against their entries.
	unchecked  []inventory.MAC
	withoutMAC []db.SurveyPendingRow
}

// Compare reads the whole site. With a rack, it returns only what is in that one.
func (s Diagnoser) Compare(ctx context.Context, rack string) (*client.Comparison, error) {
	found, err := s.suspects(ctx)
	if err != nil {
		return nil, err
	}
	items := []client.Discrepancy{}
	for _, group := range []struct {
		macs  []inventory.MAC
		judge func(client.Endpoint) []client.Discrepancy
	}{
		{found.unseen, func(e client.Endpoint) []client.Discrepancy {
			return []client.Discrepancy{discrepancy(e, client.DiffNeverSeen, e.Reason)}
		}},
		{found.unlisted, judgeUnlisted},
		{slices.Collect(maps.Keys(found.flagged)), func(e client.Endpoint) (list []client.Discrepancy) {
			for _, why := range found.flagged[e.MAC] {
				list = append(list, discrepancy(e, differenceByReason[why], why))
			}
			return list
		}},
	} {
		for macs := range slices.Chunk(group.macs, compareChunk) {
			endpoints, err := s.EndpointsOf(ctx, macs)
			if err != nil {
				return nil, err
			}
			for _, e := range endpoints {
				items = append(items, group.judge(e)...)
			}
		}
	}
	unchecked, err := s.listUnchecked(ctx, found.unchecked, items)
	if err != nil {
		return nil, err
	}
	items = append(items, unchecked...)
	if err := s.addHints(ctx, found, items); err != nil {
		return nil, err
	}
	if err := s.addPlaces(ctx, items); err != nil {
		return nil, err
	}
	for _, row := range found.withoutMAC {
		items = append(items, rowWithoutMAC(row))
	}
	if rack != "" {
		if err := s.knowsRack(ctx, rack); err != nil {
			return nil, err
		}
		items = slices.DeleteFunc(items, func(d client.Discrepancy) bool { return d.Rack != rack })
	}
	sortByPlace(items)
	c := &client.Comparison{Counts: map[client.Difference]int{}, Items: items}
	for _, difference := range client.Differences() {
		c.Counts[difference] = 0
	}
	for _, d := range items {
		c.Counts[d.Difference]++
	}
	return c, nil
}

func (s Diagnoser) suspects(ctx context.Context) (found suspects, _ error) {
	found.flagged = map[inventory.MAC][]reason.Reason{}
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		if found.entries, err = q.SurveyEntryKeys(ctx); err != nil {
			return err
		}
		if found.unseen, err = q.CompareUnseen(ctx, found.entries); err != nil {
			return err
		}
		if found.unlisted, err = q.SurveyUnlisted(ctx); err != nil {
			return err
		}
		if found.unchecked, err = surveyUnchecked(ctx, q); err != nil {
			return err
		}
		if found.withoutMAC, err = q.SurveyPending(ctx); err != nil {
			return err
		}
		rows, err := q.SurveyWithReasons(ctx, store.Strings(slices.Collect(maps.Keys(differenceByReason))))
		for _, row := range rows {
			found.flagged[row.MAC] = append(found.flagged[row.MAC], row.Reason)
		}
		return err
	})
	return found, err
}

// knowsRack keeps a misspelt rack from passing for one in which all is well.
func (s Diagnoser) knowsRack(ctx context.Context, rack string) error {
	known, err := s.Store.CompareRackKnown(ctx, rack)
	if err == nil && !known {
		return refusal.NotFound.Errorf("no entry is in rack %q; `muster racks list` shows the racks", rack)
	}
	return err
}

func discrepancy(e client.Endpoint, difference client.Difference, why reason.Reason) client.Discrepancy {
	d := client.Discrepancy{
		Difference: difference, Rack: e.Rack, Name: e.Name, Kind: e.Kind, MAC: e.MAC, IP: e.IP, CircuitID: e.CircuitID,
		VendorClass: e.VendorClass, ExpectedSerial: e.ExpectedSerial, Serial: e.Serial, Reason: why,
	}
	if e.Reason == why {
		d.Detail = e.Detail
	} else if i := slices.IndexFunc(e.Alerts, func(a client.Alert) bool { return a.Reason == why }); i >= 0 {
		d.Detail = e.Alerts[i].Detail
	}
	return d
}

// judgeUnlisted sorts out a lease that has no entry. A DPU needs none, so it takes a probe to tell.
func judgeUnlisted(e client.Endpoint) []client.Discrepancy {
	switch {
	case e.Expected || e.Kind == inventory.KindDPU:
		return nil // since the snapshot
	case e.Kind != "":
		return []client.Discrepancy{discrepancy(e, client.DiffNotExpected, reason.NotExpected)}
	case e.Reason == "" || e.Reason == reason.DPUNotReady:
		return []client.Discrepancy{discrepancy(e, client.DiffNotRead, e.Reason)}
	case slices.Contains([]reason.Reason{reason.Unauthorized, reason.PasswordChangeRequired, reason.PasswordDoesNotFit, reason.PasswordNotChanged}, e.Reason):
		e.Kind = inventory.KindDPU // nothing else is sent a login without an entry
		return []client.Discrepancy{discrepancy(e, client.DiffDPUWithoutHost, e.Reason)}
	}
	return []client.Discrepancy{discrepancy(e, client.DiffNotExpected, e.Reason)}
}

func (s Diagnoser) addHints(ctx context.Context, found suspects, items []client.Discrepancy) error {
	strangers, err := s.Store.CompareStrangers(ctx, found.unlisted)
	if err != nil {
		return err
	}
	hints := map[inventory.MAC]*client.Hint{}
	for _, m := range typo.Survey(found.entries, found.unseen, strangers) {
		hint := macHint(m)
		hints[m.Entry], hints[m.Stranger] = hint, hint
	}
	for macs := range slices.Chunk(slices.Collect(maps.Keys(found.flagged)), compareChunk) {
		more, err := serialHints(ctx, s.Store.Queries, macs)
		if err != nil {
			return err
		}
		maps.Copy(hints, more)
	}
	for i, d := range items {
		if slices.Contains([]client.Difference{client.DiffNeverSeen, client.DiffNotExpected, client.DiffSerialMismatch}, d.Difference) {
			items[i].Hint = hints[d.MAC]
		}
	}
	return nil
}

func (s Diagnoser) addPlaces(ctx context.Context, items []client.Discrepancy) error {
	for chunk := range slices.Chunk(items, compareChunk) {
		macs := make([]inventory.MAC, len(chunk))
		for i, d := range chunk {
			if macs[i] = d.MAC; d.Hint != nil && d.Hint.Kind == client.HintMACTypo {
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

// sortByPlace puts slot 9 before slot 10, and strangers in the order of their switch ports.
func sortByPlace(items []client.Discrepancy) {
	var names []string
	for _, d := range items {
		names = append(names, d.Rack, d.Slot, d.CircuitID)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	query.SortByLabel(names, func(name string) string { return name })
	rank := make(map[string]int, len(names))
	for i, name := range names {
		rank[name] = i
	}
	rank[""] = len(names)
	order := client.Differences()
	slices.SortStableFunc(items, func(a, b client.Discrepancy) int {
		return cmp.Or(rank[a.Rack]-rank[b.Rack], rank[a.Slot]-rank[b.Slot], slices.Index(order, a.Difference)-slices.Index(order, b.Difference),
			rank[a.CircuitID]-rank[b.CircuitID], a.MAC.Compare(b.MAC))
	})
}
