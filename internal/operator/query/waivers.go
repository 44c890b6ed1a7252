package query

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Waivers lists the waivers that are in force, oldest first, and those that have ended too if asked.
func (s Reader) Waivers(
	ctx context.Context, endedToo bool, cursor string, limit int,
) (none client.Page[client.WaiverRecord], _ error) {
	after, err := strconv.ParseInt(cmp.Or(cursor, "0"), 10, 64)
	if err != nil {
		return none, errCursor
	}
	rows, err := s.Store.SurveyWaiverPage(ctx, after, endedToo, int32(limit))
	if err != nil {
		return none, err
	}
	items, err := s.waiverRecords(ctx, rows)
	return page(items, limit, func(w client.WaiverRecord) string { return strconv.FormatInt(w.ID, 10) }), err
}

// Waiver returns nil if there is no waiver with the id.
func (s Reader) Waiver(ctx context.Context, id int64) (*client.WaiverRecord, error) {
	rows, err := s.Store.WaiverByID(ctx, id)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	records, err := s.waiverRecords(ctx, rows)
	if err != nil {
		return nil, err
	}
	return &records[0], nil
}

func (s Reader) waiverRecords(ctx context.Context, rows []db.Waiver) ([]client.WaiverRecord, error) {
	machines, err := s.Store.MachinesByID(ctx, column.Of(rows, func(w db.Waiver) uuid.UUID { return w.MachineID }))
	if err != nil {
		return nil, err
	}
	byID := store.Index(machines, func(m *db.Machine) uuid.UUID { return m.ID })
	records := make([]client.WaiverRecord, len(rows))
	for i, row := range rows {
		m := cmp.Or(byID[row.MachineID], &db.Machine{})
		records[i] = client.WaiverRecord{
			ID: row.ID, Waiver: inventory.Waiver{Who: row.Who, Reason: row.Why, At: row.At.UTC()}, EndedAt: row.EndedAt,
			MachineID: row.MachineID, BMCMAC: m.BMCMAC, Serial: m.Serial, Name: m.Name, Rack: m.Rack,
		}
		if err := json.Unmarshal(row.Finding, &records[i].Finding); err != nil {
			return nil, fmt.Errorf("stored finding of waiver %d: %w", row.ID, err)
		}
	}
	return records, nil
}

// WaiveCommand returns the command, without its reason, that waives one of a machine's findings and no other.
func WaiveCommand(mac inventory.MAC, f inventory.Finding, all []inventory.Finding) string {
	var inCheck, atLocation int
	for _, other := range all {
		if other.Check == f.Check && other.Waivable() && other.Key() != f.Key() {
			inCheck++
			if strings.EqualFold(other.Location, f.Location) {
				atLocation++
			}
		}
	}
	line := fmt.Sprintf("muster waive %s %s", mac, f.Check)
	switch {
	case f.Location != "" && atLocation == 0:
		return line + " --location " + reason.Quote(f.Location)
	case inCheck > 0:
		return line + " --finding " + f.Key()
	}
	return line
}
