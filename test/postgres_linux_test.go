package test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/site"
	service "github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

// These tests need servers of their own. They share one run of initdb.
func TestOwnPostgreSQL(t *testing.T) {
	t.Parallel()
	cluster := newStockCluster(t)
	run := func(name string, test func(*testing.T, stockCluster)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, cluster)
		})
	}
	for _, way := range []wayToPrimary{hostList, hostListWithAttrs, oneName} {
		run("a read-only primary is left, by "+string(way), way.leavesAReadOnlyPrimary)
		run("a hung primary is left, by "+string(way), way.leavesAHungPrimary)
	}
	run("a lone server that hangs is waited for", waitsForALoneServer)
	run("commits that wait for a standby fail readyz", reportsAMissingStandby)
	run("a full disk fails readyz", reportsAFullDisk)
	run("only a pooler that keeps sessions is accepted", checksThePooler)
	run("commits wait for the disk whatever the server's default", keepsCommitsDurable)
	run("large batches of many replicas fit the lock table", staysWithinTheLockTable)
}

// wayToPrimary is how database.url leads to whichever server is the primary.
type wayToPrimary string

const (
	hostList          wayToPrimary = "a list of hosts"
	hostListWithAttrs wayToPrimary = "target_session_attrs"
	oneName           wayToPrimary = "a name whose target changes"
)

// failover is a site on a primary with a synchronous standby. One host is ready, and one is not plugged in yet.
type failover struct {
	*harness.Site

	t                *testing.T
	primary, standby *testServer
	// name is the symbolic link through which a proxy finds its target.
	name string
}

func (way wayToPrimary) begin(t *testing.T, cluster stockCluster) *failover {
	f := &failover{t: t, primary: cluster.start(t, nil, "--synchronous_standby_names=*")}
	f.standby = cluster.start(t, f.primary)
	f.Site = harness.New(t, sim.Options{Hosts: 2})
	f.name = filepath.Join(cluster.serverDir(t), "primary")
	f.Must(os.Symlink(f.primary.socket(), f.name))
	switch way {
	case hostList:
		f.Settings.Database.URL = databaseAt(f.primary, f.standby)
	case hostListWithAttrs:
		f.Settings.Database.URL = databaseAt(f.primary, f.standby) + "&target_session_attrs=read-write"
	case oneName:
		via, err := url.Parse(databaseAt(f.primary))
		f.Must(err)
		f.Settings.Database.URL = newLink(t, via, "unix", f.name).url
	}
	f.Fleet.Hosts()[1].SetFaults(sim.Faults{Unplugged: true})
	f.Begin()
	f.AwaitState(site.StateReady, f.Fleet.Hosts()[0])
	f.Settings.Database.URL = databaseAt(f.standby) // for the test's own queries
	return f
}

// promoteAndResume makes the standby the primary, and waits until the second host has been ingested there.
func (f *failover) promoteAndResume(fault time.Time) {
	f.Fleet.Hosts()[1].SetFaults(sim.Faults{})
	f.standby.promote()
	f.Must(os.Remove(f.name))
	f.Must(os.Symlink(f.standby.socket(), f.name))
	promoted := time.Since(fault)
	awaitReadyz(f.Site, f.Service.API, "200 ok")
	ready := time.Since(fault)
	awaitSQLTruth(f.Site, `(SELECT count(*) = 2 FROM progress WHERE phase = 'init' AND state = 'done')`)
	f.t.Logf("after the fault: promoted at %.1f s, /readyz passed at %.1f s, a new host was ready at %.1f s",
		promoted.Seconds(), ready.Seconds(), time.Since(fault).Seconds())
	f.AwaitReady()
}

func (way wayToPrimary) leavesAReadOnlyPrimary(t *testing.T, cluster stockCluster) {
	f := way.begin(t, cluster)
	fault := time.Now()
	f.primary.set("default_transaction_read_only", "on")
	awaitReadyz(f.Site, f.Service.API, "503 PostgreSQL is read-only")
	f.Await("status can be read meanwhile", func() bool {
		_, err := f.Status(t.Context())
		return err == nil
	})
	f.promoteAndResume(fault)
}

