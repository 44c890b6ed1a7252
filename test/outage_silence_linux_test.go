package test

import (
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/internal/lab/sim"
	service "github.com/muster/muster/internal/server"
	"github.com/muster/muster/test/harness"
)

// silence loses the link's connections as a firewall that forgets them does: nothing more
// arrives, not even an acknowledgement, and neither end is told. New connections work.
func (l *link) silence(t *testing.T) {
	dropAll := &unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	l.each(func(near *net.TCPConn, far net.Conn) {
		delete(l.conns, near)
		t.Cleanup(func() { _, _ = near.Close(), far.Close() })
		raw, err := near.SyscallConn()
		if err == nil {
			_ = far.SetReadDeadline(time.Now()) // ends the copy towards the client
			_ = raw.Control(func(fd uintptr) {
				err = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, dropAll)
			})
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

// The client must give up a transaction in mid-way, and the server must free its lock.
func TestOutageBySilenceOfPostgreSQL(t *testing.T) {
	t.Parallel()
	r := newDHCPSite(t)
	postgres := linkToPostgres(t, r.Site)
	postgres.startThrough(&r.Settings.Database.URL, func() { r.Start() })
	resume := r.stall(dhcpMAC(1))
	postgres.silence(t)
	resume()
	r.lease(dhcpMAC(1), dhcpOOB)
	awaitReadyz(r.Site, r.Service.API, "200 ok")
	awaitSQLTruth(r.Site, `NOT EXISTS (SELECT FROM outbox)`)
}

func TestOutageBySilenceOfNATS(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	nats := linkToNATS(t, s)
	nats.startThrough(&s.Settings.NATS.URL, func() { s.Start(service.RoleAPI) })
	nats.setDown(true)
	nats.silence(t)
	s.ImportFleet()
	awaitReadyz(s, s.Service.API, "503 NATS is not connected")
	nats.mend()
	awaitSQLTruth(s, `NOT EXISTS (SELECT FROM outbox)`)
}
