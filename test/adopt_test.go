package test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/adopt"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

const adoptPassword = "one for the lab"

// adoptSite starts a site whose hosts share a password, and returns a shell that has it.
func adoptSite(t *testing.T, fleet sim.Options) (*harness.Site, *harness.Shell) {
	s := harness.New(t, fleet)
	for _, b := range s.Fleet.BMCs() {
		if b.Kind != inventory.KindDPU {
			b.SetPassword(adoptPassword)
		}
	}
	sh := harness.NewShell(t)
	s.Start()
	sh.Set("MUSTER_SERVER", s.Service.API)
	sh.Set("MUSTER_BMC_PASSWORD", adoptPassword)
	return s, sh
}

func adoptAt(bmcs ...*sim.BMC) (words string) {
	for _, b := range bmcs {
		words += " " + b.Addr().String()
	}
	return words
}

// adoptRun adopts as root, and returns the items by address.
func adoptRun(sh *harness.Shell, code int, words string) (map[netip.Addr]adopt.Item, map[adopt.Outcome]int) {
	sh.T.Helper()
	c := sh.Run(code, "expected adopt -o json --username root "+words)
	if strings.Contains(c.Stdout.String()+c.Stderr.String(), adoptPassword) {
		sh.T.Errorf("it shows the password: %s", c)
	}
	result, items := harness.Printed[labResult](c), map[netip.Addr]adopt.Item{}
	for _, item := range result.Items {
		items[item.IP] = item
	}
	return items, result.Counts
}

func adoptWants(t *testing.T, item adopt.Item, outcome adopt.Outcome, detail string) {
	t.Helper()
	if item.Outcome != outcome || !strings.Contains(item.Detail, detail) {
		t.Errorf("got %+v, want %s with %q", item, outcome, detail)
	}
}

func TestAdoptLocksNoAccount(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t, sim.Options{Hosts: 8})
	hosts := s.Fleet.Hosts()
	labAddresses(hosts...)
	sh.Set("MUSTER_BMC_PASSWORD", "wrong")
	items, counts := adoptRun(sh, 1, adoptAt(hosts...)+adoptAt(hosts...))
	if counts[adopt.Failed] != 3 || counts[adopt.NotTried] != 5 || s.Fleet.Stats().FailedLogins != 3 {
		t.Fatalf("want it to stop after three: %+v", items)
	}
	var once, spent *sim.BMC
	for _, b := range hosts {
		if b.Stats().FailedLogins == 1 {
			adoptWants(t, items[b.Addr()], adopt.Failed, "rejected the login")
			once, spent = b, once
		} else {
			adoptWants(t, items[b.Addr()], adopt.NotTried, "3 BMCs in a row")
		}
	}
	adoptRun(sh, 1, adoptAt(spent))
	items, _ = adoptRun(sh, 1, adoptAt(spent))
	adoptWants(t, items[spent.Addr()], adopt.NotTried, "none is sent before")

	sh.Set("MUSTER_BMC_PASSWORD", adoptPassword)
	items, counts = adoptRun(sh, 1, adoptAt(hosts...))
	if counts[adopt.Adopted] != 7 || items[spent.Addr()].Outcome != adopt.NotTried {
		t.Errorf("want all but the one whose budget is spent: %+v", items)
	}
	harness.Exec(t, s.SQL(), "UPDATE adoption_attempts SET last_at = last_at - interval '1 day'")
	items, counts = adoptRun(sh, 0, adoptAt(hosts...))
	if counts[adopt.Skipped] != 7 || items[spent.Addr()].Outcome != adopt.Adopted {
		t.Errorf("after the cool-down: %+v", items)
	}
	s.AwaitReady()
	if s.Fleet.Stats().Lockouts > 0 || s.Fleet.Stats().FailedLogins != 4 {
		t.Errorf("the fleet counts %+v", s.Fleet.Stats())
	}
}

func TestAdoptAndTheExplorerShareABudget(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t, sim.Options{Hosts: 3})
	hosts := s.Fleet.Hosts()
	labAddresses(hosts...)
	twice, once, corrected := hosts[0], hosts[1], hosts[2]
	add := func(b *sim.BMC) {
		sh.Run(0, fmt.Sprintf("expected add %s --ip %s --serial %s --username root --password",
			b.MAC, b.Addr(), b.ServiceTag))
	}
	sh.Set("MUSTER_BMC_PASSWORD", "wrong")
	adoptRun(sh, 1, adoptAt(hosts...))
	adoptRun(sh, 1, adoptAt(twice))
	for _, b := range []*sim.BMC{twice, once} {
		sh.Set("MUSTER_BMC_PASSWORD", "wrong too")
		add(b)
		s.AwaitReason(b, reason.Unauthorized)
		sh.Set("MUSTER_BMC_PASSWORD", "wrong again")
		sh.Run(0, fmt.Sprintf("expected set %s --password", b.MAC))
	}
	sh.Set("MUSTER_BMC_PASSWORD", adoptPassword)
	add(corrected)
	s.AwaitState(client.StateReady, corrected)
	s.AwaitQuiet()
	for _, b := range []*sim.BMC{twice, once} {
		if stats := b.Stats(); stats.FailedLogins != 2 || stats.Lockouts > 0 {
			t.Errorf("%s counts %+v, want two failed logins in all", b.MAC, stats)
		}
	}
}

