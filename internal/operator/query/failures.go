package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// UnreadAlerts are the alerts of a BMC that has a stored report, and that Muster cannot read at present.
var UnreadAlerts = []reason.Reason{
	reason.BMCUnreachable, reason.Unauthorized, reason.PasswordChangeRequired, reason.PasswordDoesNotFit,
	reason.PasswordNotChanged, reason.CertificateRejected, reason.CertificateChanged, reason.WrongDevice,
}

func IsUnread(a client.Alert) bool { return slices.Contains(UnreadAlerts, a.Reason) }

// setback is why a machine does not count as ready, even if it has passed init.
// Racks, `muster wait` and exports all go by it, so that they agree.
type setback struct {
	// mac is the BMC that has the trouble: the machine's own, or that of one of its DPUs.
	mac   inventory.MAC
	state export.AssetState
	why   reason.Reason
	// rack is that of the entry of the machine, or of a DPU's host.
	rack string
	// readyEntry is set for a machine that has an entry and has passed init.
	readyEntry bool
}

// setbacks holds the worst setback of each machine that has any, by the MAC of its BMC.
type setbacks map[inventory.MAC]setback

// setbacksIn reads only the racks, since `muster wait --rack` asks often. With none, it reads the whole site.
func (s Reader) setbacksIn(ctx context.Context, racks []string) (setbacks, error) {
	if len(racks) == 0 {
		return s.setbacks(ctx)
	}
	inRacks, err := s.Store.SetbacksInRacks(ctx, store.Strings(UnreadAlerts), racks)
	rows := make([]db.SurveySetbacksRow, len(inRacks))
	for i, row := range inRacks {
		rows[i] = db.SurveySetbacksRow(row)
	}
	return worstSetbacks(rows), err
}

func (s Reader) setbacks(ctx context.Context) (all setbacks, _ error) {
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		all, err = surveySetbacks(ctx, q)
		return err
	})
	return all, err
}

func surveySetbacks(ctx context.Context, q *db.Queries) (setbacks, error) {
	rows, err := q.SurveySetbacks(ctx, store.Strings(UnreadAlerts))
	return worstSetbacks(rows), err
}

// worstSetbacks gives a DPU's setback to its host as well.
func worstSetbacks(rows []db.SurveySetbacksRow) setbacks {
	all := setbacks{}
	for _, row := range rows {
		found := setback{mac: row.MAC, state: export.AssetState(row.State), why: reason.Reason(row.Why), rack: row.Rack}
		if row.MAC != row.Unit {
			all.keepWorst(row.MAC, found)
		}
		found.readyEntry = row.UnitWasReady
		all.keepWorst(row.Unit, found)
	}
	return all
}

func (all setbacks) keepWorst(mac inventory.MAC, found setback) {
	mildestFirst := []export.AssetState{export.Created, export.Unreachable, export.Blocked}
	if slices.Index(mildestFirst, found.state) > slices.Index(mildestFirst, all[mac].state) {
		all[mac] = found
	}
}

// describe words the setback of the machine with the given BMC.
func (b setback) describe(mac inventory.MAC) string {
	subject := "it"
	if b.mac != mac {
		subject = "its DPU " + b.mac.String()
	}
	switch b.state {
	case export.Blocked:
		return fmt.Sprintf("%s is blocked (%s)", subject, b.why)
	case export.Unreachable:
		return fmt.Sprintf("%s cannot be read (%s)", subject, b.why)
	default:
		return subject + " is not ready yet"
	}
}
