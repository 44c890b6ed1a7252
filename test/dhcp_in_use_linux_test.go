package test

import (
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/test/harness/poll"
)

func TestAddressesInUse(t *testing.T) {
	t.Parallel()
	postgres := startSocketPostgres(t)
	for name, test := range map[string]func(*routedSite){
		"are not leased by root":                      notLeasedByRoot,
		"are not leased without privileges":           notLeasedWithoutPrivileges,
		"stay with their holders after a restore":     keptAfterRestore,
		"return to the pool once free":                returnOnceFree,
		"are found among those that return":           foundAmongReturned,
		"are told from a firewall's answers":          toldFromFirewall,
		"are no host's admin address":                 noAdminAddress,
		"do not keep two replicas from a large burst": burstOnTwoReplicas,
		"are not leased without a route":              notLeasedWithoutARoute,
		"are found among old offers":                  foundAmongOldOffers,
		"leave known hardware an offer to take back":  leaveKnownHardwareAnOffer,
	} {
		t.Run(name, func(t *testing.T) { test(newRoutedSite(t, postgres)) })
	}
}

// plugInThree adds a device that filters nothing, one that only serves Redfish, and one that only answers pings.
func plugInThree(s *routedSite) {
	for _, ip := range []string{"10.1.0.2", "10.1.0.3", "10.1.0.5"} {
		s.plugIn(ip)
	}
	s.filter(s.devices, "input", "ip daddr 10.1.0.3 ip protocol icmp drop", "ip daddr 10.1.0.5 ip protocol tcp drop")
	var (
		redfish net.Listener
		err     error
	)
	s.devices.Within(s.t, func() { redfish, err = net.Listen("tcp4", "10.1.0.3:443") })
	s.must(err)
	s.t.Cleanup(func() { _ = redfish.Close() })
}

func notLeasedByRoot(s *routedSite) {
	plugInThree(s)
	s.serve(routedConfig + rackSegment)
	s.wantLease(1, "10.1.0.4")
	// The router has been asked for the next address before any client has.
	if neighbours := s.router.Run(s.t, "ip", "neighbour"); !strings.Contains(neighbours, "10.1.0.6 ") {
		s.t.Errorf("10.1.0.6 was not probed ahead of need:\n%s", neighbours)
	}
	s.wantLease(2, "10.1.0.6")
	s.awaitNote("10.1.0.2, 10.1.0.3, 10.1.0.5")
	if used := s.status().Segments[0].Used; used != 5 {
		s.t.Errorf("%d addresses count as used, want 5", used)
	}
	if s.hasNote("rmem_max") {
		s.t.Error("root did not get the whole socket buffer")
	}

	// The operator lists one of the devices at its address.
	s.server.Run(s.t, "env", "MUSTER_BMC_PASSWORD=secret", s.binary, "expected", "add", dhcpMAC(9).String(),
		"--ip", "10.1.0.3", "--serial", "STATIC1", "--username", "root", "--password")
	s.awaitNote("10.1.0.2, 10.1.0.5")
	s.server.Run(s.t, s.binary, "verify")
}

func notLeasedWithoutPrivileges(s *routedSite) {
	plugInThree(s)
	s.unprivileged = true
	stop := s.serve(routedConfig + rackSegment) // a new namespace lets no group ping
	s.wantLease(1, "10.1.0.4")
	s.awaitNote("10.1.0.2, 10.1.0.3")

	limit, err := os.ReadFile("/proc/sys/net/core/rmem_max")
	s.must(err)
	most, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	s.must(err)
	if noted := s.hasNote("net.core.rmem_max=8388608"); noted != (most < 8<<20) {
		s.t.Errorf("with rmem_max at %d, the capped buffer is noted: %t", most, noted)
	}

	stop()
	s.server.Run(s.t, "sh", "-c", "echo 0 0 >/proc/sys/net/ipv4/ping_group_range")
	s.serve(routedConfig + rackSegment)
	s.wantLease(2, "10.1.0.6")
}

func keptAfterRestore(s *routedSite) {
	stop := s.serve(routedConfig + rackSegment)
	s.wantLease(1, "10.1.0.2")
	stop()
	backup := s.copyDatabase(s.database)
	stop = s.serve(routedConfig + rackSegment)
	s.wantLease(2, "10.1.0.3")
	s.plugIn("10.1.0.3")
	stop()

	s.database = backup
	s.serve(routedConfig + rackSegment)
	s.wantLease(3, "10.1.0.4")
	s.awaitNote("10.1.0.3")
	rebind := s.packet(dhcpv4.MessageTypeRequest, dhcpMAC(2), rackRelay)
	rebind.ClientIPAddr = net.ParseIP("10.1.0.3")
	if reply := s.exchange(67, rebind)[rebind.TransactionID]; reply.YourIPAddr.String() != "10.1.0.3" {
		s.t.Errorf("the holder got %s", reply.Summary())
	}
	if s.hasNote("10.1.0.3") {
		s.t.Error("its address still counts as used without a lease")
	}
	s.server.Run(s.t, s.binary, "verify")
}