func TestFailedLoginsOutliveTheirEntry(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t, sim.Options{Hosts: 5})
	hosts := s.Fleet.Hosts()
	removed, moved, renamed, returned, leased := hosts[0], hosts[1], hosts[2], hosts[3], hosts[4]
	labAddresses(hosts[:4]...)
	add := func(b *sim.BMC) {
		line := fmt.Sprintf("expected add %s --serial %s --username root --password", b.MAC, b.ServiceTag)
		if b != leased {
			line += " --ip " + b.Addr().String()
		}
		sh.Run(0, line)
	}
	sh.Set("MUSTER_BMC_PASSWORD", "wrong")
	for _, b := range hosts {
		add(b)
	}
	s.PowerOn()
	for _, b := range hosts {
		s.AwaitReason(b, reason.Unauthorized)
	}
	for _, b := range []*sim.BMC{removed, returned, leased} {
		sh.Run(0, fmt.Sprint("expected remove ", b.MAC))
	}
	sh.Run(0, fmt.Sprint("endpoints delete ", leased.MAC))
	sh.Run(0, fmt.Sprint("expected set ", moved.MAC, " --ip 127.64.9.200"))
	sh.Run(0, fmt.Sprint("expected set ", renamed.MAC, " --mac 02:00:00:00:00:01"))
	for _, want := range []adopt.Outcome{adopt.Failed, adopt.NotTried} {
		if items, counts := adoptRun(sh, 1, adoptAt(removed, moved, leased)); counts[want] != 3 {
			t.Errorf("want each %s: %+v", want, items)
		}
	}
	sh.Set("MUSTER_BMC_PASSWORD", "wrong too")
	s.AwaitQuiet()
	sh.Run(0, "expected set 02:00:00:00:00:01 --password")

	// Its one failure does not count twice, so the right password still gets a try.
	sh.Set("MUSTER_BMC_PASSWORD", adoptPassword)
	add(returned)
	s.AwaitState(client.StateReady, returned)
	s.AwaitQuiet()
	for _, b := range []*sim.BMC{removed, moved, renamed, leased} {
		if stats := b.Stats(); stats.FailedLogins != 2 || stats.Lockouts > 0 {
			t.Errorf("%s counts %+v, want two failed logins in all", b.MAC, stats)
		}
	}
}

func TestAdoptLeases(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t, sim.Options{Hosts: 4, DPUs: 1})
	hosts := s.Fleet.Hosts()
	mistyped := hosts[3].MAC
	mistyped[3] ^= 0x40
	sh.Run(0, fmt.Sprint("expected add ", mistyped, " --username root --serial ", hosts[3].ServiceTag))
	s.PowerOn()
	for _, b := range hosts {
		s.AwaitReason(b, reason.MissingCredentials)
		s.AwaitReason(b.DPUs[0], reason.DPUUnclaimed)
	}
	dpu := hosts[0].DPUs[0]
	items, _ := adoptRun(sh, 0, fmt.Sprint(hosts[0].MAC, " ", dpu.MAC, " --login-to-dpus", adoptAt(hosts[1])))
	adoptWants(t, items[dpu.Addr()], adopt.Skipped, "needs no entry")
	items, counts := adoptRun(sh, 1, "--all-leases")
	if len(items) != 2 || counts[adopt.Adopted] != 1 || items[hosts[2].Addr()].MAC != hosts[2].MAC {
		t.Errorf("want the one that is left, and the mistyped one: %+v", items)
	}
	fix := fmt.Sprint("expected set ", mistyped, " --mac ", hosts[3].MAC)
	adoptWants(t, items[hosts[3].Addr()], adopt.NotTried, fix)
	sh.Run(0, fix)
	s.AwaitReady()
	for _, e := range harness.Printed[client.Page[inventory.Expected]](sh.Run(0, "expected list -o json")).Items {
		if e.BMCIP.IsValid() || e.Kind != inventory.KindHost {
			t.Errorf("want a host with no reservation: %+v", e)
		}
	}
	if n := s.Fleet.Stats().FailedLogins; n > 0 {
		t.Errorf("%d logins failed", n)
	}
}

