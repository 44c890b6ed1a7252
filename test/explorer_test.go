package test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func TestASlowFirmwareInventoryCostsOnlyTheFirmwareList(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Settings.SiteExplorer.FirmwareTimeout.Duration = time.Second
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{SlowFirmware: 3 * time.Minute})
	s.Begin()
	s.AwaitReady()
	if r := probedReport(t, s, host); !r.FirmwareIncomplete || len(r.Warnings) == 0 || len(r.HostMACs) == 0 {
		t.Errorf("got %+v, want a report that lacks only its firmware, and says so", r)
	}
}

func TestSilentBMCsGiveUpTheirSlots(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 40})
	s.Settings.SiteExplorer.ConcurrentExplorations = 2
	s.Settings.SiteExplorer.RequestTimeout.Duration = time.Hour
	silent, healthy := s.Fleet.Hosts()[:2], s.Fleet.Hosts()[2:]
	setAll := func(bmcs []*sim.BMC, faults sim.Faults) {
		for _, b := range bmcs {
			b.SetFaults(faults)
		}
	}
	setAll(silent, sim.Faults{Hang: true})
	setAll(healthy, sim.Faults{Unplugged: true})
	s.Begin()
	s.Await("the silent have every slot", func() bool { return s.Fleet.Stats().Connections == len(silent) })
	setAll(healthy, sim.Faults{})
	s.AwaitState(client.StateReady, healthy...)
	for _, b := range silent {
		if x := s.Of(b); x.State != client.StateLeased || b.Stats().Connections != 1 {
			t.Errorf("%s is %s after %d connections, want it still on its first", b.MAC, x.State, b.Stats().Connections)
		}
	}
	setAll(silent, sim.Faults{Unplugged: true}) // or the service would wait for them to stop
}

func TestExpansionsThatDoNotWorkChangeNoReport(t *testing.T) {
	t.Parallel()
	faults := []sim.Faults{
		{}, {ThinExpand: true}, {IgnoreExpand: true}, {NoExpand: true}, {ThinExpand: true, PageSize: 2},
	}
	s := harness.New(t, sim.Options{Hosts: len(faults), DPUs: 1})
	hosts := s.Fleet.Hosts()
	for i, host := range hosts {
		host.SetFaults(faults[i])
		host.DPUs[0].SetFaults(faults[i])
	}
	s.Begin()
	s.AwaitReady()
	want := probedReport(t, s, hosts[0])
	for i, host := range hosts[1:] {
		got := probedReport(t, s, host)
		if !slices.Equal(got.Firmware, want.Firmware) || len(got.NICs) != len(want.NICs) || len(got.Warnings) > 0 {
			t.Errorf("with %+v: got %+v, want the like of %+v", faults[i+1], got, want)
		}
		if host.Stats().Requests <= hosts[0].Stats().Requests {
			t.Errorf("with %+v no member was fetched singly", faults[i+1])
		}
	}
}

func TestABusyBMCIsLeftAloneAsLongAsItAsks(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{Busy: 2})
	probeEnds := watchProbeEnds(t, s)
	beginExploring(s)
	s.AwaitState(client.StateExplored, host)
	awaitProbes(s)
	const retryAfter = time.Second
	at := probeEnds()
	if len(at) != 3 || at[1].Sub(at[0]) < retryAfter || at[2].Sub(at[1]) < retryAfter {
		t.Errorf("probes ended at %v, want three, each %v after the last", at, retryAfter)
	}
}

func TestABusyAnswerToALoginSpendsNoBudget(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2})
	for i, status := range []int{http.StatusServiceUnavailable, http.StatusTooManyRequests} {
		s.Fleet.Hosts()[i].SetFaults(sim.Faults{Broken: map[string]int{"/Systems": status}})
	}
	s.Begin()
	for _, host := range s.Fleet.Hosts() {
		s.Await("a fourth probe", func() bool { return host.Stats().Connections >= 4 })
		s.AwaitReason(host, reason.BMCBusy)
		host.SetFaults(sim.Faults{})
	}
	s.AwaitReady()
}

