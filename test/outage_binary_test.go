package test

import (
	"net"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// replicaShell runs the real binary on a site's servers and fleet.
type replicaShell struct {
	*shell

	api string
}

// newReplicaShell also points the site's fleet at this replica's DHCP port.
func newReplicaShell(t *testing.T, s *harness.Site) replicaShell {
	sh := newShell(t)
	s.Settings.DHCP.Listen = sh.configure(int(s.Fleet.Port()), int(s.Fleet.RelayPort())).String()
	api := net.JoinHostPort("127.0.0.1", strconv.Itoa(sh.freePort()))
	sh.set("MUSTER_SERVER", api)
	sh.set("MUSTER_API_LISTEN", api)
	sh.set("MUSTER_DATABASE_URL", s.Settings.Database.URL)
	sh.set("MUSTER_DATABASE_MAX_CONNECTIONS", s.Settings.Database.MaxConnections)
	sh.set("MUSTER_NATS_URL", s.Settings.NATS.URL)
	sh.set("MUSTER_CREDENTIALS_KEY_FILE", s.Settings.Credentials.KeyFile)
	return replicaShell{sh, api}
}

const serveLine = "serve --config muster.toml"

func (sh replicaShell) importFleet(fleet *sim.Fleet) {
	var file strings.Builder
	sh.must(fleet.WriteExpected(&file))
	sh.write("site.json", file.String())
	sh.run(0, "expected import site.json")
}

func (sh replicaShell) awaitReadyz(serve *command, want string) {
	sh.t.Helper()
	serve.await("/readyz says "+want, func() bool { return probeOf(sh.api, "/readyz") == want })
}

// metric returns one series of the replica's, or 0 if it has none.
func (sh replicaShell) metric(series string) float64 {
	_, rest, _ := strings.Cut(probeOf(sh.api, "/metrics"), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64) // 0 for no text
	return value
}

func TestOutageAtStartIsWaitedOut(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1})
	sh, postgres, bus := newReplicaShell(t, s), linkToPostgres(t, s), linkToNATS(t, s)
	sh.set("MUSTER_DATABASE_URL", postgres.url)
	sh.set("MUSTER_NATS_URL", bus.url)
	postgres.cut()
	bus.cut()
	serve := sh.start(serveLine)
	serve.awaitLog("cannot reach PostgreSQL; will keep trying")
	serve.signal(syscall.SIGTERM).exit(1).complains("interrupted")

	serve = sh.start(serveLine)
	serve.awaitLog("cannot reach PostgreSQL; will keep trying")
	sh.awaitReadyz(serve, "503 starting")
	sh.run(1, "status").complains("still starting")

	// The first migration waits behind this table, and loses its connection there.
	conn := s.SQL()
	execSQL(t, conn, `BEGIN; CREATE TABLE claims ()`)
	postgres.mend()
	awaitSQLTruth(s, `EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`)
	postgres.cut()
	execSQL(t, conn, `ROLLBACK`)
	postgres.mend()

	sh.awaitReadyz(serve, "200 ok")
	serve.awaitLog("NATS is not connected")
	sh.importFleet(s.Fleet)
	s.PowerOn()
	bus.mend()
	sh.run(0, "wait --timeout 2m").prints("All 2 expected are ready")
	awaitSQLTruth(s, `NOT EXISTS (SELECT FROM outbox)`)

	postgres.cut()
	bus.cut()
	serve.signal(syscall.SIGTERM).exit(0)
}

func TestOutageByAServerThatNeverAnswersEndsOnASignal(t *testing.T) {
	t.Parallel()
	sh := newReplicaShell(t, harness.New(t, sim.Options{}))
	silent, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	sh.must(err)
	defer silent.Close()
	sh.set("MUSTER_DATABASE_URL", "postgres://muster@"+silent.Addr().String()+"/muster?connect_timeout=3600")
	serve := sh.start(serveLine)
	sh.must(silent.SetDeadline(time.Now().Add(commandPatience)))
	conn, err := silent.Accept()
	sh.must(err)
	defer conn.Close()
	serve.signal(syscall.SIGTERM).exit(1).complains("interrupted")
}

// The process is its own, so that its goroutines and memory can be counted.
func TestOutageOfPostgreSQLKeepsTheProcessBounded(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	sh, postgres := newReplicaShell(t, s), linkToPostgres(t, s)
	r := newDHCPRelay(t, s)
	sh.set("MUSTER_DATABASE_URL", postgres.url)
	serve := sh.serve()
	dhcp, err := net.Dial("udp4", s.Settings.DHCP.Listen)
	sh.must(err)
	defer dhcp.Close()
	bus, err := nats.Connect(s.Settings.NATS.URL)
	sh.must(err)
	defer bus.Close()
	sh.awaitReadyz(serve, "200 ok")
	goroutines := sh.metric("go_goroutines")

	// Far more packets and events than any queue holds.
	postgres.cut()
	const flood = 20_000
	sent := 0
	dropped := func() float64 {
		return sh.metric(`muster_dhcp_packets_total{outcome="error"}`) + sh.metric(`muster_dhcp_packets_total{outcome="overload"}`)
	}
	serve.await("the flood is dropped", func() bool {
		for range 2000 {
			sent++
			_, err := dhcp.Write(r.discover(dhcpMAC(sent), dhcpOOB).ToBytes())
			sh.must(err)
			if sent <= flood/4 {
				sh.must(bus.Publish(string(inventory.EndpointLeased), store.JSON(inventory.Event{Subject: inventory.EndpointLeased, MAC: dhcpMAC(sent)})))
			}
		}
		return dropped() >= flood
	})
	if now := sh.metric("go_goroutines"); goroutines == 0 || now > goroutines+100 {
		t.Errorf("%v goroutines before the outage, and %v in it", goroutines, now)
	}
	const widened = 2 * 48 // heap.Widen's block, and as much garbage
	if heap := sh.metric("go_memstats_heap_alloc_bytes"); heap == 0 || heap > (64+widened)<<20 {
		t.Errorf("the heap holds %v bytes", heap)
	}
	if n := sh.metric(`muster_dhcp_packets_total{outcome="offer"}`); n != 0 {
		t.Errorf("%v offers without a database", n)
	}
	if lines := strings.Count(serve.stderr.String(), "\n"); lines > 200 {
		t.Errorf("the outage took %d lines of log: %s", lines, serve)
	}
	postgres.mend()
	sh.awaitReadyz(serve, "200 ok")
}
