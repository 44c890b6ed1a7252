//go:build !race

package scale

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// This test fills the machine, so it is not parallel.
func TestAFullSiteOnEightConnections(t *testing.T) {
	const hosts, bmcs, connections = 4500, 13_500, 8
	s := harness.New(t, sim.Options{})
	s.Settings.Database.MaxConnections = connections
	sh := s.ReplicaShell()
	bmcPort, relayPort := harness.FreePort(t), harness.FreePort(t)
	sh.Set("MUSTER_SITE_EXPLORER_OVERRIDE_TARGET_PORT", bmcPort)
	sh.Set("MUSTER_DHCP_RELAY_PORT", relayPort)
	serve := sh.Serve()
	// The same seed gives the same fleet, so the inventory can be in before the first packet.
	fleet, err := sim.New(sim.Options{Hosts: hosts, DPUs: 2, Seed: 1})
	sh.Must(err)
	sh.ImportFleet(fleet)
	sh.Must(fleet.Close())

	simulator := sh.Start(fmt.Sprintf("sim --hosts %d --dpus 2 --seed 1 --outstanding -1 --port %d --relay-port %d --dhcp-server %s",
		hosts, bmcPort, relayPort, s.Settings.DHCP.Listen))
	// Each step has a time limit of its own, so a slow machine passes and a stall does not.
	conn, peak := s.SQL(), 0
	const ready = `SELECT coalesce(sum(n), 0) FROM (TABLE counts UNION ALL TABLE count_deltas) c WHERE scope = 'machines' AND state = 'ready'`
	for done := 0; done < bmcs; {
		before := done
		serve.Await("more machines are ready", func() bool {
			time.Sleep(time.Second / 2) // the cores are needed elsewhere
			peak = max(peak, harness.Scan[int](t, conn,
				`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'muster'`))
			done = harness.Scan[int](t, conn, ready)
			return done > before
		})
	}
	if peak > connections {
		t.Errorf("it held %d connections", peak)
	}
	sh.Run(0, "wait --timeout 1m").Prints("All 4500 expected are ready")
	status := harness.Printed[client.Status](sh.Run(0, "status -o json"))
	readyHosts, readyDPUs := status.Machines[inventory.KindHost].Ready, status.Machines[inventory.KindDPU].Ready
	if readyHosts != hosts || readyDPUs != bmcs-hosts {
		t.Errorf("%d hosts and %d DPUs are ready, want %d and %d", readyHosts, readyDPUs, hosts, bmcs-hosts)
	}
	sh.Run(0, "verify").Prints("consistent")
	simulator.Signal(syscall.SIGINT).Exit(0).Prints("BMCs with an address: 13500 of 13500")
}
