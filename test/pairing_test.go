package test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const fallbackSerialsKey = "fallback_dpu_serial_numbers"

func TestAPlaceholderSerialIsNoHostIdentity(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 3, DPUs: 1})
	hosts := s.Fleet.Hosts()
	for i, filler := range []string{"NA", "To be filled by O.E.M.", "To be filled by O.E.M."} {
		hosts[i].SetSerial(filler)
	}
	s.Begin()
	for _, host := range hosts {
		s.awaitDPUs(host, host.DPUs...)
		if m := s.machineOf(host); m.Serial != "" || m.ID != inventory.MachineID(inventory.KindHost, "", host.MAC) {
			t.Errorf("%s has the serial %q and the id %s, want none and that of its MAC", host.MAC, m.Serial, m.ID)
		}
	}

	late := hosts[0]
	was := s.machineOf(late)
	late.SetSerial(late.Serial)
	s.refresh(late)
	s.Await("the real serial is stored", func() bool { return string(s.machineOf(late).Serial) == late.Serial })
	s.wantSameID(late, was)
	s.wantHistory(late, "serial_changed", late.Serial)
}

func TestAPlaceholderSerialPairsNoDPU(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
	for _, host := range s.Fleet.Hosts() {
		host.DPUs[0].SetSerial("NA")
	}
	s.Begin()
	for _, host := range s.Fleet.Hosts() {
		s.AwaitReason(host.DPUs[0], reason.DPUSerialMissing)
		s.awaitNaming(host, reason.DPUNotFound, "no serial")
	}
	s.wantRows(map[string]int{"machines": 0})
	for _, host := range s.Fleet.Hosts() {
		host.DPUs[0].SetSerial(host.DPUs[0].Serial)
	}
	s.AwaitReady()
}

func TestAHostWaitsForItsDeclaredDPUCount(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 1, DPUs: 2})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{HideDPUs: 1})
	s.Begin(entryWith(host, "dpu_count", 2))
	s.awaitNaming(host, reason.DPUCountShort, "dpu_count is 2", "shows 1")
	s.awaitNaming(host.DPUs[0], reason.AwaitingHost, host.MAC.String())
	s.wantRows(map[string]int{"machines": 0})

	host.SetFaults(sim.Faults{})
	s.AwaitReady()
}

func TestAnUncabledDPUHoldsItsHost(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 2})
	byCount, byList := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	for _, host := range s.Fleet.Hosts() {
		host.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	}
	s.Begin()
	for _, host := range s.Fleet.Hosts() {
		s.AwaitReason(host.DPUs[1], reason.AwaitingHost)
		s.awaitNaming(host, reason.DPUNotFound, host.DPUs[0].Serial)
	}
	s.wantRows(map[string]int{"machines": 0})

	s.ImportFleet(entryWith(byCount, "dpu_count", 1),
		entryWith(byList, fallbackSerialsKey, []string{byList.DPUs[1].Serial}))
	for _, host := range s.Fleet.Hosts() {
		s.awaitDPUs(host, host.DPUs[1])
		host.DPUs[0].Plug()
		s.awaitDPUs(host, host.DPUs...)
	}
}

func TestAFallbackDPUInTheWrongMode(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 1, DPUs: 1})
	host := s.Fleet.Hosts()[0]
	dpu := host.DPUs[0]
	host.SetFaults(sim.Faults{HideDPUs: 1})
	dpu.SetMode(inventory.ModeNIC)
	s.Begin(entryWith(host, fallbackSerialsKey, []string{dpu.Serial}))
	s.Await("the wrong mode blocks", func() bool {
		return s.Of(host).Reason == reason.DPUModeWrong || s.Of(dpu).Reason == reason.DPUModeWrong
	})
	s.wantRows(map[string]int{"machines": 0})

	dpu.SetMode(inventory.ModeDPU)
	s.refresh(dpu)
	s.AwaitReady()
}

