package test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestAHostThatArrivesOffWaitsUntilItListsItsCards(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 2, DPUs: 2, PoweredOff: 1})
	host, declared := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	for _, b := range s.Fleet.Hosts() {
		b.SetFaults(sim.Faults{HideDPUs: 2})
	}
	s.Begin()
	s.AwaitReason(host, reason.HostOff)
	s.AwaitReason(declared, reason.HostOff)
	s.wantRows(map[string]int{"machines": 0})

	s.ImportFleet(entryWith(declared, "dpu_count", 0))
	s.awaitDPUs(declared)
	s.MustVerify()

	host.SetFaults(sim.Faults{HideDPUs: 1, NeverBoots: true})
	host.SetPoweredOn(true)
	s.AwaitReason(host, reason.HostStarting)
	s.wantRows(map[string]int{"machines": 1})

	host.SetPoweredOn(false)
	host.SetFaults(sim.Faults{})
	host.SetPoweredOn(true)
	s.awaitDPUs(host, host.DPUs...)
}

func TestAMachineThatIsSwitchedOffStaysAsItIs(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 3, DPUs: 2})
	hosts := s.Fleet.Hosts()
	counted := entryWith(hosts[2], "dpu_count", 2)
	s.Begin(counted)
	s.AwaitReady()
	// Or the inspector would find the DPUs without power, and have them probed until they raise an alert.
	s.AwaitSQL(`(SELECT count(*) FROM machine_verdicts WHERE verdict = 'accepted') = 9`)
	was := map[*sim.BMC]*client.Machine{}
	noNICs := map[string]int{"System.Embedded.1/EthernetInterfaces": http.StatusNotFound}
	for i, host := range hosts {
		was[host] = s.machineOf(host)
		host.SetPoweredOn(false)
		host.SetFaults(sim.Faults{HideDPUs: []int{2, 1, 2}[i], Broken: noNICs})
	}
	ports := s.rows("interfaces")
	s.refresh(hosts...)
	s.Await("pairing has seen them off", func() bool {
		return s.rows("explored_managed_hosts WHERE pairing ? 'partial'") == 3
	})
	s.ImportFleet(counted, entryWith(hosts[0], "rack_id", "r2"))
	s.Await("an edit reaches a DPU", func() bool { return s.machineOf(hosts[0].DPUs[1]).Rack == "r2" })
	s.AwaitQuiet()
	s.AwaitReady()
	s.AwaitState(client.StateReady, s.Fleet.BMCs()...)
	s.wantRows(map[string]int{"interfaces": ports, "alerts": 0})
	for _, host := range hosts {
		if m := s.machineOf(host); m.AdminIP != was[host].AdminIP || !cmp.Equal(m.DPUIDs, was[host].DPUIDs) {
			t.Errorf("the machine is %+v, and was %+v", m, was[host])
		}
	}

	// Once deleted, it is a new host that is off.
	s.deleteMachine(hosts[0].MAC, false)
	s.AwaitReason(hosts[0], reason.HostOff)
	s.AwaitQuiet()
	s.wantRows(map[string]int{"machines": 6})
}

func TestNodesThatReportTheirEnclosuresSerialAreSeparateMachines(t *testing.T) {
	t.Parallel()
	const enclosure = "ENCLOSURE-1"
	s := newPairingSite(t, sim.Options{Hosts: 6, DPUs: 1})
	nodes := s.Fleet.Hosts()
	for i, node := range nodes {
		node.SetSerial(enclosure)
		node.SetFaults(sim.Faults{Unplugged: i > 0})
	}
	s.Begin(func(_ *sim.BMC, e harness.Entry) { e["chassis_serial_number"] = enclosure })
	s.awaitDPUs(nodes[0], nodes[0].DPUs...)
	first := s.machineOf(nodes[0])
	for _, node := range nodes[1:] {
		node.Plug()
	}
	for _, node := range nodes[1:] {
		s.awaitDPUs(node, node.DPUs...)
		if id := s.machineOf(node).ID; id != inventory.MachineID(inventory.KindHost, "", node.MAC) {
			t.Errorf("%s has the id %s, want that of its MAC", node.MAC, id)
		}
	}
	s.AwaitQuiet()
	s.awaitDPUs(nodes[0], nodes[0].DPUs...)
	s.wantSameID(nodes[0], first)
	s.wantRows(map[string]int{"machines": 12, "alerts": 0, fmt.Sprintf("machines WHERE serial = '%s'", enclosure): 0})
	s.MustVerify()
}