func TestAdoptStaticDPUs(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t, sim.Options{Hosts: 3, DPUs: 2})
	labAddresses(s.Fleet.BMCs()...)
	a, b, c := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1], s.Fleet.Hosts()[2]
	early, changed := b.DPUs[0], c.DPUs[0]
	changed.SetPassword(adoptPassword)

	items, _ := adoptRun(sh, 1, adoptAt(early))
	adoptWants(t, items[early.Addr()], adopt.Failed, "adopt it with its host")
	for _, flags := range []string{" --dry-run", ""} {
		items, _ = adoptRun(sh, 0, adoptAt(a.DPUs[0], a, a.DPUs[1], b)+flags)
		adoptWants(t, items[a.DPUs[1].Addr()], adopt.Adopted, "as a DPU in the entry of "+a.MAC.String())
		adoptWants(t, items[b.Addr()], adopt.Adopted, "waits for its DPUs")
		if detail := items[a.Addr()].Detail; detail != "" {
			t.Errorf("the host that has both its DPUs: %s", detail)
		}
	}
	s.AwaitReason(b, reason.DPUNotFound)
	items, _ = adoptRun(sh, 1, adoptAt(early, b.DPUs[1], changed))
	adoptWants(t, items[early.Addr()], adopt.Adopted, b.MAC.String())
	adoptWants(t, items[changed.Addr()], adopt.Failed, "--login-to-dpus")
	s.AwaitState(client.StateReady, slices.Concat([]*sim.BMC{a, b}, a.DPUs, b.DPUs)...)
	if status := s.Now(); status.Expected[inventory.KindHost] != 2 || s.Fleet.Stats().FailedLogins != 1 {
		t.Errorf("entries %v, and the fleet counts %+v", status.Expected, s.Fleet.Stats())
	}

	adoptRun(sh, 0, "--login-to-dpus"+adoptAt(early, c, changed))
	logins, err := s.Store.ExpectedDPUsOf(t.Context(), []inventory.MAC{a.MAC, b.MAC, c.MAC})
	s.Must(err)
	if len(logins) != 1 || logins[0].MAC != changed.MAC {
		t.Fatalf("want a stored login for the one DPU that has no default: %v", logins)
	}
	if password, err := s.Key.Open(changed.MAC, logins[0].Password); password != adoptPassword {
		t.Errorf("its stored password is not the one that worked (%v)", err)
	}
	s.AwaitReason(c, reason.DPUNotFound)
	adoptRun(sh, 0, adoptAt(c.DPUs[1]))
	s.AwaitState(client.StateReady, changed)
}

func TestAdoptNamesWhatItCannotTake(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t,
		sim.Options{Hosts: 5, Replay: []sim.Replay{{Host: labServer("Alder", "root", false), Count: 1}}})
	h := s.Fleet.Hosts()
	labAddresses(h...)
	off, listed, renamed, odd, replaced, shy := h[0], h[1], h[2], h[3], h[4], h[5]
	off.SetFaults(sim.Faults{Unplugged: true})
	odd.SetSerial("A#1(x)9")
	sh.Run(0, fmt.Sprint("expected add ", listed.MAC, " --username other --serial KEPT1"))
	sh.Run(0, "expected add 02:00:00:00:00:01 --username root --serial "+renamed.Serial)

	sh.Typed = fmt.Sprintf(`{"ip": %q, "port": %d}`, odd.Addr(), s.Fleet.Port()-1)
	sh.Run(1, "expected adopt - --username root").Complains("override_target_port")
	sh.Typed = fmt.Sprintf(`{"ip": %q, "certificate_sha256": %q}`, replaced.Addr(), strings.Repeat("0", 64))
	items, _ := adoptRun(sh, 1, "-"+adoptAt(h...))
	adoptWants(t, items[off.Addr()], adopt.Failed, "")
	adoptWants(t, items[listed.Addr()], adopt.Skipped, fmt.Sprint("expected set ", listed.MAC, " --ip ", listed.Addr()))
	adoptWants(t, items[renamed.Addr()], adopt.Failed,
		fmt.Sprint("expected set 02:00:00:00:00:01 --mac ", renamed.MAC, " --ip ", renamed.Addr()))
	adoptWants(t, items[odd.Addr()], adopt.Adopted, "")
	adoptWants(t, items[replaced.Addr()], adopt.Failed, "certificate has changed")
	adoptWants(t, items[shy.Addr()], adopt.Failed, "does not show its MAC")
	s.AwaitState(client.StateReady, odd)
	if x := s.Of(odd); len(x.Alerts) > 0 || s.Of(listed).ExpectedSerial != "KEPT1" || replaced.Stats().Requests > 0 {
		t.Errorf("alerts %v, the kept serial %q, and %d requests behind the wrong certificate",
			x.Alerts, s.Of(listed).ExpectedSerial, replaced.Stats().Requests)
	}
	for words, want := range map[string]string{
		"":                      "name the BMCs",
		"127.64.9.0/25":         "muster discover",
		"127.64.9.3 --vendor x": "--vendor",
		"- --dpu-policy some":   "not a DPU policy",
	} {
		sh.Run(2, "expected adopt --username root "+words).Complains(want)
	}
}
