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
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

// These tests need servers of their own. They share one run of initdb.
func TestOwnPostgreSQL(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	run := func(name string, test func(*testing.T, harness.Cluster)) {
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
	primary, standby *harness.Server
	// name is the symbolic link through which a proxy finds its target.
	name string
}

func (way wayToPrimary) begin(t *testing.T, cluster harness.Cluster) *failover {
	f := &failover{t: t, primary: cluster.Start(t, nil, "--synchronous_standby_names=*")}
	f.standby = cluster.Start(t, f.primary)
	f.Site = harness.New(t, sim.Options{Hosts: 2})
	f.name = filepath.Join(cluster.ServerDir(t), "primary")
	f.Must(os.Symlink(f.primary.Socket(), f.name))
	switch way {
	case hostList:
		f.Settings.Database.URL = harness.DatabaseAt(f.primary, f.standby)
	case hostListWithAttrs:
		f.Settings.Database.URL = harness.DatabaseAt(f.primary, f.standby) + "&target_session_attrs=read-write"
	case oneName:
		via, err := url.Parse(harness.DatabaseAt(f.primary))
		f.Must(err)
		f.Settings.Database.URL = harness.NewLink(t, via, "unix", f.name).URL
	}
	f.Fleet.Hosts()[1].SetFaults(sim.Faults{Unplugged: true})
	f.Begin()
	f.AwaitState(client.StateReady, f.Fleet.Hosts()[0])
	f.Settings.Database.URL = harness.DatabaseAt(f.standby) // for the test's own queries
	return f
}

// promoteAndResume makes the standby the primary, and waits until the second host has been ingested there.
func (f *failover) promoteAndResume(fault time.Time) {
	f.Fleet.Hosts()[1].SetFaults(sim.Faults{})
	f.standby.Promote()
	f.Must(os.Remove(f.name))
	f.Must(os.Symlink(f.standby.Socket(), f.name))
	promoted := time.Since(fault)
	f.AwaitReadyz(f.Service, "200 ok")
	ready := time.Since(fault)
	f.AwaitSQL(`(SELECT count(*) = 2 FROM progress WHERE phase = 'init' AND state = 'done')`)
	f.t.Logf("after the fault: promoted at %.1f s, /readyz passed at %.1f s, a new host was ready at %.1f s",
		promoted.Seconds(), ready.Seconds(), time.Since(fault).Seconds())
	f.AwaitReady()
}

func (way wayToPrimary) leavesAReadOnlyPrimary(t *testing.T, cluster harness.Cluster) {
	f := way.begin(t, cluster)
	fault := time.Now()
	f.primary.Set("default_transaction_read_only", "on")
	f.AwaitReadyz(f.Service, "503 PostgreSQL is read-only")
	f.Await("status can be read meanwhile", func() bool {
		_, err := f.Status(t.Context())
		return err == nil
	})
	f.promoteAndResume(fault)
}

// startWaiting leaves a transaction of the replica waiting for a lock, until release. It returns where its result goes.
func startWaiting(t *testing.T, s *harness.Site, postgres *harness.Server) (result chan error, release func()) {
	conn := postgres.Connect()
	harness.Exec(t, conn, `SELECT pg_advisory_lock(1)`)
	result = make(chan error, 1)
	go func() {
		result <- s.Store.Do(t.Context(), []inventory.MAC{{5: 1}}, func(context.Context, *store.Tx) error {
			return nil
		})
	}()
	s.Await("a transaction waits", func() bool {
		return harness.Scan[bool](t, conn, `SELECT EXISTS (SELECT FROM pg_locks WHERE objid = 1 AND NOT granted)`)
	})
	return result, func() { harness.Exec(t, conn, `SELECT pg_advisory_unlock(1)`) }
}

// wantCutShort checks that a transaction was ended because its server hung, and not by its own time limit.
func wantCutShort(t *testing.T, err error) {
	t.Helper()
	if !store.Unavailable(err) || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a transaction on the hung server ended with: %v", err)
	}
}

func (way wayToPrimary) leavesAHungPrimary(t *testing.T, cluster harness.Cluster) {
	f := way.begin(t, cluster)
	waiting, _ := startWaiting(t, f.Site, f.primary)
	fault := time.Now()
	f.primary.Freeze()
	if got := harness.Get(f.Service.API.String(), "/readyz"); got != "503 PostgreSQL does not answer" {
		t.Errorf("/readyz says %s", got)
	}
	f.promoteAndResume(fault)
	wantCutShort(t, <-waiting)

	// The old primary comes back, and still takes writes. New connections must stay with the new one.
	f.primary.Thaw()
	const others = `FROM pg_stat_activity WHERE application_name LIKE 'muster%'`
	harness.Exec(t, f.standby.Connect(), `SELECT pg_terminate_backend(pid, 60000) `+others)
	f.AwaitReadyz(f.Service, "200 ok")
	f.AwaitSQL(`(SELECT count(DISTINCT application_name) = 2 ` + others + `)`)
}

func waitsForALoneServer(t *testing.T, cluster harness.Cluster) {
	postgres := cluster.Start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Database.URL = harness.DatabaseAt(postgres)
	s.Settings.Database.MaxConnections = 2
	s.Start()

	// A stall that ends soon costs no transaction.
	waiting, release := startWaiting(t, s, postgres)
	postgres.Freeze()
	if got := harness.Get(s.Service.API.String(), "/readyz"); got != "503 PostgreSQL does not answer" {
		t.Errorf("with no connection to spare, /readyz says %s", got)
	}
	postgres.Thaw()
	s.AwaitReadyz(s.Service, "200 ok")
	release()
	s.Must(<-waiting)

	waiting, _ = startWaiting(t, s, postgres)
	postgres.Freeze()
	wantCutShort(t, <-waiting)
	postgres.Thaw()
	s.AwaitReadyz(s.Service, "200 ok")
	s.ImportFleet()
	s.PowerOn()
	s.AwaitReady()
}

