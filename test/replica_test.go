package test

import (
	"io/fs"
	"syscall"
	"testing"

	schema "github.com/muster/muster/db"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

func TestReplicasOfOneRoleEachShareTheWork(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 5, DPUs: 2})
	s.Start(server.RoleDHCP)
	stages := map[server.Role]inventory.Phase{
		server.RoleExplorer: inventory.PhaseExploration, server.RolePreingest: inventory.PhasePreingestion,
		server.RoleIdentify: inventory.PhaseIdentification, server.RoleCreator: inventory.PhaseCreation,
		server.RoleInitializer: inventory.PhaseInit, server.RoleAPI: "",
	}
	replicas := map[server.Role]*server.Service{server.RoleDHCP: s.Service}
	for role := range stages {
		replicas[role], _ = s.Replica(role)
	}
	s.Site = replicas[server.RoleAPI].Site
	s.ImportFleet()
	s.PowerOn()
	s.AwaitReady()
	for role, replica := range replicas {
		runs := runsStarted(t, replica.Site)
		for _, phase := range inventory.Phases() {
			if n := runs[string(phase)+"/event"]; (n > 0) != (phase == stages[role]) {
				t.Errorf("the %s replica ran %s on %v events", role, phase, n)
			}
		}
		if replica.DHCP.IsValid() != (role == server.RoleDHCP) {
			t.Errorf("the %s replica has DHCP at %s", role, replica.DHCP)
		}
	}
}

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	s.Settings.Database.URL = testenv.Database(t) // It is not migrated yet.
	shells := []harness.ReplicaShell{s.ReplicaShell(), s.ReplicaShell(), s.ReplicaShell(), s.ReplicaShell()}
	// The first migration waits behind this table until all have come.
	conn := s.SQL()
	harness.Exec(t, conn, `BEGIN; CREATE TABLE claims ()`)
	var replicas []*harness.Command
	for _, sh := range shells {
		replicas = append(replicas, sh.Start(harness.ServeLine))
	}
	s.AwaitSQL(`(SELECT count(*) >= 4 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'muster')`)
	harness.Exec(t, conn, `ROLLBACK`)
	for i, sh := range shells {
		sh.AwaitReadyz(replicas[i], "200 ok")
	}
	files, err := fs.Glob(schema.Migrations, "migrations/*.sql")
	s.Must(err)
	wantCount(t, "migrations applied",
		harness.Scan[int](t, conn, `SELECT count(*) FROM goose_db_version WHERE version_id > 0`), len(files))
}

func TestReplicaOlderThanTheSchemaRefusesToStart(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	s.Start(server.RoleAPI)
	s.Stop()
	harness.Exec(t, s.SQL(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9000, true)`)
	refused := s.ReplicaShell().Run(1, harness.ServeLine)
	refused.Complains("the database has schema version 9000")
	refused.Complains("run a newer Muster")
}

// holdAProbe returns a replica whose one probe has ended and cannot be stored until release.
func holdAProbe(t *testing.T) (s *harness.Site, sh harness.ReplicaShell, serve *harness.Command, release func()) {
	s = harness.New(t, sim.Options{Hosts: 1})
	sh = s.ReplicaShell()
	serve = sh.Start(harness.ServeLine + " --roles dhcp,explorer")
	sh.AwaitReadyz(serve, "200 ok")
	sh.ImportFleet(s.Fleet)
	conn := s.SQL()
	harness.Exec(t, conn, `
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
		CREATE TRIGGER hold BEFORE INSERT OR UPDATE ON endpoints FOR EACH ROW WHEN (NEW.report IS NOT NULL) EXECUTE FUNCTION hold();
		SELECT pg_advisory_lock(1)`)
	s.PowerOn()
	s.AwaitSQL(`EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE datname = current_database() AND locktype = 'advisory' AND classid = 0 AND objid = 1 AND NOT granted)`)
	return s, sh, serve, func() { harness.Exec(t, conn, `SELECT pg_advisory_unlock(1)`) }
}

func TestReplicaDrainsOnSIGTERM(t *testing.T) {
	t.Parallel()
	s, sh, serve, release := holdAProbe(t)
	serve.Signal(syscall.SIGTERM)
	sh.AwaitReadyz(serve, "503 stopping")
	release()
	serve.Exit(0)
	conn := s.SQL()
	for from, want := range map[string]int{"endpoints WHERE report IS NOT NULL": 1, "claims": 0, "outbox": 0} {
		wantCount(t, from, harness.Scan[int](t, conn, "SELECT count(*) FROM "+from), want)
	}
}

func TestReplicaFinishesPublishingBeforeItStops(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start(server.RoleAPI)
	conn := s.SQL()
	// The relay's first transaction is slow, and keeps its row a while even if it is cancelled.
	harness.Exec(t, conn, `
		CREATE SEQUENCE deletes;
		CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
			IF nextval('deletes') = 1 THEN PERFORM pg_sleep(0.5); END IF;
			RETURN NULL;
		EXCEPTION WHEN query_canceled THEN PERFORM pg_sleep(0.5); RETURN NULL;
		END$$;
		CREATE TRIGGER linger AFTER DELETE ON outbox FOR EACH ROW EXECUTE FUNCTION linger()`)
	s.ImportFleet()
	s.AwaitSQL("(SELECT is_called FROM deletes)")
	s.Stop()
	wantCount(t, "outbox", harness.Scan[int](t, conn, "SELECT count(*) FROM outbox"), 0)
}

func TestReplicaEndsAtOnceOnASecondSignal(t *testing.T) {
	t.Parallel()
	s, _, serve, _ := holdAProbe(t)
	s.Await("it ends", func() bool { return serve.Cmd.Process.Signal(syscall.SIGTERM) != nil })
	serve.Exit(1).Complains("second signal")
}