func TestProbesThatAreCutShortLeakNoSession(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{SessionLimit: 2, SlowFirmware: time.Hour})
	s.Begin()
	s.Await("the probe is past its login", func() bool { return host.Stats().Requests > 2 })
	s.Stop()
	host.SetFaults(sim.Faults{SessionLimit: 2})
	s.Start()
	s.AwaitReady()
	stats := host.Stats()
	if stats.OpenSessions != 0 || stats.FailedLogins != 0 || timelineCount(s, host, "blocked") != 0 {
		t.Errorf("got %+v and %v, want no trace of the cancelled probe", stats, s.Of(host).Timeline)
	}
}

func TestLegacyTLSNamesItsSettingAndWorksWithIt(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{RSAKeyExchange: true})
	s.Begin()
	if detail := s.AwaitReason(host, reason.LegacyTLS); !strings.Contains(detail, "site_explorer.allow_legacy_tls") {
		t.Errorf("%q does not name the setting", detail)
	}
	s.Settings.SiteExplorer.AllowLegacyTLS = true
	s.Restart()
	s.AwaitReady()
}

func TestADPUThatIsBootingIsRetried(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1})
	dpu := s.Fleet.Hosts()[0].DPUs[0]
	dpu.SetFaults(sim.Faults{BIOSMissing: true})
	s.Begin()
	s.AwaitReason(dpu, reason.DPUNotReady)
	dpu.SetFaults(sim.Faults{})
	s.AwaitReady()
	wantFailedLogins(t, dpu, 0)
}

func TestABrokenResourceIsAWarningButNeverFewerDPUs(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusInternalServerError} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			s := harness.New(t, sim.Options{Hosts: 2, DPUs: 2})
			warned, held := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
			warned.SetFaults(sim.Faults{Broken: map[string]int{"FirmwareInventory/Installed": status}})
			held.SetFaults(sim.Faults{Broken: map[string]int{"PCIeDevices/": status, "NetworkAdapters/": status}})
			s.Begin()
			s.AwaitState(client.StateReady, warned)
			if r := probedReport(t, s, warned); len(r.Warnings) == 0 {
				t.Error("no warning")
			}
			s.AwaitReason(held, reason.DevicesIncomplete)
			held.SetFaults(sim.Faults{})
			s.AwaitReady()
		})
	}
}

func TestAnErrorInReplyToALoginIsNotBlamedOnThePassword(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2})
	proven, fresh := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	broken := sim.Faults{Broken: map[string]int{"/Systems": http.StatusInternalServerError}}
	fresh.SetFaults(broken)
	s.Begin()
	s.Await("its budget is spent", func() bool { return strings.Contains(s.Of(fresh).Detail, "without a verdict") })
	x := s.Of(fresh)
	if x.Reason != reason.RedfishError || !strings.Contains(x.Detail, "500") || fresh.Stats().Connections != 2 {
		t.Errorf("got %s: %s, after %d probes", x.Reason, x.Detail, fresh.Stats().Connections)
	}

	s.AwaitState(client.StateReady, proven)
	proven.SetFaults(broken)
	before := proven.Stats().Connections
	askForProbes(t, s, proven)
	s.Await("a proven login is sent beyond the budget", func() bool { return proven.Stats().Connections > before+3 })
	proven.SetFaults(sim.Faults{})
	awaitAlertsGone(s, proven)
}

func TestAFloodingBMCCostsOnlyItself(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 5})
	hosts := s.Fleet.Hosts()
	hosts[0].SetFaults(sim.Faults{Flood: true})
	s.Begin()
	s.AwaitReason(hosts[0], reason.ReplyTooLarge)
	s.AwaitState(client.StateReady, hosts[1:]...)
	hosts[0].SetFaults(sim.Faults{})
	s.AwaitReady()
}

func TestAHangingBMCTimesOutAndIsStillTakenForOne(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Settings.SiteExplorer.RequestTimeout.Duration = 200 * time.Millisecond
	for _, b := range s.Fleet.BMCs() {
		b.SetFaults(sim.Faults{Hang: true})
	}
	s.Begin()
	for _, b := range s.Fleet.BMCs() {
		s.Await("a fifth probe", func() bool { return b.Stats().Connections >= 5 })
		if x := s.Of(b); x.State != client.StateBlocked || x.Reason != reason.ConnectionTimeout {
			t.Errorf("the %s is %s: %s", b.Kind, x.State, x.Reason)
		}
	}
}