func TestACorrectedSerialReleasesItsHost(t *testing.T) {
	t.Parallel()
	// With no recheck in sight, only the edit can release the host.
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
	s.Settings.SiteExplorer.RetryInterval.Duration = time.Hour
	s.Settings.SiteExplorer.MaxRetryInterval.Duration = time.Hour
	mislabelled, misled := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	misled.SetFaults(sim.Faults{HideDPUs: 1})
	s.Begin(entryWith(mislabelled, "chassis_serial_number", "TYPO-1"),
		entryWith(misled, fallbackSerialsKey, []string{"TYPO-2"}))
	s.awaitNaming(mislabelled, reason.SerialMismatch, "TYPO-1", mislabelled.Serial)
	s.AwaitState(client.StateReady, mislabelled)
	s.awaitNaming(misled, reason.DPUNotFound, "TYPO-2")
	s.awaitNaming(misled.DPUs[0], reason.DPUUnclaimed, misled.DPUs[0].Serial)

	s.ImportFleet(entryWith(misled, fallbackSerialsKey, []string{misled.DPUs[0].Serial}))
	s.AwaitReady()
	awaitAlertsGone(s.Site, mislabelled)
}

func TestTwoBMCsReportOneSerial(t *testing.T) {
	t.Parallel()
	for _, kind := range []inventory.Kind{inventory.KindHost, inventory.KindDPU} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
			a, b := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
			if kind == inventory.KindDPU {
				a, b = a.DPUs[0], b.DPUs[0]
			}
			b.SetSerial(a.Serial)
			a.SetFaults(sim.Faults{Unplugged: kind == inventory.KindDPU})
			b.SetFaults(sim.Faults{Unplugged: true})
			s.Begin()
			if kind == inventory.KindHost {
				s.AwaitState(client.StateReady, a)
			} else {
				// Until both hosts are read, either would be right to take the one card.
				s.Await("both hosts wait for it", func() bool { return s.CountReason(reason.DPUNotFound) == 2 })
				a.Plug()
			}
			b.Plug()
			for _, holder := range []*sim.BMC{a, b} {
				s.awaitNaming(holder, reason.DuplicateSerial, a.Serial, a.MAC.String(), b.MAC.String())
			}
			s.wantRows(map[string]int{fmt.Sprintf("machines WHERE bmc_mac = '%s'", s.Fleet.Hosts()[1].MAC): 0})

			b.SetSerial(b.Serial)
			s.AwaitState(client.StateReady, s.Fleet.BMCs()...)
			s.AwaitQuiet()
			s.Await("every serial is right", func() bool {
				return demo.CheckInventory(t.Context(), s.Site.Site, s.Fleet) == nil
			})
		})
	}
}

func TestTwoHostsClaimOneDPU(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
	a, b := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	dpu := a.DPUs[0]
	dpu.SetFaults(sim.Faults{Unplugged: true})
	b.SetFaults(sim.Faults{HideDPUs: 1})
	s.Begin(entryWith(b, fallbackSerialsKey, []string{dpu.Serial}))
	s.AwaitReason(a, reason.DPUNotFound)
	s.AwaitReason(b, reason.DPUNotFound)
	dpu.Plug()
	for _, party := range []*sim.BMC{a, b, dpu} {
		s.awaitNaming(party, reason.DPUClaimedTwice, dpu.Serial, a.MAC.String(), b.MAC.String())
	}
	s.wantRows(map[string]int{"machines": 0})

	s.ImportFleet(entryWith(b, fallbackSerialsKey, []string{b.DPUs[0].Serial}))
	s.AwaitReady()
}

func TestAReplacedDPUJoinsItsHost(t *testing.T) {
	t.Parallel()
	s := readyPairingSite(t, sim.Options{Hosts: 2, DPUs: 2})
	for slot, host := range s.Fleet.Hosts() {
		was, old := s.machineOf(host), host.DPUs[slot]
		card := s.Fleet.ReplaceDPU(host, slot)
		s.refresh(host)
		s.awaitDPUs(host, host.DPUs...)
		s.wantSameID(host, was)
		s.wantHistory(host, "dpu_added", card.Serial)
		s.wantHistory(host, "dpu_removed", old.Serial)
		if ip := s.machineOf(host).AdminIP; !ip.IsValid() || slot > 0 && ip != was.AdminIP {
			t.Errorf("slot %d: the admin address is %s, and was %s", slot, ip, was.AdminIP)
		}
		s.awaitNaming(old, reason.DPUDetached, was.ID.String())
		s.wantRows(map[string]int{
			fmt.Sprintf("interfaces WHERE mac = '%s'", old.PFMAC): 0,
			fmt.Sprintf("addresses WHERE mac = '%s'", old.PFMAC):  0,
		})
		s.deleteMachine(old.MAC, true)
	}
	s.AwaitReady()
}

