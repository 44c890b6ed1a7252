package query

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// worstVerdict is empty if there is none.
func worstVerdict(verdicts ...inventory.Verdict) inventory.Verdict {
	for _, v := range []inventory.Verdict{
		inventory.VerdictRejected, inventory.VerdictUnverified, inventory.VerdictPending, inventory.VerdictAccepted,
	} {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return ""
}

// surveyUnitVerdicts gives each unit's verdict and its DPUs'. They are those of [Reader.Acceptance],
// which also reads every entry and machine in order to describe it.
func surveyUnitVerdicts(ctx context.Context, q *db.Queries) (map[inventory.MAC][]inventory.Verdict, error) {
	macs, err := q.SurveyAcceptanceKeys(ctx, []string{})
	if err != nil {
		return nil, err
	}
	all := make(map[inventory.MAC]*client.Assessment, len(macs))
	for _, mac := range macs {
		all[mac] = &client.Assessment{BMCMAC: mac}
	}
	if err := judgeAssessed(ctx, q, all); err != nil {
		return nil, err
	}
	dpus, err := q.SurveyDPUHosts(ctx)
	verdicts := map[inventory.MAC][]inventory.Verdict{}
	for _, dpu := range dpus {
		if a := all[dpu.MAC]; a != nil {
			verdicts[dpu.HostMAC] = append(verdicts[dpu.HostMAC], a.Verdict)
			delete(all, dpu.MAC)
		}
	}
	for mac, a := range all {
		verdicts[mac] = append(verdicts[mac], a.Verdict)
	}
	return verdicts, err
}

func addVerdicts(unit *client.GridUnit, assessed map[inventory.MAC]*client.Assessment) {
	for _, e := range append([]client.Endpoint{unit.Endpoint}, unit.DPUs...) {
		a := assessed[e.MAC]
		if a == nil {
			continue // It has been deleted since the unit was read.
		}
		unit.Verdict = worstVerdict(unit.Verdict, a.Verdict)
		for _, f := range a.Open() {
			unit.Findings = append(unit.Findings, client.GridFinding{BMCMAC: e.MAC, Finding: f})
		}
	}
}
