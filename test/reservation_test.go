package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// reservationEntry returns a host's entry, which reserves ip unless that is empty.
func reservationEntry(mac inventory.MAC, ip string, nics ...harness.Entry) harness.Entry {
	e := harness.Entry{
		"bmc_mac_address": mac, "bmc_username": "root", "bmc_password": "secret",
		"chassis_serial_number": fmt.Sprintf("SN%X", mac[:]),
	}
	if ip != "" {
		e["bmc_ip_address"] = ip
	}
	if len(nics) > 0 {
		e["host_nics"] = nics
	}
	return e
}

func (r *dhcpRelay) tryImport(opts command.ImportOptions, entries ...harness.Entry) error {
	data, err := json.Marshal(map[string]any{"expected_machines": entries})
	if err == nil {
		_, err = r.Import(r.t.Context(), "site.json", data, opts)
	}
	return err
}

// mustImport replaces the inventory.
func (r *dhcpRelay) mustImport(entries ...harness.Entry) {
	r.t.Helper()
	r.Must(r.tryImport(command.ImportOptions{Replace: true}, entries...))
}

// stored returns all that an import can change, as text.
func (r *dhcpRelay) stored() (all string) {
	r.t.Helper()
	conn := r.SQL()
	defer conn.Close(r.t.Context())
	for _, table := range []string{"expected", "addresses", "free_spans", "progress"} {
		var rows string
		r.Must(conn.QueryRow(r.t.Context(), `SELECT coalesce(string_agg(t::text, ' ' ORDER BY t::text), '') FROM `+
			table+` t`).Scan(&rows))
		all += rows + "\n"
	}
	return all
}

// wantRefusal imports, as a dry run and then in earnest, entries that must be refused and change nothing.
func (r *dhcpRelay) wantRefusal(cause string, replace bool, entries ...harness.Entry) {
	r.t.Helper()
	before := r.stored()
	for _, dry := range []bool{true, false} {
		err := r.tryImport(command.ImportOptions{Replace: replace, DryRun: dry}, entries...)
		problems, ok := errors.AsType[expected.Problems](err)
		if !ok || !strings.Contains(problems.Error(), cause) || !strings.HasPrefix(problems[0].Where, "site.json: ") {
			r.t.Errorf("got %v, want a problem in site.json with %q", err, cause)
		}
	}
	if r.stored() != before {
		r.t.Errorf("the import refused with %q changed something", cause)
	}
}

func TestReservationsAreServedAndKeptFromOthers(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	// One segment's pool is still a span, and the other's is cut into values.
	r.wantLease(dhcpMAC(10), dhcpOOB, "127.64.0.5")
	r.offer(dhcpMAC(11), dhcpOOB)
	r.mustImport(
		reservationEntry(dhcpMAC(1), "127.70.0.2", harness.Entry{"mac_address": dhcpMAC(2), "fixed_ip": "127.70.0.4"}),
		reservationEntry(dhcpMAC(3), "127.70.0.6"),
		reservationEntry(dhcpMAC(4), "127.64.0.6"), // only offered so far
		reservationEntry(dhcpMAC(5), "127.64.0.7"),
		reservationEntry(dhcpMAC(6), "127.64.0.2"), // below reserve_first
	)
	r.exchange(dhcpv4.MessageTypeNak, r.request(dhcpMAC(11), dhcpOOB, "127.64.0.6"))
	r.wantLease(dhcpMAC(11), dhcpOOB, "127.64.0.8")
	r.wantLease(dhcpMAC(12), dhcpSmall, "127.70.0.3")
	r.wantLease(dhcpMAC(13), dhcpSmall, "127.70.0.5")
	if notes := r.siteNotes(); len(notes) != 1 || !strings.Contains(notes[0], "small is full") {
		t.Errorf("status notes %q", notes)
	}
	r.age(48 * time.Hour)
	r.wantLease(dhcpMAC(1), dhcpSmall, "127.70.0.2")
	r.wantLease(dhcpMAC(2), dhcpSmall, "127.70.0.4")
	r.wantLease(dhcpMAC(4), dhcpOOB, "127.64.0.6")
	r.wantLease(dhcpMAC(6), dhcpOOB, "127.64.0.2")
}

