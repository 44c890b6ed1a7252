package test

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
)

// adminAddress returns that of the site's only host, or "" when it has none.
func (r *dhcpRelay) adminAddress() string {
	r.t.Helper()
	m, err := r.Machine(r.t.Context(), r.Fleet.Hosts()[0].MAC.String())
	r.Must(err)
	if !m.AdminIP.IsValid() {
		return ""
	}
	return m.AdminIP.String()
}

func TestDHCPServesThePrimaryPortAndNotADormantOne(t *testing.T) {
	t.Parallel()
	r := newDHCPRelay(t, harness.New(t, sim.Options{Hosts: 1, DPUs: 2}))
	host := r.Fleet.Hosts()[0]
	dormant := host.DPUs[1].PFMAC
	r.Start()
	// Before creation nothing tells the ports apart.
	early := r.lease(dormant, dhcpAdmin)
	r.ImportFleet()
	r.PowerOn()
	r.AwaitReady()

	r.wantLease(host.BootMAC, dhcpAdmin, r.adminAddress())
	r.silent("dormant", r.renewal(dormant, early))
	r.silent("dormant", r.discover(dormant, dhcpAdmin))
	r.silent("dormant", r.discover(dormant, dhcpOOB))

	admin := r.adminAddress()
	r.age(2 * time.Hour)
	r.wantLease(dhcpMAC(1), dhcpAdmin, early)
	r.wantLease(host.BootMAC, dhcpAdmin, admin)
}

func TestDHCPNeverLeavesAHostWithoutAnAdminAddress(t *testing.T) {
	t.Parallel()
	r := newDHCPRelay(t, harness.New(t, sim.Options{Hosts: 1, DPUs: 1}, dhcpSegments))
	r.Begin()
	r.AwaitReady()
	port := r.Fleet.Hosts()[0].BootMAC
	awaitAnother := func(old string) string {
		t.Helper()
		r.Await("the host has another admin address",
			func() bool { ip := r.adminAddress(); return ip != "" && ip != old })
		r.wantLease(port, dhcpAdmin, r.adminAddress())
		return r.adminAddress()
	}

	ip := r.lease(port, dhcpAdmin)
	r.decline(port, dhcpAdmin, ip)
	ip = awaitAnother(ip)

	for i := 2; i <= 6; i++ {
		r.wantLease(dhcpMAC(i), dhcpSmall, fmt.Sprintf("127.70.0.%d", i))
	}
	r.silent("segment_full", r.discover(port, dhcpSmall))
	awaitAnother(ip)

	if moved := r.lease(port, dhcpOOB); r.adminAddress() != moved {
		t.Errorf("the host has %q, and its boot port %s", r.adminAddress(), moved)
	}
}