// startWaiting leaves a transaction of the replica waiting for a lock, until release. It returns where its result goes.
func startWaiting(t *testing.T, s *harness.Site, server *testServer) (result chan error, release func()) {
	conn := server.connect()
	execSQL(t, conn, `SELECT pg_advisory_lock(1)`)
	result = make(chan error, 1)
	go func() {
		result <- s.Store.Do(t.Context(), []inventory.MAC{{5: 1}}, func(context.Context, *store.Tx) error { return nil })
	}()
	s.Await("a transaction waits", func() bool {
		return scanSQL[bool](t, conn, `SELECT EXISTS (SELECT FROM pg_locks WHERE objid = 1 AND NOT granted)`)
	})
	return result, func() { execSQL(t, conn, `SELECT pg_advisory_unlock(1)`) }
}

// wantCutShort checks that a transaction was ended because its server hung, and not by its own time limit.
func wantCutShort(t *testing.T, err error) {
	t.Helper()
	if !store.Unavailable(err) || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a transaction on the hung server ended with: %v", err)
	}
}

func (way wayToPrimary) leavesAHungPrimary(t *testing.T, cluster stockCluster) {
	f := way.begin(t, cluster)
	waiting, _ := startWaiting(t, f.Site, f.primary)
	fault := time.Now()
	f.primary.freeze()
	if got := probeOf(f.Service.API.String(), "/readyz"); got != "503 PostgreSQL does not answer" {
		t.Errorf("/readyz says %s", got)
	}
	f.promoteAndResume(fault)
	wantCutShort(t, <-waiting)

	// The old primary comes back, and still takes writes. New connections must stay with the new one.
	f.primary.thaw()
	const others = `FROM pg_stat_activity WHERE application_name LIKE 'muster%'`
	execSQL(t, f.standby.connect(), `SELECT pg_terminate_backend(pid, 60000) `+others)
	awaitReadyz(f.Site, f.Service.API, "200 ok")
	awaitSQLTruth(f.Site, `(SELECT count(DISTINCT application_name) = 2 `+others+`)`)
}

func waitsForALoneServer(t *testing.T, cluster stockCluster) {
	server := cluster.start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Database.URL = databaseAt(server)
	s.Settings.Database.MaxConnections = 2
	s.Start()

	// A stall that ends soon costs no transaction.
	waiting, release := startWaiting(t, s, server)
	server.freeze()
	if got := probeOf(s.Service.API.String(), "/readyz"); got != "503 PostgreSQL does not answer" {
		t.Errorf("with no connection to spare, /readyz says %s", got)
	}
	server.thaw()
	awaitReadyz(s, s.Service.API, "200 ok")
	release()
	s.Must(<-waiting)

	waiting, _ = startWaiting(t, s, server)
	server.freeze()
	wantCutShort(t, <-waiting)
	server.thaw()
	awaitReadyz(s, s.Service.API, "200 ok")
	s.ImportFleet()
	s.PowerOn()
	s.AwaitReady()
}

func reportsAMissingStandby(t *testing.T, cluster stockCluster) {
	server := cluster.start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Database.URL = databaseAt(server)
	s.Start()
	s.ImportFleet()
	server.set("synchronous_standby_names", "absent")
	s.PowerOn()
	awaitReadyz(s, s.Service.API, "503 PostgreSQL's commits wait for a synchronous standby")
	server.set("synchronous_standby_names", "")
	awaitReadyz(s, s.Service.API, "200 ok")
	s.AwaitReady()
}

func reportsAFullDisk(t *testing.T, cluster stockCluster) {
	disk := cluster.serverDir(t)
	mountSmallDisk(t, disk, "64m")
	if owner := cluster.owner; owner != nil {
		mustSucceed(t, os.Chown(disk, int(owner.Uid), int(owner.Gid)))
	}
	server := cluster.start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Database.URL = databaseAt(server)
	s.Start()
	s.ImportFleet()
	conn := server.connect()
	execSQL(t, conn, `CREATE TABLESPACE small LOCATION '`+disk+`'`)
	execSQL(t, conn, `ALTER TABLE addresses SET TABLESPACE small`)
	free := fillDisk(t, disk)
	s.PowerOn()
	awaitReadyz(s, s.Service.API, "503 PostgreSQL's disk is full")
	s.Await("status names the disk", func() bool { return hasNote(s.Now(), "disk is full") })
	free()
	s.AwaitReady()
	awaitReadyz(s, s.Service.API, "200 ok")
}

// startFailure starts a replica that should refuse to, and returns why it did.
func startFailure(t *testing.T, s *harness.Site) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	replica, err := service.Start(ctx, new(*s.Settings), service.Options{Log: s.Logger})
	if err == nil {
		cancel()
		err = replica.Wait()
	}
	return fmt.Sprint(err)
}

