package test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// inspectedSite reads the inspector's results from the database, so that these tests are of the stage alone.
type inspectedSite struct {
	*harness.Site

	t    *testing.T
	conn *pgx.Conn
}

func newInspectedSite(t *testing.T, s *harness.Site) inspectedSite {
	return inspectedSite{s, t, s.SQL()}
}

type storedVerdict struct {
	Verdict  inventory.Verdict
	Findings []inventory.Finding
}

func (v storedVerdict) has(check inventory.Check, severity inventory.Severity, naming ...string) bool {
	return slices.ContainsFunc(v.Findings, func(f inventory.Finding) bool {
		lacks := func(name string) bool { return !strings.Contains(f.Detail, name) }
		return f.Check == check && f.Severity == severity && !slices.ContainsFunc(naming, lacks)
	})
}

func (s inspectedSite) verdictOf(b *sim.BMC) storedVerdict {
	const query = `SELECT coalesce((SELECT to_json(v) FROM machine_verdicts v WHERE mac = $1::text::macaddr), '{}')`
	return harness.Scan[storedVerdict](s.t, s.conn, query, b.MAC.String())
}

// awaitVerdict waits for a verdict whose findings name each of the texts.
func (s inspectedSite) awaitVerdict(b *sim.BMC, want inventory.Verdict, naming ...string) {
	s.t.Helper()
	var v storedVerdict
	defer func() {
		if s.t.Failed() {
			s.t.Logf("%s has %+v", b.MAC, v)
		}
	}()
	s.Await(b.MAC.String()+" is "+string(want)+" for "+strings.Join(naming, ", "), func() bool {
		v = s.verdictOf(b)
		findings, _ := json.Marshal(v.Findings) // they were decoded a moment ago
		lacks := func(name string) bool { return !strings.Contains(string(findings), name) }
		return v.Verdict == want && !slices.ContainsFunc(naming, lacks)
	})
}

func (s inspectedSite) plant(b *sim.BMC, kind sim.DefectKind) sim.Defect {
	s.t.Helper()
	d, err := b.Plant(kind)
	s.Must(err)
	return d
}

// announced returns the verdicts that were published of each BMC.
func (s inspectedSite) announced() map[inventory.MAC][]inventory.Subject {
	s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
	verdicts := []inventory.Subject{inventory.MachineAccepted, inventory.MachineRejected, inventory.MachineUnverified}
	all := map[inventory.MAC][]inventory.Subject{}
	for _, body := range streamBodies(s.t, s.Site) {
		var e inventory.Event
		s.Must(json.Unmarshal(body, &e))
		if slices.Contains(verdicts, e.Subject) {
			all[e.MAC] = append(all[e.MAC], e.Subject)
		}
	}
	return all
}

func TestTwoInspectorsFindEachDefectAndAnnounceNoWrongVerdict(t *testing.T) {
	t.Parallel()
	s := newInspectedSite(t, harness.New(t, sim.Options{Racks: 2, SecondConfiguration: 0.25, ListPorts: true}))
	// A machine of the wrong kind is never created, and old firmware needs a baseline.
	kinds := slices.DeleteFunc(sim.DefectKinds(), func(kind sim.DefectKind) bool {
		return kind == sim.WrongKind || kind == sim.OldFirmware
	})
	defects, err := s.Fleet.PlantDefects(len(kinds), s.Fleet.BMCs(), kinds...)
	s.Must(err)
	s.Start(slices.DeleteFunc(server.Roles(), func(r server.Role) bool { return r == server.RoleInspector })...)
	s.ImportFleet()
	s.PowerOn()
	s.AwaitReady()
	if n := harness.Scan[int](t, s.conn, `SELECT count(*) FROM due WHERE phase = 'inspection'`); n > 0 {
		t.Errorf("creation left %d due rows for the inspector", n)
	}
	s.Replica(server.RoleInspector)
	s.Replica(server.RoleInspector)
	s.AwaitQuiet()

	announced := s.announced()
	for _, b := range s.Fleet.BMCs() {
		v, want, subject := s.verdictOf(b), inventory.VerdictAccepted, inventory.MachineAccepted
		if i := slices.IndexFunc(defects, func(d sim.Defect) bool { return d.MAC == b.MAC }); i >= 0 {
			d, severity := defects[i], inventory.SeverityNote
			if d.Rejects {
				want, subject, severity = inventory.VerdictRejected, inventory.MachineRejected, inventory.SeverityReject
			}
			if !v.has(inventory.Check(d.Check), severity, d.Part.Location) {
				t.Errorf("%s is not found: %+v", d, v)
			}
		}
		if v.Verdict != want || !slices.Equal(announced[b.MAC], []inventory.Subject{subject}) {
			t.Errorf("%s should be %s, but has %+v and was announced as %s", b.MAC, want, v, announced[b.MAC])
		}
	}
	wantCount(t, "failed logins", s.Fleet.Stats().FailedLogins, 0)
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)
	s.MustVerify()
}

