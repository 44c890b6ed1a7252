package test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func (s pairingSite) wantFault(err error, fault refusal.Fault) {
	s.t.Helper()
	if refused, ok := errors.AsType[*refusal.Error](err); !ok || refused.Fault != fault {
		s.t.Errorf("got %v, want a refusal of kind %d", err, fault)
	}
}

func TestLifeEditsToAnEntryLeaveAMachineReady(t *testing.T) {
	t.Parallel()
	s := readyPairingSite(t, sim.Options{Hosts: 1, DPUs: 1})
	host := s.Fleet.Hosts()[0]
	stillReady := func(after string) {
		t.Helper()
		s.AwaitQuiet()
		for _, b := range s.Fleet.BMCs() {
			if x := s.Of(b); x.State != client.StateReady {
				t.Errorf("after %s, the %s is %s: %s", after, b.Kind, x.State, x.Reason)
			}
		}
		s.AwaitReady()
	}
	s.ImportFleet(entryWith(host, "chassis_serial_number", "OTHER-1"))
	s.awaitNaming(host, reason.SerialMismatch, "OTHER-1", host.Serial)
	stillReady("a mismatch")

	s.ImportFleet(entryLeftOut(host))
	s.AwaitReason(host, reason.EntryRemoved)
	stillReady("its removal")

	s.ImportFleet(entryWith(host, "default_pause_ingestion_and_poweron", true), entryWith(host, "rack_id", "r2"))
	awaitAlertsGone(s.Site, host)
	stillReady("a pause")
	if rack := s.machineOf(host.DPUs[0]).Rack; rack != "r2" {
		t.Errorf("the DPU is in rack %q, want its host's new one", rack)
	}
}

func TestLifeReplacedBMCBoardKeepsTheID(t *testing.T) {
	t.Parallel()
	s := readyPairingSite(t, sim.Options{Hosts: 1, DPUs: 2})
	host := s.Fleet.Hosts()[0]
	was := s.machineOf(host)
	s.Fleet.ReplaceBMC(host)
	s.ImportFleet()
	s.awaitDPUs(host, host.DPUs...)
	s.AwaitReady()
	if m := s.machineOf(host); m.ID != was.ID || m.AdminIP != was.AdminIP || !m.CreatedAt.Equal(was.CreatedAt) {
		t.Errorf("the machine is %+v, and was %+v", m, was)
	}
	s.wantHistory(host, "bmc_replaced", was.BMCMAC.String())
	s.AwaitQuiet()
	_, err := s.Explain(t.Context(), was.BMCMAC.String())
	s.wantFault(err, refusal.NotFound)
	s.wantRows(map[string]int{"alerts": 0, "explored_managed_hosts": 1})
}

func TestLifeDPUWithANewBMCMACComesBackUnderItsID(t *testing.T) {
	t.Parallel()
	s := readyPairingSite(t, sim.Options{Hosts: 1, DPUs: 1})
	host := s.Fleet.Hosts()[0]
	dpu := host.DPUs[0]
	was := s.machineOf(dpu)
	s.Fleet.ReplaceBMC(dpu)
	s.awaitNaming(dpu, reason.DuplicateSerial, was.BMCMAC.String())
	s.deleteMachine(was.BMCMAC, true)
	s.awaitDPUs(host, dpu)
	s.wantSameID(dpu, was)
}

func TestLifeIDOfAWrongSerialIsNeverShared(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2})
	impostor, owner := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	impostor.SetSerial(owner.Serial)
	owner.SetFaults(sim.Faults{Unplugged: true})
	s.Begin()
	s.AwaitState(client.StateReady, impostor)
	was := s.machineOf(impostor)
	impostor.SetSerial(impostor.Serial)
	s.refresh(impostor)
	s.Await("the serial is corrected", func() bool { return string(s.machineOf(impostor).Serial) == impostor.Serial })
	owner.Plug()
	s.awaitNaming(owner, reason.IdentityConflict, was.ID.String())

	s.deleteMachine(was.ID, false)
	s.AwaitReady()
	s.wantSameID(owner, was)
}

func TestLifeDeletedMachineFreesWhatItHeldAndComesBack(t *testing.T) {
	t.Parallel()
	s := readyPairingSite(t, sim.Options{Hosts: 1, DPUs: 2}, asnPoolTable)
	host := s.Fleet.Hosts()[0]
	was := map[*sim.BMC]*client.Machine{}
	for _, b := range s.Fleet.BMCs() {
		was[b] = s.machineOf(b)
	}
	s.Restart(allRolesBut(server.RoleCreator)...)
	s.deleteMachine(was[host].ID, false)
	s.wantRows(map[string]int{"machines": 0, "interfaces": 0, "pool_values": 0, "addresses WHERE segment = 'admin'": 0})

	s.Replica(server.RoleCreator)
	s.AwaitReady()
	s.deleteMachine(host.DPUs[0].MAC, false)
	s.awaitDPUs(host, host.DPUs...)
	// The lowest free values are drawn first, so these show that the old ones were freed.
	for b, old := range was {
		m := s.machineOf(b)
		if m.ID != old.ID || m.AdminIP != old.AdminIP || m.LoopbackIP != old.LoopbackIP || m.ASN != old.ASN {
			t.Errorf("it came back as %+v, and was %+v", m, old)
		}
	}
}

func TestLifeDeletedMachineMakesRoomInAnEmptyPool(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 1})
	s.Settings.SiteExplorer.MaxRetryInterval.Duration = time.Hour
	s.sizeLoopbacks(1)
	s.Begin()
	s.awaitCreation(2, 2)
	waiting, created := s.hostHeldBy(reason.PoolEmpty), s.hostHeldBy("")
	s.ImportFleet(entryLeftOut(created))
	s.deleteMachine(created.MAC, false)
	s.awaitDPUs(waiting, waiting.DPUs...)
	s.AwaitReason(created, reason.NotExpected)
	awaitAlertsGone(s.Site, created)
}

