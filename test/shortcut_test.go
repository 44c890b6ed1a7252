package test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// readOnlyResult lists what an operator or a consumer of events can see of a finished site.
func readOnlyResult(t *testing.T, s *harness.Site) []string {
	t.Helper()
	s.AwaitReady()
	s.AwaitQuiet()
	s.AwaitSQL("NOT EXISTS (SELECT FROM outbox)")
	seen := harness.Scan[[]string](t, s.SQL(), `SELECT ARRAY(
		SELECT concat_ws(' ', mac, phase, state, reason) FROM progress
		UNION ALL SELECT concat_ws(' ', mac, 'alert', reason) FROM alerts
		UNION ALL SELECT concat_ws(' ', bmc_mac, id, ready_at IS NOT NULL) FROM machines
		UNION ALL SELECT concat_ws(' ', vendor, model) FROM models_seen)`)
	for _, body := range streamBodies(t, s) {
		var e inventory.Event
		s.Must(json.Unmarshal(body, &e))
		if e.Subject != inventory.HostAffected { // which depends on the order of arrival
			seen = append(seen, fmt.Sprint(e.MAC, e.Subject, e.MachineID))
		}
	}
	slices.Sort(seen)
	return slices.Compact(seen)
}

func TestShortcutsEndAsTheStagesThemselvesDo(t *testing.T) {
	fleet := sim.Options{
		Hosts: 4, DPUs: 2, Models: []string{"nvlink-switch", "power-shelf"}, Seed: 1, OldFirmware: 0.5, WrongClocks: 0.5,
	}
	together := withBaselines(t, fleet)
	apart := harness.New(t, fleet, serveFirmware(t))
	together.Start(harness.IngestionRoles()...)
	apart.Start(server.RoleDHCP, server.RoleExplorer, server.RoleIdentify, server.RoleCreator)
	other, _ := apart.Replica(server.RolePreingest, server.RoleInitializer)
	for _, s := range []*harness.Site{together, apart} {
		s.ImportFleet()
		s.AwaitQuiet()
		s.PowerOn()
	}
	want, got := readOnlyResult(t, apart), readOnlyResult(t, together)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("with shortcuts (-without +with):\n%s", diff)
	}
	wantInJSON(t, "the result", got, "alert clock_skew", "alert firmware_outdated", string(inventory.MachineReady))

	bmcs := float64(len(apart.Fleet.BMCs()))
	long, short := runsStarted(t, other.Site), runsStarted(t, together.Site)
	for _, runs := range []string{"preingestion/event", "init/event"} {
		// A host that is probed again, or whose DPU is busy, goes the long way.
		if long[runs] < bmcs || short[runs] >= bmcs {
			t.Errorf("%s: %v runs with shortcuts and %v without, for %v BMCs", runs, short[runs], long[runs], bmcs)
		}
	}
}
