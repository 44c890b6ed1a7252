package test

import (
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/test/harness"
)

// The client must give up a transaction in mid-way, and the server must free its lock.
func TestOutageBySilenceOfPostgreSQL(t *testing.T) {
	t.Parallel()
	r := newDHCPSite(t)
	postgres := harness.LinkToPostgres(t, r.Settings.Database.URL)
	postgres.StartThrough(&r.Settings.Database.URL, func() { r.Start() })
	resume := r.stall(dhcpMAC(1))
	postgres.Silence(t)
	resume()
	r.lease(dhcpMAC(1), dhcpOOB)
	r.AwaitReadyz(r.Service, "200 ok")
	r.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
}

func TestOutageBySilenceOfNATS(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	nats := harness.LinkToNATS(t, s.Settings.NATS.URL)
	nats.StartThrough(&s.Settings.NATS.URL, func() { s.Start(server.RoleAPI) })
	nats.SetDown(true)
	nats.Silence(t)
	s.ImportFleet()
	s.AwaitReadyz(s.Service, "503 NATS is not connected")
	nats.Restore()
	s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
}
