package query

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

func TestOnlyAListedMachineWithoutTroubleIsReady(t *testing.T) {
	hostMAC, dpuMAC, readyAt := inventory.MAC{2, 0, 0, 0, 0, 1}, inventory.MAC{2, 0, 0, 0, 0, 2}, new(time.Now())
	host := db.SurveyAssetsRow{Kind: inventory.KindHost, BMCMAC: hostMAC, ReadyAt: readyAt, Listed: true}
	dpu := db.SurveyAssetsRow{
		Kind: inventory.KindDPU, BMCMAC: dpuMAC, ReadyAt: readyAt, Listed: true, HostID: uuid.NullUUID{Valid: true},
	}
	created, removed, dpuOfRemoved, detached := host, host, dpu, dpu
	created.ReadyAt = nil
	removed.Listed = false
	dpuOfRemoved.Listed = false
	detached.Listed, detached.HostID = false, uuid.NullUUID{}
	type troubles = []db.SurveySetbacksRow
	trouble := func(mac inventory.MAC, state export.AssetState) db.SurveySetbacksRow {
		return db.SurveySetbacksRow{MAC: mac, Unit: hostMAC, State: string(state)}
	}

	for name, c := range map[string]struct {
		machine  db.SurveyAssetsRow
		troubles troubles
		want     export.AssetState
	}{
		"a ready host":              {host, nil, export.Ready},
		"a ready DPU":               {dpu, nil, export.Ready},
		"a host in init":            {created, nil, export.Created},
		"a host with no entry":      {removed, troubles{trouble(hostMAC, export.Unreachable)}, export.Removed},
		"the DPU of such a host":    {dpuOfRemoved, nil, export.Removed},
		"a DPU with no host":        {detached, nil, export.Detached},
		"a host with a new DPU":     {host, troubles{trouble(dpuMAC, export.Created)}, export.Created},
		"a host with a blocked DPU": {host, troubles{trouble(dpuMAC, export.Blocked)}, export.Blocked},
		"a DPU that cannot be read": {dpu, troubles{trouble(dpuMAC, export.Unreachable)}, export.Unreachable},
		"a host with several setbacks": {
			host, troubles{trouble(hostMAC, export.Blocked), trouble(dpuMAC, export.Unreachable)}, export.Blocked,
		},
	} {
		got, why := exportState(&c.machine, worstSetbacks(c.troubles))
		if got != c.want || (why == "") != (got == export.Ready) {
			t.Errorf("%s is %s (%q), want %s", name, got, why, c.want)
		}
	}
}