func TestEverySoundModelIsAccepted(t *testing.T) {
	t.Parallel()
	s := newInspectedSite(t, harness.New(t, sim.Options{Mixed: 2}))
	s.Begin()
	s.AwaitReady()
	s.AwaitQuiet()
	for _, b := range s.Fleet.BMCs() {
		if v := s.verdictOf(b); v.Verdict != inventory.VerdictAccepted || len(v.Findings) > 0 {
			t.Errorf("%s has %+v", b.Model(), v)
		}
	}
}

func TestAVerdictFollowsItsMachine(t *testing.T) {
	t.Parallel()
	site := harness.New(t, sim.Options{Hosts: 4, ListPorts: true})
	s, pairing := newInspectedSite(t, site), pairingSite{site, t}
	host, other := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	s.Begin()
	s.awaitVerdict(host, inventory.VerdictAccepted)
	s.awaitVerdict(other, inventory.VerdictAccepted)

	t.Log("A refresh finds a part gone, and then another in its place.")
	dimm := s.plant(host, sim.MissingDIMM).Part
	refresh(t, site, host)
	s.awaitVerdict(host, inventory.VerdictRejected, dimm.Location)
	pairing.wantHistory(host, "part_removed", dimm.Serial)
	fitted, err := host.SwapPart(dimm.Location)
	s.Must(err)
	refresh(t, site, host)
	s.awaitVerdict(host, inventory.VerdictAccepted)
	pairing.wantHistory(host, "part_added", fitted.Serial)
	found, err := s.Store.InspectionFindPart(t.Context(), string(inventory.NormalizeSerial(fitted.Serial)))
	if err != nil || !slices.Equal(found, []inventory.MAC{host.MAC}) {
		t.Errorf("the new part's serial finds %v, %v", found, err)
	}

	wantRun(t, site, 0, "explain "+dimm.Serial, host.MAC.String(), "was removed from this machine")

	t.Log("A plain probe finds a fault, which outranks a BMC that then falls silent.")
	failed := s.plant(host, sim.CriticalPart).Part
	askForProbes(t, site, host)
	s.awaitVerdict(host, inventory.VerdictRejected, failed.Location, failed.Serial)
	host.SetFaults(sim.Faults{Unplugged: true})
	other.SetFaults(sim.Faults{Unplugged: true})
	askForProbes(t, site, host, other)
	s.awaitVerdict(host, inventory.VerdictRejected, "BMC cannot be read")
	s.awaitVerdict(other, inventory.VerdictUnverified, "BMC cannot be read")
	host.Mend()
	host.SetFaults(sim.Faults{})
	other.SetFaults(sim.Faults{})
	s.awaitVerdict(host, inventory.VerdictAccepted)
	s.awaitVerdict(other, inventory.VerdictAccepted)

	t.Log("A host that is off hides parts, has lost none, and keeps its verdict.")
	host.SetPoweredOn(false)
	askForProbes(t, site, host)
	s.awaitVerdict(host, inventory.VerdictAccepted, "switched off")
	host.SetPoweredOn(true)
	askForProbes(t, site, host)
	s.Await("it is read while running", func() bool {
		v := s.verdictOf(host)
		return v.Verdict == inventory.VerdictAccepted && len(v.Findings) == 0
	})
	wantCount(t, "parts that went", timelineCount(site, host, "part_removed"), 1)

	t.Log("A kind that cannot be read is tried again.")
	other.SetFaults(sim.Faults{Broken: map[string]int{"/Memory": 500}})
	refresh(t, site, other)
	s.awaitVerdict(other, inventory.VerdictUnverified, "memory modules not read")
	other.SetFaults(sim.Faults{})
	s.awaitVerdict(other, inventory.VerdictAccepted)
	wantCount(t, "parts that went", timelineCount(site, other, "part_removed"), 0)

	t.Log("A moved cable and a changed entry are judged at once.")
	s.plant(other, sim.WrongPort)
	s.awaitVerdict(other, inventory.VerdictRejected, "wrong switch port", other.SwitchPort())
	s.ImportFleet(entryWith(other, "switch_port", other.SwitchPort()),
		entryWith(host, "chassis_serial_number", "OTHER-7"))
	s.awaitVerdict(other, inventory.VerdictAccepted)
	s.awaitVerdict(host, inventory.VerdictRejected, "OTHER-7")

	t.Log("A machine keeps being judged when it is created again, or gets another BMC.")
	pairing.deleteMachine(host.MAC, false)
	s.awaitVerdict(host, inventory.VerdictRejected, "OTHER-7")
	other.Mend()
	s.Fleet.ReplaceBMC(other)
	s.ImportFleet()
	s.awaitVerdict(host, inventory.VerdictAccepted)
	s.awaitVerdict(other, inventory.VerdictAccepted)
	s.AwaitSQL(`NOT EXISTS (SELECT FROM configuration_moves) AND
		(SELECT sum(n::int) FROM configurations, json_each_text(members) m (rack, n)) = 4`)
	wantCount(t, "failed logins", s.Fleet.Stats().FailedLogins, 0)
	s.MustVerify()
}