func TestReservationConflictsChangeNothing(t *testing.T) {
	t.Parallel()
	r, mac := startDHCPSite(t), dhcpMAC(9)
	r.mustImport(reservationEntry(dhcpMAC(1), "127.70.0.6",
		harness.Entry{"mac_address": dhcpMAC(2), "fixed_ip": "127.65.0.9"}), reservationEntry(dhcpMAC(3), ""))
	r.wantLease(dhcpMAC(3), dhcpSmall, "127.70.0.2")
	r.age(2 * time.Hour)
	r.wantLease(dhcpMAC(4), dhcpSmall, "127.70.0.3")
	r.decline(dhcpMAC(5), dhcpSmall, r.lease(dhcpMAC(5), dhcpSmall))

	innocent := reservationEntry(dhcpMAC(8), "127.64.0.50")
	for ip, cause := range map[string]string{
		"127.70.0.0": "gateway, network or broadcast",
		"127.70.0.1": "gateway, network or broadcast",
		"127.70.0.7": "gateway, network or broadcast",
		"127.70.0.2": "is kept for " + dhcpMAC(3).String(),
		"127.70.0.3": "is leased to " + dhcpMAC(4).String(),
		"127.70.0.4": "may be in use",
		"127.70.0.6": "is reserved for " + dhcpMAC(1).String(),
	} {
		r.wantRefusal(cause, false, innocent, reservationEntry(mac, ip))
	}
	r.wantRefusal("already has 127.65.0.9", false, innocent,
		reservationEntry(mac, "", harness.Entry{"mac_address": dhcpMAC(2), "fixed_ip": "127.65.0.10"}))

	before := r.stored()
	r.Must(r.tryImport(command.ImportOptions{Replace: true, DryRun: true}, innocent))
	if r.stored() != before {
		t.Error("a dry run changed something")
	}
}

func TestReservationLosesToALeaseThatIsBeingCommitted(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	ip := r.offer(dhcpMAC(1), dhcpOOB)
	tx, err := r.SQL().Begin(t.Context())
	r.Must(err)
	_, err = tx.Exec(t.Context(), `UPDATE addresses SET leased_at = now(), expires_at = now() + '1h'`)
	r.Must(err)
	imported := make(chan error, 1)
	go func() { imported <- r.tryImport(command.ImportOptions{}, reservationEntry(dhcpMAC(2), ip)) }()
	r.awaitLockWait()
	r.Must(tx.Commit(t.Context()))
	if err := <-imported; err == nil || !strings.Contains(err.Error(), "is leased to") {
		t.Errorf("the import of a leased address ended with %v", err)
	}
}

func TestReservationsChangeHandsOnlyAfterTheLease(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	a, b, newBoard := dhcpMAC(1), dhcpMAC(2), dhcpMAC(3)
	const x, y = "127.70.0.2", "127.70.0.3"
	r.mustImport(reservationEntry(a, y), reservationEntry(b, x))
	r.mustImport(reservationEntry(a, x), reservationEntry(b, y))
	r.wantLease(a, dhcpSmall, x)
	r.wantLease(b, dhcpSmall, y)

	r.wantRefusal("is leased to "+a.String(), true, reservationEntry(a, y), reservationEntry(b, x))
	r.wantRefusal("is leased to "+a.String(), true, reservationEntry(newBoard, x), reservationEntry(b, y))
	r.age(2 * time.Hour)
	r.mustImport(reservationEntry(a, y), reservationEntry(b, x))
	r.exchange(dhcpv4.MessageTypeNak, r.renewal(a, x))
	r.wantLease(a, dhcpSmall, y)

	r.release(a, y)
	r.mustImport(reservationEntry(newBoard, y), reservationEntry(b, x))
	r.wantLease(newBoard, dhcpSmall, y)
}

func TestReservationTakesOverFromADynamicLease(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	stays, moves := dhcpMAC(1), dhcpMAC(2)
	r.wantLease(stays, dhcpSmall, "127.70.0.2")
	r.wantLease(moves, dhcpSmall, "127.70.0.3")
	r.mustImport(reservationEntry(stays, "127.70.0.2"), reservationEntry(moves, "127.70.0.6"))
	r.exchange(dhcpv4.MessageTypeAck, r.renewal(stays, "127.70.0.2"))
	r.exchange(dhcpv4.MessageTypeNak, r.renewal(moves, "127.70.0.3"))
	r.wantLease(moves, dhcpSmall, "127.70.0.6")
	r.wantLease(dhcpMAC(3), dhcpSmall, "127.70.0.4") // the old lease still runs
}

