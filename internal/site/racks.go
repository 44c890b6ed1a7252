package site

import (
	"context"
	"encoding/json"

	"github.com/muster/muster/internal/text"
	"github.com/muster/muster/pkg/inventory"
)

// Rack counts the entries that name a rack.
type Rack struct {
	inventory.ExpectedRack

	Expected int64 `json:"expected"`
	Created  int64 `json:"created"`
	Ready    int64 `json:"ready"`
	Complete bool  `json:"complete" doc:"It has expected members, and all are ready."`
}

// Racks lists racks by id.
func (s Site) Racks(ctx context.Context, cursor string, limit int) (Page[Rack], error) {
	rows, err := s.Store.RackPage(ctx, int32(limit), text.Clean(cursor, len(cursor)))
	if err != nil {
		return Page[Rack]{}, err
	}
	racks := make([]Rack, len(rows))
	for i, row := range rows {
		racks[i] = Rack{inventory.ExpectedRack{ID: row.ID}, row.Expected, row.Created, row.Ready, row.Expected > 0 && row.Ready == row.Expected}
		if row.Entry != nil {
			if err := json.Unmarshal(row.Entry, &racks[i].ExpectedRack); err != nil {
				return Page[Rack]{}, err
			}
		}
	}
	return page(racks, limit, func(r Rack) string { return r.ID }), nil
}
