package site

import (
	"context"
	"encoding/json"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// Racks lists racks by id.
func (s Site) Racks(ctx context.Context, cursor string, limit int) (Page[Rack], error) {
	rows, err := s.Store.RackPage(ctx, int32(limit), text.Clean(cursor, len(cursor)))
	if err != nil || len(rows) == 0 {
		return Page[Rack]{Items: []Rack{}}, err
	}
	troubled, err := s.setbacks(ctx)
	if err != nil {
		return Page[Rack]{}, err
	}
	setBack := map[string]int64{}
	for _, b := range troubled {
		if b.readyEntry {
			setBack[b.rack]++
		}
	}
	racks := make([]Rack, len(rows))
	for i, row := range rows {
		r := Rack{
			ExpectedRack: inventory.ExpectedRack{ID: row.ID}, Expected: row.Expected + row.WithoutMAC, Created: row.Created,
			Ready: max(row.Ready-setBack[row.ID], 0), // A machine may have become ready between the two reads.
		}
		r.Complete = r.Expected > 0 && r.Ready == r.Expected
		if row.Entry != nil {
			if err := json.Unmarshal(row.Entry, &r.ExpectedRack); err != nil {
				return Page[Rack]{}, err
			}
		}
		racks[i] = r
	}
	return page(racks, limit, func(r Rack) string { return r.ID }), nil
}