func checksThePooler(t *testing.T, cluster stockCluster) {
	program := testenv.Program(t, "pgbouncer")
	server := cluster.start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	for _, settings := range []string{
		"pool_mode = transaction",
		"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2",
		"pool_mode = transaction\nserver_reset_query_always = 1",
		"pool_mode = statement",
	} {
		s.Settings.Database.URL = databaseAt(cluster.startPooler(t, program, server, settings))
		if got := startFailure(t, s); !strings.Contains(got, "pooler in transaction mode") {
			t.Errorf("with %q, the start ended with: %s", settings, got)
		}
	}
	s.Settings.Database.URL = databaseAt(cluster.startPooler(t, program, server, "pool_mode = session"))
	s.Begin()
	s.AwaitReady()
}

func keepsCommitsDurable(t *testing.T, cluster stockCluster) {
	server := cluster.start(t, nil)
	server.set("synchronous_commit", "off")
	r := newDHCPSite(t)
	r.Settings.Database.URL = databaseAt(server)
	r.Start(service.RoleDHCP)
	conn := server.connect()
	execSQL(t, conn, `CREATE TABLE seen (mac macaddr, setting text);
		CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
			$$BEGIN INSERT INTO seen VALUES (NEW.mac, current_setting('synchronous_commit')); RETURN NEW; END$$;
		CREATE TRIGGER see BEFORE INSERT OR UPDATE ON addresses FOR EACH ROW EXECUTE FUNCTION see()`)
	leases := 0
	leaseCommitsWith := func() string {
		leases++
		mac := inventory.MAC{2, 0, 0, 7, byte(leases >> 8), byte(leases)}
		r.lease(mac, dhcpOOB)
		const query = `SELECT string_agg(DISTINCT setting, ' ') FROM seen WHERE mac = $1`
		return scanSQL[string](t, conn, query, mac.String())
	}
	if got := leaseCommitsWith(); got != "on" {
		t.Fatalf("a lease was committed with synchronous_commit %s", got)
	}
	r.Await("status names the setting", func() bool { return hasNote(r.Now(), "synchronous_commit") })

	server.set("synchronous_commit", "remote_apply")
	r.Await("the stricter setting holds", func() bool { return leaseCommitsWith() == "remote_apply" })
	r.Await("the note goes", func() bool { return !hasNote(r.Now(), "synchronous_commit") })
	server.set("synchronous_commit", "off")
	r.Await("the setting is raised again", func() bool { return leaseCommitsWith() == "on" })
	if scanSQL[bool](t, conn, `SELECT EXISTS (SELECT FROM seen WHERE setting = 'off')`) {
		t.Error("a lease was committed without waiting for the disk")
	}
}

// Together these transactions want five times the locks that the table has.
func staysWithinTheLockTable(t *testing.T, cluster stockCluster) {
	const replicas, transactions, keys, stockTable = 4, 4, 1024, 64 * 100
	server := cluster.start(t, nil)
	s := harness.New(t, sim.Options{})
	s.Settings.Database.URL = databaseAt(server)
	var stores []*store.Store
	for range replicas {
		replica, _ := s.Replica(service.RoleAPI)
		stores = append(stores, replica.Site.Store)
	}
	var (
		running sync.WaitGroup
		mu      sync.Mutex
		conn    = server.connect()
		peak    int
	)
	for i := range replicas * transactions {
		macs, serials := make([]inventory.MAC, keys), make([]inventory.Serial, keys)
		for k := range keys {
			macs[k] = inventory.MAC{2, 0, 0, byte(i), byte(k >> 8), byte(k)}
			serials[k] = inventory.Serial(macs[k].String())
		}
		running.Go(func() {
			err := stores[i%replicas].Do(t.Context(), macs, func(ctx context.Context, tx *store.Tx) error {
				if err := tx.LockSerials(ctx, serials); err != nil {
					return err
				}
				mu.Lock()
				defer mu.Unlock()
				const query = `SELECT greatest(count(*), $1) FROM pg_locks WHERE NOT fastpath`
				return conn.QueryRow(ctx, query, peak).Scan(&peak)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if peak < 2*keys || peak > stockTable {
		t.Errorf("up to %d locks were held at once, in a table for %d", peak, stockTable)
	}
}