func returnOnceFree(s *routedSite) {
	s.plugIn("10.1.0.2")
	s.plugIn("10.1.0.3")
	s.serve(routedConfig + `lease_time = "5s"` + strings.Replace(rackSegment, "/28", "/29", 1))
	s.awaitNote("10.1.0.2, 10.1.0.3")
	s.devices.Run(s.t, "ip", "address", "delete", "10.1.0.2/32", "dev", "rack")
	// Skip most of the checks that it takes. The device that stays must start again from none each time.
	poll.Until(s.t, "10.1.0.2 is free", func() bool {
		s.exec(s.databaseURL(s.database), "UPDATE occupied_addresses SET silences = 8 WHERE silences = 0")
		return !s.hasNote("10.1.0.2")
	})
	got := s.leaseAt(67, rackRelay, 1, 2, 3, 4)
	slices.Sort(got)
	if want := []string{"10.1.0.2", "10.1.0.4", "10.1.0.5", "10.1.0.6"}; !slices.Equal(got, want) {
		s.t.Errorf("leased %v, want %v", got, want)
	}
}

func foundAmongReturned(s *routedSite) {
	s.serve(routedConfig + rackSegment)
	s.wantLease(1, "10.1.0.2")
	// The client keeps its address as a static one, and its lease runs out.
	s.plugIn("10.1.0.2")
	s.exec(s.databaseURL(s.database), "UPDATE addresses SET expires_at = now(), reclaim_at = now()")
	poll.Until(s.t, "the lease is reclaimed", func() bool { return s.status().Phases["dhcp"].Done == 0 })
	s.wantLease(2, "10.1.0.3")
	s.awaitNote("10.1.0.2")
}

func toldFromFirewall(s *routedSite) {
	s.plugIn("10.1.0.2")
	s.filter(s.router, "forward", "tcp dport 443 reject with tcp reset")
	s.serve(routedConfig + rackSegment)
	s.wantLease(1, "10.1.0.3")
	s.awaitNote("something refuses connections for 10.1.0.0")
}

func noAdminAddress(s *routedSite) {
	s.plugIn("10.1.0.2")
	s.serve(`
[dhcp]
listen = "127.0.0.1:6767"
server_address = "127.0.0.1"
relay_port = 6768
[site_explorer]
override_target_port = 8443
[networks.oob]
type = "underlay"
prefix = "127.64.0.0/24"
gateway = "127.64.0.1"
`+strings.Replace(rackSegment, "underlay", "admin", 1), "--roles", "dhcp,explorer,preingest,identify,creator")
	s.server.Start(s.t, s.binary, "sim", "--hosts", "1", "--dpus", "1", "--import")
	poll.Until(s.t, "the host is created", func() bool { return s.status().Machines["host"].Created == 1 })
	machines := s.server.Run(s.t, s.binary, "machines", "list", "-o", "json")
	if !strings.Contains(machines, `"10.1.0.3"`) {
		s.t.Errorf("want the admin address 10.1.0.3 in %s", machines)
	}
}

func burstOnTwoReplicas(s *routedSite) {
	const clients = 1500
	// The router itself uses an address beyond those that are checked before the burst.
	s.router.Run(s.t, "ip", "address", "add", "10.4.3.7/32", "dev", "lo")
	s.serve(routedConfig + hallSegment)
	s.serve(routedConfig + "listen = \":6767\"\n[api]\nlisten = \"127.0.0.1:8081\"\n" + hallSegment)
	ips := slices.Concat(s.leaseAt(67, hallRelay, 0), s.leaseAt(6767, hallRelay, 1))
	var burst []int
	for n := 2; n < clients; n++ {
		burst = append(burst, n)
	}
	began := time.Now()
	ips = append(ips, s.leaseAt(67, hallRelay, burst...)...)
	s.t.Logf("%d clients were served in %s", len(burst), time.Since(began))
	// The other replica has checked only addresses that are now gone.
	ips = append(ips, s.leaseAt(6767, hallRelay, clients)...)
	slices.Sort(ips)
	if distinct := len(slices.Compact(ips)); distinct != clients+1 || slices.Contains(ips, "10.4.3.7") {
		s.t.Errorf("%d addresses for %d clients; the one in use is among them: %t",
			distinct, clients+1, slices.Contains(ips, "10.4.3.7"))
	}
	s.server.Run(s.t, s.binary, "verify")
}
