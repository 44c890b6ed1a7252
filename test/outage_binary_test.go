package test

import (
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

func TestOutageAtStartIsWaitedOut(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1})
	s.Settings.Database.URL = testenv.Database(t) // It is not migrated yet.
	sh, postgres, bus := s.ReplicaShell(), harness.LinkToPostgres(t, s.Settings.Database.URL), harness.LinkToNATS(t,
		s.Settings.NATS.URL)
	sh.Set("MUSTER_DATABASE_URL", postgres.URL)
	sh.Set("MUSTER_NATS_URL", bus.URL)
	postgres.Cut()
	bus.Cut()
	serve := sh.Start(harness.ServeLine)
	serve.AwaitLog("cannot reach PostgreSQL; will keep trying")
	serve.Signal(syscall.SIGTERM).Exit(1).Complains("interrupted")

	serve = sh.Start(harness.ServeLine)
	serve.AwaitLog("cannot reach PostgreSQL; will keep trying")
	sh.AwaitReadyz(serve, "503 starting")
	sh.Run(1, "status").Complains("still starting")

	// The first migration waits behind this table, and loses its connection there.
	conn := s.SQL()
	harness.Exec(t, conn, `BEGIN; CREATE TABLE claims ()`)
	postgres.Restore()
	s.AwaitSQL(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`)
	postgres.Cut()
	harness.Exec(t, conn, `ROLLBACK`)
	postgres.Restore()

	sh.AwaitReadyz(serve, "200 ok")
	serve.AwaitLog("NATS is not connected")
	sh.ImportFleet(s.Fleet)
	s.PowerOn()
	bus.Restore()
	sh.Run(0, "wait --timeout 2m").Prints("All 2 expected are ready")
	s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)

	postgres.Cut()
	bus.Cut()
	serve.Signal(syscall.SIGTERM).Exit(0)
}

func TestOutageByAServerThatNeverAnswersEndsOnASignal(t *testing.T) {
	t.Parallel()
	sh := harness.New(t, sim.Options{}).ReplicaShell()
	silent, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	sh.Must(err)
	defer silent.Close()
	sh.Set("MUSTER_DATABASE_URL", "postgres://muster@"+silent.Addr().String()+"/muster?connect_timeout=3600")
	serve := sh.Start(harness.ServeLine)
	sh.Must(silent.SetDeadline(time.Now().Add(poll.Limit)))
	conn, err := silent.Accept()
	sh.Must(err)
	defer conn.Close()
	serve.Signal(syscall.SIGTERM).Exit(1).Complains("interrupted")
}

// The process is its own, so that its goroutines and memory can be counted.
func TestOutageOfPostgreSQLKeepsTheProcessBounded(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	sh, postgres := s.ReplicaShell(), harness.LinkToPostgres(t, s.Settings.Database.URL)
	r := newDHCPRelay(t, s)
	sh.Set("MUSTER_DATABASE_URL", postgres.URL)
	serve := sh.Serve()
	dhcp, err := net.Dial("udp4", s.Settings.DHCP.Listen)
	sh.Must(err)
	defer dhcp.Close()
	bus, err := nats.Connect(s.Settings.NATS.URL)
	sh.Must(err)
	defer bus.Close()
	sh.AwaitReadyz(serve, "200 ok")
	goroutines := sh.Metric("go_goroutines")

	// Far more packets and events than any queue holds.
	postgres.Cut()
	const flood = 20_000
	sent := 0
	dropped := func() float64 {
		return sh.Metric(`muster_dhcp_packets_total{outcome="error"}`) +
			sh.Metric(`muster_dhcp_packets_total{outcome="overload"}`)
	}
	serve.Await("the flood is dropped", func() bool {
		for range 2000 {
			sent++
			_, err := dhcp.Write(r.discover(dhcpMAC(sent), dhcpOOB).ToBytes())
			sh.Must(err)
			if sent <= flood/4 {
				sh.Must(bus.Publish(string(inventory.EndpointLeased),
					store.JSON(inventory.Event{Subject: inventory.EndpointLeased, MAC: dhcpMAC(sent)})))
			}
		}
		return dropped() >= flood
	})
	if now := sh.Metric("go_goroutines"); goroutines == 0 || now > goroutines+100 {
		t.Errorf("%v goroutines before the outage, and %v in it", goroutines, now)
	}
	const widened = 2 * 48 // heap.Widen's block, and as much garbage
	if heap := sh.Metric("go_memstats_heap_alloc_bytes"); heap == 0 || heap > (64+widened)<<20 {
		t.Errorf("the heap holds %v bytes", heap)
	}
	if n := sh.Metric(`muster_dhcp_packets_total{outcome="offer"}`); n != 0 {
		t.Errorf("%v offers without a database", n)
	}
	if lines := strings.Count(serve.Stderr.String(), "\n"); lines > 200 {
		t.Errorf("the outage took %d lines of log: %s", lines, serve)
	}
	postgres.Restore()
	sh.AwaitReadyz(serve, "200 ok")
}
