package diagnose

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// surveyUnchecked returns the BMCs of which Muster cannot say that they are as expected.
func surveyUnchecked(ctx context.Context, q *db.Queries) ([]inventory.MAC, error) {
	macs, err := q.SurveyUnidentified(ctx)
	if err != nil {
		return nil, err
	}
	unread, err := q.SurveyWithReasons(ctx, store.Strings(query.UnreadAlerts))
	for _, row := range unread {
		macs = append(macs, row.MAC)
	}
	slices.SortFunc(macs, inventory.MAC.Compare)
	return slices.Compact(macs), err
}

// listUnchecked returns an item for each of the BMCs, unless one of the items so far explains it.
func (s Diagnoser) listUnchecked(ctx context.Context, macs []inventory.MAC, sofar []client.Discrepancy) ([]client.Discrepancy, error) {
	explained := map[inventory.MAC]bool{}
	for _, d := range sofar {
		// A wrong serial holds nothing back, so it is never why a BMC is unchecked.
		if d.Difference != client.DiffSerialMismatch {
			explained[d.MAC] = true
		}
	}
	macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return explained[mac] })
	var items []client.Discrepancy
	for chunk := range slices.Chunk(macs, compareChunk) {
		endpoints, err := s.EndpointsOf(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, e := range endpoints {
			items = append(items, judgeUnchecked(e)...)
		}
	}
	return items, nil
}

func judgeUnchecked(e client.Endpoint) []client.Discrepancy {
	alert := slices.IndexFunc(e.Alerts, query.IsUnread)
	switch {
	case e.State == client.StateNotBMC:
		return nil
	case e.ExploredAt == nil:
		return []client.Discrepancy{discrepancy(e, client.DiffNotRead, e.Reason)}
	case alert >= 0:
		return []client.Discrepancy{discrepancy(e, client.DiffNotRead, e.Alerts[alert].Reason)}
	case e.Phase == inventory.PhaseCreation || e.Phase == inventory.PhaseInit || e.State == client.StateReady:
		return nil // It has been identified since the snapshot.
	}
	return []client.Discrepancy{discrepancy(e, client.DiffNotIdentified, e.Reason)}
}

func rowWithoutMAC(row db.SurveyPendingRow) client.Discrepancy {
	return client.Discrepancy{
		Difference: client.DiffNoMAC, Rack: row.Rack, Slot: row.Slot, Name: row.Name, Kind: row.Kind,
		ExpectedSerial: string(row.Serial),
		Detail:         "import the sheet again with its MAC, or run `muster expected set SERIAL --mac MAC`",
	}
}
