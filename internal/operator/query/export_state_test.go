package query

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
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
	type troubles = []db.SurveyFailuresRow
	trouble := func(mac inventory.MAC, state client.AssetState) db.SurveyFailuresRow {
		return db.SurveyFailuresRow{MAC: mac, Unit: hostMAC, State: string(state)}
	}

	for name, c := range map[string]struct {
		machine  db.SurveyAssetsRow
		troubles troubles
		want     client.AssetState
	}{
		"a ready host":              {host, nil, client.AssetReady},
		"a ready DPU":               {dpu, nil, client.AssetReady},
		"a host in init":            {created, nil, client.AssetCreated},
		"a host with no entry":      {removed, troubles{trouble(hostMAC, client.AssetUnreachable)}, client.AssetRemoved},
		"the DPU of such a host":    {dpuOfRemoved, nil, client.AssetRemoved},
		"a DPU with no host":        {detached, nil, client.AssetDetached},
		"a host with a new DPU":     {host, troubles{trouble(dpuMAC, client.AssetCreated)}, client.AssetCreated},
		"a host with a blocked DPU": {host, troubles{trouble(dpuMAC, client.AssetBlocked)}, client.AssetBlocked},
		"a DPU that cannot be read": {dpu, troubles{trouble(dpuMAC, client.AssetUnreachable)}, client.AssetUnreachable},
		"a host with several failures": {
			host, troubles{trouble(hostMAC, client.AssetBlocked), trouble(dpuMAC, client.AssetUnreachable)}, client.AssetBlocked,
		},
	} {
		got, why := exportState(&c.machine, worstFailures(c.troubles))
		if got != c.want || (why == "") != (got == client.AssetReady) {
			t.Errorf("%s is %s (%q), want %s", name, got, why, c.want)
		}
	}
}
