package site

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// surveyUnchecked returns the BMCs of which Muster cannot say that they are as expected.
func surveyUnchecked(ctx context.Context, q *db.Queries) ([]inventory.MAC, error) {
	macs, err := q.SurveyUnidentified(ctx)
	if err != nil {
		return nil, err
	}
	unread, err := q.SurveyWithReasons(ctx, store.Strings(unreadAlerts))
	for _, row := range unread {
		macs = append(macs, row.MAC)
	}
	slices.SortFunc(macs, inventory.MAC.Compare)
	return slices.Compact(macs), err
}

// listUnchecked returns an item for each of the BMCs, unless one of the items so far explains it.
func (s Site) listUnchecked(ctx context.Context, macs []inventory.MAC, sofar []Discrepancy) ([]Discrepancy, error) {
	explained := map[inventory.MAC]bool{}
	for _, d := range sofar {
		// A wrong serial holds nothing back, so it is never why a BMC is unchecked.
		if d.Difference != DiffSerialMismatch {
			explained[d.MAC] = true
		}
	}
	macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return explained[mac] })
	var items []Discrepancy
	for chunk := range slices.Chunk(macs, compareChunk) {
		endpoints, err := s.endpoints(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, e := range endpoints {
			items = append(items, judgeUnchecked(e)...)
		}
	}
	return items, nil
}

func judgeUnchecked(e Endpoint) []Discrepancy {
	alert := slices.IndexFunc(e.Alerts, isUnread)
	switch {
	case e.State == StateNotBMC:
		return nil
	case e.ExploredAt == nil:
		return []Discrepancy{discrepancy(e, DiffNotRead, e.Reason)}
	case alert >= 0:
		return []Discrepancy{discrepancy(e, DiffNotRead, e.Alerts[alert].Reason)}
	case e.Phase == inventory.PhaseCreation || e.Phase == inventory.PhaseInit || e.State == StateReady:
		return nil // It has been identified since the snapshot.
	}
	return []Discrepancy{discrepancy(e, DiffNotIdentified, e.Reason)}
}

func rowWithoutMAC(row db.SurveyPendingRow) Discrepancy {
	return Discrepancy{
		Difference: DiffNoMAC, Rack: row.Rack, Slot: row.Slot, Name: row.Name, Kind: row.Kind,
		ExpectedSerial: string(row.Serial),
		Detail:         "import the sheet again with its MAC, or run `muster expected set SERIAL --mac MAC`",
	}
}
