package test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
)

func TestALookThatFindsNothingNewStoresNothing(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, OldFirmware: 1, FlashTime: time.Hour})
	s.Settings.SiteExplorer.ExplorationsPerRun, s.Settings.Firmware.ResetTimeout.Duration = 0, time.Hour
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.Await("the task runs", host.Flashing)
	conn := s.SQL()
	versionsAfterLooks := func() string {
		before := host.Stats().Connections
		s.Await("five more looks", func() bool { return host.Stats().Connections >= before+5 })
		return harness.Scan[string](t, conn, `SELECT concat_ws(' ',
			(SELECT xmin FROM steps), (SELECT xmin FROM logins), (SELECT xmin FROM endpoints),
			(SELECT xmin FROM progress WHERE phase = 'preingestion'), (SELECT count(*) FROM history))`)
	}
	if first, later := versionsAfterLooks(), versionsAfterLooks(); first != later {
		t.Errorf("the rows' versions went from %s to %s", first, later)
	}
}

func TestAClaimThatRunsOutCountsTheLoginThatItStoodFor(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1})
	s.Settings.SiteExplorer.ExplorationsPerRun = 0
	s.Begin()
	s.AwaitReady()
	s.AwaitQuiet()
	conn := s.SQL()
	// The explorer counts its logins itself.
	for want, phase := range []string{"exploration", "preingestion", "init"} {
		harness.Exec(t, conn, `INSERT INTO claims SELECT mac, '`+phase+`', gen_random_uuid(), now() FROM logins`)
		s.AwaitQuiet()
		var state credentials.State
		s.Must(json.Unmarshal([]byte(harness.Scan[string](t, conn, `SELECT state::text FROM logins`)), &state))
		wantCount(t, "attempts after a claim of "+phase, len(state.Attempts), want)
		for _, a := range state.Attempts {
			if a.ID != state.Known.ID || !a.Lost || a.At.IsZero() {
				t.Errorf("the attempt is %+v", a)
			}
		}
	}
}
