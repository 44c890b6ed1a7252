package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func IsUnread(a client.Alert) bool { return slices.Contains(reason.UnreadAlerts, a.Reason) }

// failure is why a machine does not count as ready, even if it has passed init.
// Racks, `muster wait` and exports all use it, so that they agree.
type failure struct {
	// mac is the BMC that has the trouble: the machine's own, or that of one of its DPUs.
	mac   inventory.MAC
	state client.AssetState
	why   reason.Reason
	// rack is that of the entry of the machine, or of a DPU's host.
	rack string
	// readyEntry is set for a machine that has an entry and has passed init.
	readyEntry bool
}

// failures holds the worst failure of each machine that has any, by the MAC of its BMC.
type failures map[inventory.MAC]failure

// failuresIn reads only the racks, since `muster wait --rack` asks often. With none, it reads the whole site.
func (s Reader) failuresIn(ctx context.Context, racks []string) (all failures, _ error) {
	if len(racks) > 0 {
		found, err := s.Store.FailuresInRacks(ctx, column.Strings(reason.UnreadAlerts), racks)
		rows := column.Of(found, func(r db.FailuresInRacksRow) db.SurveyFailuresRow { return db.SurveyFailuresRow(r) })
		return worstFailures(rows), err
	}
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		all, err = surveyFailures(ctx, q)
		return err
	})
	return all, err
}

func surveyFailures(ctx context.Context, q *db.Queries) (failures, error) {
	rows, err := q.SurveyFailures(ctx, column.Strings(reason.UnreadAlerts))
	return worstFailures(rows), err
}

// worstFailures gives a DPU's failure to its host as well.
func worstFailures(rows []db.SurveyFailuresRow) failures {
	all := failures{}
	for _, row := range rows {
		found := failure{mac: row.MAC, state: client.AssetState(row.State), why: reason.Reason(row.Why), rack: row.Rack}
		if row.MAC != row.Unit {
			all.keepWorst(row.MAC, found)
		}
		found.readyEntry = row.UnitWasReady
		all.keepWorst(row.Unit, found)
	}
	return all
}

func (all failures) keepWorst(mac inventory.MAC, found failure) {
	mildestFirst := []client.AssetState{client.AssetCreated, client.AssetUnreachable, client.AssetBlocked}
	if slices.Index(mildestFirst, found.state) > slices.Index(mildestFirst, all[mac].state) {
		all[mac] = found
	}
}

// describe puts into words the failure of the machine with the given BMC.
func (f failure) describe(mac inventory.MAC) string {
	who := "it"
	if f.mac != mac {
		who = "its DPU " + f.mac.String()
	}
	switch f.state {
	case client.AssetBlocked:
		return fmt.Sprintf("%s is blocked (%s)", who, f.why)
	case client.AssetUnreachable:
		return fmt.Sprintf("%s cannot be read (%s)", who, f.why)
	default:
		return who + " is not ready yet"
	}
}