func reportsAMissingStandby(t *testing.T, cluster harness.Cluster) {
	postgres := cluster.Start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Database.URL = harness.DatabaseAt(postgres)
	s.Start()
	s.ImportFleet()
	postgres.Set("synchronous_standby_names", "absent")
	s.PowerOn()
	s.AwaitReadyz(s.Service, "503 PostgreSQL's commits wait for a synchronous standby")
	postgres.Set("synchronous_standby_names", "")
	s.AwaitReadyz(s.Service, "200 ok")
	s.AwaitReady()
}

func reportsAFullDisk(t *testing.T, cluster harness.Cluster) {
	disk := cluster.ServerDir(t)
	mountSmallDisk(t, disk, "64m")
	cluster.Own(t, disk)
	postgres := cluster.Start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Database.URL = harness.DatabaseAt(postgres)
	s.Start()
	s.ImportFleet()
	conn := postgres.Connect()
	harness.Exec(t, conn, `CREATE TABLESPACE small LOCATION '`+disk+`'`)
	harness.Exec(t, conn, `ALTER TABLE addresses SET TABLESPACE small`)
	free := fillDisk(t, disk)
	s.PowerOn()
	s.AwaitReadyz(s.Service, "503 PostgreSQL's disk is full")
	s.Await("status names the disk", func() bool { return hasNote(s.Now(), "disk is full") })
	free()
	s.AwaitReady()
	s.AwaitReadyz(s.Service, "200 ok")
}

// startFailure starts a replica that should refuse to, and returns why it did.
func startFailure(t *testing.T, s *harness.Site) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	replica, err := server.Start(ctx, new(*s.Settings), server.Options{Log: s.Logger})
	if err == nil {
		cancel()
		err = replica.Wait()
	}
	return fmt.Sprint(err)
}

func checksThePooler(t *testing.T, cluster harness.Cluster) {
	testenv.Program(t, "pgbouncer") // or skip
	postgres := cluster.Start(t, nil)
	s := harness.New(t, sim.Options{Hosts: 1})
	for _, settings := range []string{
		"pool_mode = transaction",
		"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2",
		"pool_mode = transaction\nserver_reset_query_always = 1",
		"pool_mode = statement",
	} {
		s.Settings.Database.URL = harness.DatabaseAt(cluster.StartPooler(t, postgres, settings))
		if got := startFailure(t, s); !strings.Contains(got, "pooler in transaction mode") {
			t.Errorf("with %q, the start ended with: %s", settings, got)
		}
	}
	s.Settings.Database.URL = harness.DatabaseAt(cluster.StartPooler(t, postgres, "pool_mode = session"))
	s.Begin()
	s.AwaitReady()
}

func keepsCommitsDurable(t *testing.T, cluster harness.Cluster) {
	postgres := cluster.Start(t, nil)
	postgres.Set("synchronous_commit", "off")
	r := newDHCPSite(t)
	r.Settings.Database.URL = harness.DatabaseAt(postgres)
	r.Start(server.RoleDHCP)
	conn := postgres.Connect()
	harness.Exec(t, conn, `CREATE TABLE seen (mac macaddr, setting text);
		CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
			$$BEGIN INSERT INTO seen VALUES (NEW.mac, current_setting('synchronous_commit')); RETURN NEW; END$$;
		CREATE TRIGGER see BEFORE INSERT OR UPDATE ON addresses FOR EACH ROW EXECUTE FUNCTION see()`)
	leases := 0
	leaseCommitsWith := func() string {
		leases++
		mac := inventory.MAC{2, 0, 0, 7, byte(leases >> 8), byte(leases)}
		r.lease(mac, dhcpOOB)
		const query = `SELECT string_agg(DISTINCT setting, ' ') FROM seen WHERE mac = $1`
		return harness.Scan[string](t, conn, query, mac.String())
	}
	if got := leaseCommitsWith(); got != "on" {
		t.Fatalf("a lease was committed with synchronous_commit %s", got)
	}
	r.Await("status names the setting", func() bool { return hasNote(r.Now(), "synchronous_commit") })

	postgres.Set("synchronous_commit", "remote_apply")
	r.Await("the stricter setting holds", func() bool { return leaseCommitsWith() == "remote_apply" })
	r.Await("the note goes", func() bool { return !hasNote(r.Now(), "synchronous_commit") })
	postgres.Set("synchronous_commit", "off")
	r.Await("the setting is raised again", func() bool { return leaseCommitsWith() == "on" })
	if harness.Scan[bool](t, conn, `SELECT EXISTS (SELECT FROM seen WHERE setting = 'off')`) {
		t.Error("a lease was committed without waiting for the disk")
	}
}

// Together these transactions want five times the locks that the table has.
func staysWithinTheLockTable(t *testing.T, cluster harness.Cluster) {
	const replicas, transactions, keys, stockTable = 4, 4, 1024, 64 * 100
	postgres := cluster.Start(t, nil)
	s := harness.New(t, sim.Options{})
	s.Settings.Database.URL = harness.DatabaseAt(postgres)
	var stores []*store.Store
	for range replicas {
		replica, _ := s.Replica(server.RoleAPI)
		stores = append(stores, replica.Site.Store)
	}
	var (
		running sync.WaitGroup
		mu      sync.Mutex
		conn    = postgres.Connect()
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