func TestAHallThatIsPoweredDownStaysAccepted(t *testing.T) {
	t.Parallel()
	site := harness.New(t, sim.Options{Hosts: 2, DPUs: 1})
	s := newInspectedSite(t, site)
	s.Begin()
	for _, b := range s.Fleet.BMCs() {
		s.awaitVerdict(b, inventory.VerdictAccepted)
	}
	// Only the DPUs are probed, so it is their silence that has Muster look at the hosts.
	for _, host := range s.Fleet.Hosts() {
		host.SetPoweredOn(false)
		host.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
		askForProbes(t, site, host.DPUs[0])
	}
	for _, host := range s.Fleet.Hosts() {
		s.awaitVerdict(host, inventory.VerdictAccepted, "it is switched off")
		s.awaitVerdict(host.DPUs[0], inventory.VerdictAccepted, "its host is switched off")
	}
	wantRun(t, site, 0, "accept")
	s.MustVerify()
}

func TestInspectionWaitsForInitAndFollowsTheBaselines(t *testing.T) {
	site := withBaselines(t, sim.Options{Hosts: 3, BootTime: 500 * time.Millisecond, PoweredOff: 1})
	s := newInspectedSite(t, site)
	baselines := s.Settings.HostModels
	s.Settings.HostModels = nil
	s.Settings.Init.Power, s.Settings.Init.NetworkBoot = true, true
	old := s.Fleet.Hosts()[0]
	s.plant(old, sim.OldFirmware)
	s.Begin()
	for _, host := range s.Fleet.Hosts() {
		s.awaitVerdict(host, inventory.VerdictAccepted)
	}
	for mac, subjects := range s.announced() {
		if !slices.Equal(subjects, []inventory.Subject{inventory.MachineAccepted}) {
			t.Errorf("while it started, %s was announced as %s", mac, subjects)
		}
	}
	s.Settings.HostModels = baselines
	s.Restart()
	s.awaitVerdict(old, inventory.VerdictRejected, "below baseline")
}
