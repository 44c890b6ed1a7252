package test

import (
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func TestImportWakesNothingForBMCsThatHaveNotBeenSeen(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3})
	s.Start(server.RoleAPI)
	s.ImportFleet()
	const left = `SELECT (SELECT count(*) FROM due) + (SELECT count(*) FROM changed_entries)`
	if n := harness.Scan[int](t, s.SQL(), left); n != 0 {
		t.Errorf("the import left %d rows of work", n)
	}
}

func TestImportWakesABMCThatWasReadBeforeItCommitted(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start(server.RoleAPI, server.RoleDHCP)
	s.PowerOn()
	s.AwaitSQL(`EXISTS (SELECT FROM due WHERE phase = 'exploration')`)
	conn := s.SQL()
	harness.Exec(t, conn, `DELETE FROM due`) // The probe is put off until the import is under way.
	s.Replica(server.RoleExplorer, server.RolePreingest, server.RoleIdentify, server.RoleCreator, server.RoleInitializer)

	// This holds the import once it has found that the BMC was never probed.
	harness.Exec(t, conn, `BEGIN; LOCK changed_entries IN SHARE MODE`)
	api, err := client.New("http://"+s.Service.API.String(), client.Options{})
	s.Must(err)
	defer api.Close()
	imported := make(chan error, 1)
	go func() {
		_, err := api.ImportFile(t.Context(), "site.json", s.Fleet.Inventory())
		imported <- err
	}()
	s.AwaitSQL(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'
		AND query LIKE '%INSERT INTO changed_entries%')`)

	harness.Exec(t, s.SQL(), `INSERT INTO due (phase, mac, at, cause)
		SELECT 'exploration', mac, now(), 'timer' FROM addresses`)
	s.AwaitQuiet()
	harness.Exec(t, conn, `ROLLBACK`)
	s.Must(<-imported)
	s.AwaitReady()
}

func TestBMCsAreWokenForAnImportWhoseReplicaDiedAfterItsCommit(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start(server.RoleAPI, server.RoleDHCP)
	s.PowerOn()
	const woken = `EXISTS (SELECT FROM due WHERE phase = 'exploration')`
	s.AwaitSQL(woken)
	harness.Exec(t, s.SQL(), `DELETE FROM due; INSERT INTO changed_entries SELECT array_agg(mac) FROM addresses`)
	s.AwaitSQL(woken + ` AND NOT EXISTS (TABLE changed_entries)`)
}
