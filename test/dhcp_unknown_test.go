package test

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// siteNotes leaves out the note on the socket buffer, which depends on the machine that runs the tests.
func (r *dhcpRelay) siteNotes() []string {
	return slices.DeleteFunc(r.Now().Notes, func(note string) bool { return strings.Contains(note, "socket's buffer") })
}

func TestARelayInNoSegmentIsNamed(t *testing.T) {
	t.Parallel()
	r, bmc := startDHCPSite(t), dhcpMAC(1)
	list := "bmc_mac_address,bmc_username,bmc_password,chassis_serial_number\n" + bmc.String() + ",root,secret,SN0001\n"
	_, err := r.Import(t.Context(), "list.csv", []byte(list), command.ImportOptions{})
	r.Must(err)

	r.silent("no_segment", r.discover(bmc, "127.9.0.1"))
	if e := r.endpoint(bmc); e.Reason != "unknown_relay" || !strings.Contains(e.Detail, "127.9.0.1") {
		t.Errorf("it is explained as %s: %s", e.Reason, e.Detail)
	}

	const unlisted = 100
	rows := `SELECT (SELECT count(*) FROM progress) + (SELECT count(*) FROM history) + (SELECT count(*) FROM addresses)`
	before := harness.Scan[int](t, r.SQL(), rows)
	for n := range unlisted {
		r.send(r.discover(dhcpMAC(100+n), net.IPv4(127, 10, byte(n), 1).String()))
	}
	r.awaitCount("no_segment", 1+unlisted)
	r.silent("no_segment", r.discover(bmc, "127.9.0.1"))
	if after := harness.Scan[int](t, r.SQL(), rows); after != before {
		t.Errorf("unlisted devices and a repeat left %d rows", after-before)
	}
	if notes := r.siteNotes(); len(notes) != 1 || !strings.Contains(notes[0], "relay 127.9.0.1") {
		t.Errorf("the status notes %q", notes)
	}

	// A second relay's copy of the exchange that got it a lease changes nothing.
	ip := r.lease(bmc, dhcpOOB)
	r.silent("no_segment", r.request(bmc, "127.9.0.1", ip))
	if e, notes := r.endpoint(bmc), r.siteNotes(); e.State != client.StateLeased || len(notes) > 0 {
		t.Errorf("with a lease it is %s, and the status notes %q", e.State, notes)
	}
}

func TestARenewalThatIsNotOnRecordKeepsAFreeAddress(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	r.exchange(dhcpv4.MessageTypeAck, r.renewal(dhcpMAC(1), "127.70.0.3"))
	r.exchange(dhcpv4.MessageTypeNak, r.renewal(dhcpMAC(2), "127.70.0.3"))
	r.exchange(dhcpv4.MessageTypeNak, r.renewal(dhcpMAC(2), "127.64.0.4")) // below reserve_first
	r.exchange(dhcpv4.MessageTypeNak, r.renewal(dhcpMAC(2), "127.71.0.9")) // reservations only
	r.wantLease(dhcpMAC(2), dhcpSmall, "127.70.0.2")
	r.wantLease(dhcpMAC(3), dhcpSmall, "127.70.0.4")
	if e := r.endpoint(dhcpMAC(1)); e.State != client.StateLeased || e.IP.String() != "127.70.0.3" {
		t.Errorf("the client is %s at %s", e.State, e.IP)
	}
	r.MustVerify()
}