func TestLifeDeletingEndpoints(t *testing.T) {
	t.Parallel()
	s := readyPairingSite(t, sim.Options{Hosts: 1, DPUs: 2, OOB: true})
	host := s.Fleet.Hosts()[0]
	was := s.machineOf(host)
	_, err := s.Apply(t.Context(), host.MAC.String(), command.ActionDelete)
	s.wantFault(err, refusal.Conflict)

	s.Await("the OOB ports have leases", func() bool { return s.rows("addresses WHERE leased_at IS NOT NULL") == 5 })
	s.deleteMachine(host.MAC, true)
	s.AwaitQuiet()
	s.AwaitState(client.StateExpected, host)
	s.wantRows(map[string]int{
		"machines": 0, "endpoints": 0, "explored_managed_hosts": 0, "serial_index": 0, "pairing_facts": 0, "progress": 1,
		"addresses": 5, "addresses WHERE state = 'set_aside' AND reclaim_at >= expires_at": 5,
	})

	host.Plug()
	host.DPUs[0].Plug()
	s.AwaitReason(host.DPUs[0], reason.AwaitingHost)
	_, err = s.Apply(t.Context(), host.DPUs[0].MAC.String(), command.ActionDelete)
	s.Must(err)
	s.awaitNaming(host, reason.DPUNotFound, host.DPUs[0].Serial, host.DPUs[1].Serial)
	for _, dpu := range host.DPUs {
		dpu.Plug()
	}
	s.AwaitReady()
	s.wantSameID(host, was)
}

// noPorts hides both places in which an R750 lists its ports.
var noPorts = sim.Faults{Broken: map[string]int{
	"System.Embedded.1/EthernetInterfaces": http.StatusNotFound, "NetworkPorts": http.StatusNotFound,
}}

func TestLifeBootPortOutlastsAReportWithoutNICs(t *testing.T) {
	t.Parallel()
	for _, dpus := range []int{0, 2} {
		t.Run(fmt.Sprint(dpus, " DPUs"), func(t *testing.T) {
			t.Parallel()
			s := newPairingSite(t, sim.Options{Hosts: 1, DPUs: dpus})
			host := s.Fleet.Hosts()[0]
			for i, dpu := range host.DPUs {
				dpu.SetSerial(fmt.Sprint("CARD-", 9-i)) // so that the serials' order is not the bus's
			}
			s.Begin()
			s.awaitDPUs(host, host.DPUs...)
			was := s.machineOf(host)
			host.SetFaults(noPorts)
			s.refresh(host)
			s.Await("the pairing loses the port", func() bool {
				return s.rows(fmt.Sprintf("explored_managed_hosts WHERE reason = '' AND pairing ->> 'boot_mac' IS DISTINCT FROM '%s'", was.BootMAC)) == 1
			})
			s.AwaitQuiet()
			if m := s.machineOf(host); m.BootMAC != host.BootMAC || m.AdminIP != was.AdminIP || len(m.Alerts) > 0 {
				t.Errorf("the machine is %+v, and was %+v", m, was)
			}
		})
	}
}

func TestLifeUnknownBootMACIsAnAlertUntilDeclared(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(noPorts)
	s.Begin()
	s.awaitNaming(host, reason.BootMACUnknown, "0 of its NICs")
	s.ImportFleet(entryWith(host, "host_nics", []map[string]any{{"mac_address": host.BootMAC, "primary": true}}))
	awaitAlertsGone(s.Site, host)
	s.AwaitReady()
}

func TestLifeRackIsCompleteWithAllItsMembers(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Racks: 1})
	last := map[inventory.Kind]*sim.BMC{}
	for _, b := range s.Fleet.BMCs() {
		last[b.Kind] = b
	}
	late := []*sim.BMC{last[inventory.KindSwitch], last[inventory.KindPowerShelf], last[inventory.KindDPU]}
	for _, b := range late {
		b.SetFaults(sim.Faults{Unplugged: true})
	}
	rack := func() client.Rack {
		page, err := s.Racks(t.Context(), "", 10)
		s.Must(err)
		if len(page.Items) != 1 {
			t.Fatalf("racks: %+v, want one", page.Items)
		}
		return page.Items[0]
	}
	const members = 18 + 9 + 8
	s.Begin()
	for i, b := range late {
		ready := int64(members - len(late) + i)
		s.Await(fmt.Sprint(ready, " members are ready"), func() bool { return rack().Ready == ready })
		if r := rack(); r.Complete || r.Expected != members || r.Created != ready {
			t.Errorf("without its last %s the rack is %+v", b.Kind, r)
		}
		b.Plug()
	}
	s.AwaitReady()
	if r := rack(); !r.Complete || r.Profile != "NVL72" {
		t.Errorf("with all its members the rack is %+v", r)
	}

	for _, b := range late[:2] {
		was := s.machineOf(b)
		if was.ID != inventory.MachineID(b.Kind, inventory.Serial(b.Serial), b.MAC) || was.Rack != b.Rack ||
			was.AdminIP.IsValid() || len(was.Alerts) > 0 {
			t.Errorf("the %s is %+v", b.Kind, was)
		}
		b.SetSerial("READ-AGAIN-1")
		s.refresh(b)
		s.Await("the new serial is stored", func() bool { return s.machineOf(b).Serial == "READ-AGAIN-1" })
		s.wantSameID(b, was)
	}
}
