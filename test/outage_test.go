package test

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestOutageOfNATSStopsNoLeaseAndTheOutboxCatchesUp(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 5, DPUs: 2})
	nats := harness.LinkToNATS(t, s.Settings.NATS.URL)
	var others *server.Service
	nats.StartThrough(&s.Settings.NATS.URL, func() {
		s.Start(server.RoleDHCP)
		others, _ = s.Replica(allRolesBut(server.RoleDHCP)...)
	})
	s.AwaitReadyz(others, "200 ok")
	nats.Cut()
	s.AwaitReadyz(others, "503 NATS is not connected")

	s.ImportFleet()
	s.PowerOn()
	s.Await("every BMC has a lease", func() bool { return s.Now().Phases[inventory.PhaseDHCP].Done == 15 })
	s.AwaitReadyz(s.Service, "200 ok")
	const leased = `SELECT coalesce(sum(cardinality(macs)), 0) FROM outbox WHERE subject = $1`
	if n := harness.Scan[int](t, s.SQL(), leased, inventory.EndpointLeased); n < 15 {
		t.Errorf("the outbox holds %d events for 15 leases", n)
	}

	nats.Restore()
	s.AwaitReadyz(others, "200 ok")
	s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
	s.AwaitReady()
	var events strings.Builder
	for _, body := range streamBodies(t, s) {
		if strings.Contains(string(body), string(inventory.EndpointLeased)) {
			events.Write(body)
		}
	}
	for _, b := range s.Fleet.BMCs() {
		if !strings.Contains(events.String(), b.MAC.String()) {
			t.Errorf("the lease of %s was never published", b.MAC)
		}
	}
}

func TestOutageAfterAnErrorThatEndsTheNATSClient(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	nats := harness.LinkToNATS(t, s.Settings.NATS.URL)
	nats.StartThrough(&s.Settings.NATS.URL, func() { s.Start(server.RoleAPI) })
	s.Await("the link ends", func() (ended bool) {
		ended = true
		nats.SetDown(true)
		nats.Each(func(near *net.TCPConn, _ net.Conn) {
			ended = false
			_, _ = near.Write([]byte("-ERR 'Maximum Payload Violation'\r\n")) // the client may have gone
		})
		return ended
	})
	s.AwaitReadyz(s.Service, "503 NATS is not connected")
	nats.Restore()
	s.AwaitReadyz(s.Service, "200 ok")
	s.ImportFleet()
	s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
}

func TestOutageOfPostgreSQLAcknowledgesNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 10, DPUs: 1})
	r, postgres := newDHCPRelay(t, s), harness.LinkToPostgres(t, s.Settings.Database.URL)
	late := s.Fleet.Hosts()[0]
	late.SetFaults(sim.Faults{Unplugged: true})
	s.Settings.Credentials.Cooldown.Duration = 2 * time.Second // a login in flight at the cut counts as failed
	postgres.StartThrough(&s.Settings.Database.URL, func() { s.Begin() })
	offered := r.offer(dhcpMAC(1), dhcpAdmin)
	s.Await("ingestion is under way", func() bool { return s.Now().Phases[inventory.PhaseDHCP].Done > 0 })

	postgres.Cut()
	s.AwaitReadyz(s.Service, "503 PostgreSQL does not answer")
	if got := harness.Get(s.Service.API.String(), "/healthz"); got != "200 ok" {
		t.Errorf("/healthz says %s", got)
	}
	apiClient{t, s}.do(http.StatusServiceUnavailable, "GET /api/v1/status", "")
	late.SetFaults(sim.Faults{})
	for range 5 {
		r.silent("error", r.request(dhcpMAC(1), dhcpAdmin, offered))
	}
	if late.Addr().IsValid() {
		t.Errorf("%s was leased without a database", late.Addr())
	}
	clear(r.unanswered) // one may still be queued behind the fleet's packets

	postgres.Restore()
	s.AwaitReadyz(s.Service, "200 ok")
	r.exchange(dhcpv4.MessageTypeAck, r.request(dhcpMAC(1), dhcpAdmin, offered))
	s.AwaitReady()
}

// A database that takes no connections answers with an error, which must pass for an outage.
func TestOutageByRefusedConnections(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	other := harness.New(t, sim.Options{}).SQL()
	name := s.SQL().Config().Database
	s.Begin()
	s.AwaitReady()
	harness.Exec(t, other, `ALTER DATABASE `+name+` ALLOW_CONNECTIONS false`)
	harness.Exec(t, other, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1`, name)
	s.AwaitReadyz(s.Service, "503 PostgreSQL does not answer")
	for range s.Settings.Database.MaxConnections + 1 { // past any dead connection in the pool
		apiClient{t, s}.do(http.StatusServiceUnavailable, "GET /api/v1/status", "")
	}
	harness.Exec(t, other, `ALTER DATABASE `+name+` ALLOW_CONNECTIONS true`)
	s.AwaitReadyz(s.Service, "200 ok")
}

func TestOutageReadyzTellsBusyFromReadOnly(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	s.Settings.Database.MaxConnections = 2
	s.Start()
	busy, release := context.WithCancel(t.Context())
	defer release()
	var held atomic.Int32
	for range 2 {
		go s.Store.Do(busy, nil, func(context.Context, *store.Tx) error { //nolint:errcheck // it is only to hold a connection
			held.Add(1)
			<-busy.Done()
			return nil
		})
	}
	s.Await("every connection is held", func() bool { return held.Load() == 2 })
	s.AwaitReadyz(s.Service, "200 ok")
	release()

	conn := s.SQL()
	harness.Exec(t, conn, `ALTER DATABASE `+conn.Config().Database+` SET default_transaction_read_only = on`)
	harness.Exec(t, conn,
		`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'muster'`)
	s.AwaitReadyz(s.Service, "503 PostgreSQL is read-only")
}
