package test

import (
	"net/netip"
	"strings"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/test/harness/poll"
)

// These are further cases of TestAddressesInUse, in which no recent check is at hand.

func (s *routedSite) expect(client int) {
	s.t.Helper()
	s.server.Run(s.t, "env", "MUSTER_BMC_PASSWORD=secret", s.binary, "expected", "add", dhcpMAC(client).String(),
		"--serial", "SN0001", "--username", "root", "--password")
}

// leaveOffers has unlisted devices ask for addresses that they never take up, and makes those offers as old as age
// says.
func (s *routedSite) leaveOffers(unlisted int, age string) {
	s.t.Helper()
	for n := range unlisted {
		s.exchange(67, s.packet(dhcpv4.MessageTypeDiscover, dhcpMAC(100+n), rackRelay))
	}
	s.ageOffers(age)
}

func (s *routedSite) ageOffers(age string) {
	s.t.Helper()
	s.exec(s.databaseURL(s.database), "UPDATE addresses SET reclaim_at = now() + interval '1 hour', "+
		"offered_at = now() - interval '"+age+"' + (ip - '10.1.0.0') * interval '1 millisecond'")
}

func notLeasedWithoutARoute(s *routedSite) {
	s.plugIn("10.1.0.2")
	s.server.Run(s.t, "ip", "route", "delete", "10.0.0.0/8")
	s.serve(routedConfig + rackSegment)
	s.expect(1)
	s.awaitNote("no route to segment rack")
	poll.Until(s.t, "the BMC's wait is explained", func() bool {
		discover := s.packet(dhcpv4.MessageTypeDiscover, dhcpMAC(1), rackRelay)
		_, err := s.relay.WriteToUDPAddrPort(discover.ToBytes(), netip.MustParseAddrPort("10.0.0.2:67"))
		s.must(err)
		explained := s.server.Run(s.t, s.binary, "explain", dhcpMAC(1).String(), "-o", "json")
		if strings.Contains(explained, "10.1.0.2") {
			s.t.Fatalf("it was given the address that is in use: %s", explained)
		}
		return strings.Contains(explained, "address_unchecked")
	})
	s.server.Run(s.t, "ip", "route", "add", "10.0.0.0/8", "via", "10.0.0.1")
	s.wantLease(1, "10.1.0.3")
}

func foundAmongOldOffers(s *routedSite) {
	s.serve(routedConfig + strings.Replace(rackSegment, "/28", "/29", 1))
	s.expect(1)
	s.leaveOffers(5, "10 minutes")
	s.plugIn("10.1.0.2")
	s.wantLease(1, "10.1.0.3")
	s.server.Run(s.t, s.binary, "verify")
}

// A flood uses up checked addresses as fast as they come. Here a route that forbids the checks has that effect.
func leaveKnownHardwareAnOffer(s *routedSite) {
	stop := s.serve(routedConfig + rackSegment)
	s.expect(1)
	s.leaveOffers(1, "0 seconds")
	stop()
	s.server.Run(s.t, "ip", "route", "add", "prohibit", "10.1.0.0/32")
	s.serve(routedConfig + rackSegment)
	s.awaitNote("cannot be checked")
	s.ageOffers("6 seconds")
	s.wantLease(1, "10.1.0.2")
}
