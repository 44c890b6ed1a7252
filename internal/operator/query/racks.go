package query

import (
	"context"
	"encoding/json"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Racks lists racks by id.
func (s Reader) Racks(ctx context.Context, cursor string, limit int) (client.Page[client.Rack], error) {
	rows, err := s.Store.RackPage(ctx, int32(limit), text.Clean(cursor, len(cursor)))
	if err != nil || len(rows) == 0 {
		return client.Page[client.Rack]{Items: []client.Rack{}}, err
	}
	failed, err := s.failuresIn(ctx, nil)
	if err != nil {
		return client.Page[client.Rack]{}, err
	}
	failing := map[string]int64{}
	for _, b := range failed {
		if b.readyEntry {
			failing[b.rack]++
		}
	}
	racks := make([]client.Rack, len(rows))
	for i, row := range rows {
		r := client.Rack{
			ExpectedRack: inventory.ExpectedRack{ID: row.ID},
			Expected:     row.Expected + row.WithoutMAC,
			Created:      row.Created,
			Ready:        max(row.Ready-failing[row.ID], 0), // The two reads may disagree.
		}
		r.Complete = r.Expected > 0 && r.Ready == r.Expected
		if row.Entry != nil {
			if err := json.Unmarshal(row.Entry, &r.ExpectedRack); err != nil {
				return client.Page[client.Rack]{}, err
			}
		}
		racks[i] = r
	}
	return page(racks, limit, func(r client.Rack) string { return r.ID }), nil
}

// CheckRacks refuses a rack that the site does not have, so that a misspelt rack does not pass for an empty one.
func (s Reader) CheckRacks(ctx context.Context, racks []string) error {
	if len(racks) == 0 {
		return nil
	}
	unknown, err := s.Store.SurveyRacksUnknown(ctx, cleanRacks(racks))
	if err != nil || len(unknown) == 0 {
		return err
	}
	return refusal.NotFound.Errorf("there is no rack %q: `muster racks list` shows them", unknown[0])
}

func cleanRacks(racks []string) []string {
	return column.Of(racks, func(rack string) string { return text.Clean(rack, MaxKey) })
}

// CheckRacksHaveMembers is stricter than CheckRacks: it refuses a rack that holds nothing,
// so that an action on no BMC does not pass for done.
func (s Reader) CheckRacksHaveMembers(ctx context.Context, racks []string) error {
	if len(racks) == 0 {
		return nil
	}
	_, empty, err := s.countEntries(ctx, cleanRacks(racks))
	if err != nil {
		return err
	}
	for _, rack := range empty {
		// A machine can outlive its entry.
		macs, err := s.FilterPage(ctx, client.Filter{Racks: []string{rack}}, "", 1)
		if err != nil {
			return err
		}
		if len(macs) == 0 {
			return refusal.NotFound.Errorf("nothing is in rack %q; `muster racks list` shows the racks", rack)
		}
	}
	return nil
}