func TestEachProbeTakesOneConnectionAndPublishesOneEvent(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 2})
	hosts := s.Fleet.Hosts()
	hosts[0].SetFaults(sim.Faults{Busy: 1})
	beginExploring(s)
	s.AwaitState(client.StateExplored, s.Fleet.BMCs()...)
	askForProbes(t, s, hosts[1])
	events := probeTimes(t, s)
	for _, b := range s.Fleet.BMCs() {
		want := 1
		if b == hosts[0] || b == hosts[1] { // one failed at first, and one had nothing new to report
			want = 2
		}
		if got := b.Stats().Connections; got != want || len(events[b.MAC]) != want {
			t.Errorf("%s: %d connections and %d events, want %d of each", b.MAC, got, len(events[b.MAC]), want)
		}
	}
}

func TestAnOOBPortIsLabelledAndStaysSo(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1, OOB: true})
	port := &sim.BMC{MAC: s.Fleet.Hosts()[0].DPUs[0].OOBMAC}
	s.Begin()
	s.AwaitReady()
	s.Await("the port is known for one", func() bool { return strings.Contains(s.Of(port).Detail, "it is a port of") })
	s.Restart()
	askForProbes(t, s, port)
	s.AwaitQuiet()
	if x := s.Of(port); x.State != client.StateNotBMC || x.NextTry != nil || timelineCount(s, port, "blocked") != 0 {
		t.Errorf("the port is %s, to be tried at %v, after %v", x.State, x.NextTry, x.Timeline)
	}
	var rows int
	s.Must(s.SQL().QueryRow(t.Context(), "SELECT count(*) FROM logins").Scan(&rows))
	if rows != len(s.Fleet.BMCs()) {
		t.Errorf("%d rows of logins, want one for each BMC and none for the port", rows)
	}
}

func TestAnUnexpectedHostIsSentNoLogin(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2}, rotateToSite, "site_password_on_unclaimed_dpus = true")
	unlisted := s.Fleet.Hosts()[0]
	leaveOut := func(b *sim.BMC, e harness.Entry) {
		if b == unlisted {
			clear(e)
		}
	}
	s.Begin(leaveOut)
	s.AwaitReason(unlisted, reason.MissingCredentials)
	askForProbes(t, s, unlisted)
	wantFailedLogins(t, unlisted, 0)
	if stats := unlisted.Stats(); stats.Requests > stats.Connections {
		t.Errorf("%d requests in %d probes, want only the service root", stats.Requests, stats.Connections)
	}
	s.ImportFleet()
	s.AwaitReady()

	// Once its entry is gone it is unlisted again, whatever login worked before.
	unlisted.SetPassword("any login would fail")
	s.ImportFleet(leaveOut)
	askForProbes(t, s, unlisted)
	wantFailedLogins(t, unlisted, 0)
}

func TestAnUnreachableBMCAfterCreationIsAnAlertThatClears(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitReady()
	host.SetFaults(sim.Faults{Unplugged: true})
	askForProbes(t, s, host)
	s.AwaitReason(host, reason.BMCUnreachable)
	if x := s.Of(host); x.State != client.StateReady || probedReport(t, s, host) == nil {
		t.Errorf("the host is %s, want it ready and with its last report", x.State)
	}
	host.SetAddr(s.Of(host).IP) // no new lease, so that only the retry can find it
	host.SetFaults(sim.Faults{})
	awaitAlertsGone(s, host)
}

func TestAnEndpointDeletedDuringAProbeGetsAWholeReportAgain(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.SiteExplorer.FirmwareTimeout.Duration = time.Second
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{SlowFirmware: time.Hour})
	beginExploring(s, func(_ *sim.BMC, e harness.Entry) { e["bmc_ip_address"] = "127.64.0.100" })
	s.AwaitState(client.StateExplored, host)
	awaitProbes(s)
	before := host.Stats().Connections
	_, err := s.Apply(t.Context(), host.MAC.String(), command.ActionRefresh)
	s.Must(err)
	s.Await("a probe is under way", func() bool { return host.Stats().Connections > before })
	_, err = s.Apply(t.Context(), host.MAC.String(), command.ActionDelete)
	s.Must(err)
	awaitProbes(s)
	askForProbes(t, s, host)
	if probedReport(t, s, host) == nil {
		t.Error("the endpoint has no report")
	}
}