func TestReservationRemoval(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	leased, unused, dropped := dhcpMAC(1), dhcpMAC(2), dhcpMAC(3)
	r.mustImport(reservationEntry(leased, "127.70.0.2"), reservationEntry(unused, "127.70.0.3"),
		reservationEntry(dropped, "127.70.0.4"))
	r.wantLease(leased, dhcpSmall, "127.70.0.2")
	r.mustImport(reservationEntry(leased, ""), reservationEntry(unused, ""))

	r.exchange(dhcpv4.MessageTypeAck, r.renewal(leased, "127.70.0.2"))
	if e := r.endpoint(unused); e.Reason != reason.AwaitingDHCP || e.IP.IsValid() {
		t.Errorf("the BMC that lost its address has %q at %s", e.Reason, e.IP)
	}
	if e := r.endpoint(dropped); e.State != "" {
		t.Errorf("the removed entry is still listed, as %s", e.State)
	}
	r.wantLease(dhcpMAC(4), dhcpSmall, "127.70.0.3")
	r.wantLease(dhcpMAC(5), dhcpSmall, "127.70.0.4")
}

func TestReservationOnlySegment(t *testing.T) {
	t.Parallel()
	r, mac := startDHCPSite(t), dhcpMAC(1)
	r.mustImport(reservationEntry(mac, ""))
	r.silent("no_reservation", r.discover(dhcpMAC(2), dhcpFixed))
	r.silent("no_reservation", r.discover(mac, dhcpFixed))
	known, unlisted := r.endpoint(mac), r.endpoint(dhcpMAC(2))
	if known.Reason != reason.NoReservation || unlisted.State != "" {
		t.Errorf("the expected BMC has the reason %q, and the unlisted device the state %q",
			known.Reason, unlisted.State)
	}
	r.mustImport(reservationEntry(mac, "127.71.0.9"))
	r.wantLease(mac, dhcpFixed, "127.71.0.9")
	r.mustImport(reservationEntry(mac, ""))
	r.exchange(dhcpv4.MessageTypeNak, r.renewal(mac, "127.71.0.9"))
	r.silent("no_reservation", r.discover(mac, dhcpFixed))
}

func TestReservationTroubleIsStoredUntilTheNextACK(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	host, dpu := dhcpMAC(1), dhcpMAC(2)
	r.mustImport(reservationEntry(host, "127.70.0.2",
		harness.Entry{"mac_address": dpu, "nic_type": "bmc", "fixed_ip": "127.70.0.3"}))
	for mac, ip := range map[inventory.MAC]string{host: "127.70.0.2", dpu: "127.70.0.3"} {
		wantReason := func(want reason.Reason) {
			t.Helper()
			if e := r.endpoint(mac); e.Reason != want || e.IP.String() != ip {
				t.Errorf("%s has %q at %s, want %q at %s", mac, e.Reason, e.IP, want, ip)
			}
		}
		r.wantLease(mac, dhcpSmall, ip)
		r.silent("wrong_segment", r.discover(mac, dhcpOOB))
		wantReason(reason.ReservationMismatch)
		r.exchange(dhcpv4.MessageTypeAck, r.renewal(mac, ip))
		wantReason("")
		r.decline(mac, dhcpSmall, ip)
		wantReason(reason.AddressInUse)
		r.wantLease(mac, dhcpSmall, ip)
		wantReason("")
	}
}

func TestReservationIsExploredWithoutDHCP(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3})
	hosts := s.Fleet.Hosts()
	hosts[0].SetAddr(netip.MustParseAddr("127.64.0.5")) // the first that the third would get
	hosts[1].SetAddr(netip.MustParseAddr("127.99.0.5")) // in no segment
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		if b != hosts[2] {
			e["bmc_ip_address"] = b.Addr().String()
		}
	})
	s.AwaitReady()
	segment, ip := s.Of(hosts[1]).Segment, hosts[2].Addr().String()
	if segment != "static-assignments" || ip != "127.64.0.6" {
		t.Errorf("the outsider is in segment %q, and the dynamic BMC at %s", segment, ip)
	}
}

func TestReservationsAloneIngestASiteWithDHCPOff(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 2})
	s.Settings.DHCP.Enabled = false
	delete(s.Settings.Networks, "oob")
	for i, b := range s.Fleet.BMCs() {
		b.SetAddr(netip.AddrFrom4([4]byte{127, 99, 0, byte(10 + i)}))
	}
	s.Start()
	s.ImportFleet(func(b *sim.BMC, e harness.Entry) {
		var nics []harness.Entry
		for _, dpu := range b.DPUs {
			nics = append(nics, harness.Entry{"mac_address": dpu.MAC, "nic_type": "bmc", "fixed_ip": dpu.Addr()})
		}
		e["bmc_ip_address"], e["host_nics"] = b.Addr(), nics
	})
	s.AwaitReady()
	if s.Service.DHCP.IsValid() {
		t.Errorf("DHCP listens on %s", s.Service.DHCP)
	}
}