func TestAMovedDPUChangesHosts(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"old host", "new host"} {
		t.Run(first+" is probed first", func(t *testing.T) {
			t.Parallel()
			s := readyPairingSite(t, sim.Options{Hosts: 2, DPUs: 2})
			from, to := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
			dpu := from.DPUs[0]
			was := map[*sim.BMC]*client.Machine{from: s.machineOf(from), to: s.machineOf(to), dpu: s.machineOf(dpu)}
			s.Must(s.Fleet.MoveDPU(dpu, to))
			if first == "old host" {
				s.refresh(from)
				s.AwaitReason(dpu, reason.DPUDetached)
			}
			// A stale claim blocks the old host, and that has it probed.
			s.refresh(to)
			s.awaitDPUs(to, to.DPUs...)
			s.awaitDPUs(from, from.DPUs...)
			awaitAlertsGone(s.Site, dpu)
			for b, m := range was {
				s.wantSameID(b, m)
			}
			if ip := s.machineOf(dpu).LoopbackIP; ip != was[dpu].LoopbackIP {
				t.Errorf("the DPU's loopback address is %s, and was %s", ip, was[dpu].LoopbackIP)
			}
			s.wantHistory(from, "dpu_removed", dpu.Serial)
			s.wantHistory(to, "dpu_added", dpu.Serial)
			s.wantHistory(dpu, "moved", was[to].ID.String())
			s.wantRows(map[string]int{
				"addresses WHERE segment = 'admin'": 2, "addresses WHERE machine_id IS NOT NULL": 2, "pool_values": 4,
			})
		})
	}
}

func TestAMovedDPULeavesABlockedHost(t *testing.T) {
	t.Parallel()
	s := readyPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
	from, to := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	dpu := from.DPUs[0]
	s.ImportFleet(entryWith(from, "dpu_count", 1))
	s.Must(s.Fleet.MoveDPU(dpu, to))
	s.refresh(from, to)
	s.awaitDPUs(to, to.DPUs...)
	s.AwaitReason(from, reason.DPUCountShort)
	if m := s.machineOf(from); !m.BootMAC.IsZero() || len(m.DPUIDs) > 0 {
		t.Errorf("the old host still boots from %q, with DPUs %v", m.BootMAC, m.DPUIDs)
	}
	s.wantRows(map[string]int{fmt.Sprintf("interfaces WHERE mac = '%s'", dpu.PFMAC): 1})
}

func TestOneMACTwiceInAReplaceAll(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 3})
	s.Start()
	s.ImportFleet()
	list := func() string {
		page, err := s.Expected(t.Context(), "", 10)
		s.Must(err)
		return string(store.JSON(page.Items))
	}
	before := list()

	var entries []string
	for i, mac := range []string{"02:00:00:00:0a:bc", "02:00:00:00:00:01", "02:00:00:00:0A:BC"} {
		entries = append(entries,
			fmt.Sprintf(`{"bmc_mac_address": %q, "bmc_username": "u", "bmc_password": "p", "chassis_serial_number": "TWIN-%d"}`, mac, i))
	}
	file := `{"expected_machines": [` + strings.Join(entries, ",\n") + `]}`
	_, err := s.Import(t.Context(), "twins.json", []byte(file), command.ImportOptions{Replace: true})
	problems, ok := errors.AsType[expected.Problems](err)
	if !ok || !strings.Contains(problems.Error(), "entry 1") || !strings.Contains(problems.Error(), "entry 3") {
		t.Errorf("got %v, want a refusal that names entries 1 and 3", err)
	}
	if diff := cmp.Diff(before, list()); diff != "" {
		t.Errorf("the list changed:\n%s", diff)
	}
	s.wantRows(map[string]int{"expected": 3})
}
