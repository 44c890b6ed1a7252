package creator

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

const host = inventory.KindHost

func mac(n byte) inventory.MAC { return inventory.MAC{2, 0, 0, 0, 0, n} }

func storedOf(machines ...*machine) storedMachines {
	s := newBatch(nil, nil).stored
	for _, m := range machines {
		s.add(m)
	}
	return s
}

func TestAMachineKeepsItsIDThroughANewBoardOrSerial(t *testing.T) {
	t.Parallel()
	named, nameless, renamed := inventory.MachineID(host, "HOST-1", mac(1)), inventory.MachineID(host, "", mac(2)), inventory.MachineID(host, "HOST-OLD", mac(3))
	stored := storedOf(
		&machine{id: named, kind: host, serial: "HOST-1", bmc: mac(1)},
		&machine{id: nameless, kind: host, bmc: mac(2)},
		&machine{id: renamed, kind: host, serial: "HOST-3", bmc: mac(3)},
	)
	for name, tt := range map[string]struct {
		seen   machine
		id     uuid.UUID // none for a conflict
		serial inventory.Serial
	}{
		"new":                      {machine{kind: host, serial: "HOST-9", bmc: mac(9)}, inventory.MachineID(host, "HOST-9", inventory.MAC{}), "HOST-9"},
		"new, with no serial":      {machine{kind: host, bmc: mac(9)}, inventory.MachineID(host, "", mac(9)), ""},
		"serial of another kind":   {machine{kind: inventory.KindSwitch, serial: "HOST-1", bmc: mac(9)}, inventory.MachineID(inventory.KindSwitch, "HOST-1", mac(9)), "HOST-1"},
		"unchanged":                {machine{kind: host, serial: "HOST-1", bmc: mac(1)}, named, "HOST-1"},
		"new board":                {machine{kind: host, serial: "HOST-1", bmc: mac(9)}, named, "HOST-1"},
		"new board, after renamed": {machine{kind: host, serial: "HOST-3", bmc: mac(9)}, renamed, "HOST-3"},
		"serial appears":           {machine{kind: host, serial: "HOST-2", bmc: mac(2)}, nameless, "HOST-2"},
		"serial changes":           {machine{kind: host, serial: "HOST-9", bmc: mac(1)}, named, "HOST-9"},
		"serial vanishes":          {machine{kind: host, bmc: mac(1)}, named, "HOST-1"},
		"board of another machine": {seen: machine{kind: host, serial: "HOST-1", bmc: mac(3)}},
		"board of another kind":    {seen: machine{kind: inventory.KindSwitch, serial: "HOST-9", bmc: mac(1)}},
		"id is taken":              {seen: machine{kind: host, serial: "HOST-OLD", bmc: mac(9)}},
	} {
		m := &tt.seen
		switch outcome := stored.recognise([]*machine{m}); {
		case tt.id == uuid.Nil:
			if outcome.Reason != reason.IdentityConflict {
				t.Errorf("%s: %+v, want a conflict", name, outcome)
			}
		case !outcome.IsDone() || m.id != tt.id || m.serial != tt.serial:
			t.Errorf("%s: %+v with id %s and serial %q, want %s and %q", name, outcome, m.id, m.serial, tt.id, tt.serial)
		}
	}
}

func pairingOf(boot byte, guessed bool, dpus ...byte) *record.Pairing {
	p := &record.Pairing{Kind: host, Serial: "HOST-1", PrimaryGuessed: guessed}
	if boot != 0 {
		p.BootMAC = mac(boot)
	}
	for _, n := range dpus {
		p.DPUs = append(p.DPUs, record.PairedDPU{BMCMAC: mac(100 + n), PFMAC: mac(n)})
	}
	return p
}

func TestInterfacesOfAHost(t *testing.T) {
	t.Parallel()
	report := &inventory.Report{NICs: []inventory.NIC{{MAC: mac(3)}, {MAC: mac(4)}, {MAC: mac(5), ToBMC: true}, {}}}
	entry := &inventory.Expected{NICs: []inventory.ExpectedNIC{{MAC: mac(4)}, {MAC: mac(6)}, {MAC: mac(102), BMC: true}}}
	want := []record.Port{
		{MAC: mac(1), Role: record.PortBMC}, {MAC: mac(2), Role: record.PortBoot}, {MAC: mac(3), Role: record.PortDormant},
		{MAC: mac(4), Role: record.PortData}, {MAC: mac(6), Role: record.PortData},
	}
	if diff := cmp.Diff(want, blueprint(mac(1), pairingOf(2, false, 2, 3), report, entry)[0].ports); diff != "" {
		t.Error(diff)
	}
}

func TestBootPortOfAStoredHost(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		was, now *record.Pairing
		nics     []inventory.NIC
		boot     inventory.MAC
	}{
		"link lost":          {pairingOf(2, false), pairingOf(0, false), []inventory.NIC{{MAC: mac(2)}}, mac(2)},
		"no NICs listed":     {pairingOf(2, false), pairingOf(0, false), nil, mac(2)},
		"NIC replaced":       {pairingOf(2, false), pairingOf(0, false), []inventory.NIC{{MAC: mac(3)}}, inventory.MAC{}},
		"link moved":         {pairingOf(2, false), pairingOf(3, false), []inventory.NIC{{MAC: mac(2)}}, mac(3)},
		"last DPU removed":   {pairingOf(2, false, 2), pairingOf(0, false), nil, inventory.MAC{}},
		"paths lost":         {pairingOf(2, false, 2, 3), pairingOf(3, true, 3, 2), nil, mac(2)},
		"paths found":        {pairingOf(2, true, 2, 3), pairingOf(3, false, 3, 2), nil, mac(3)},
		"guess, a DPU added": {pairingOf(2, false, 2), pairingOf(3, true, 3, 2), nil, mac(3)},
	} {
		before := blueprint(mac(1), tt.was, &inventory.Report{}, &inventory.Expected{})
		storedOf().recognise(before)
		stored, now := storedOf(before...), blueprint(mac(1), tt.now, &inventory.Report{NICs: tt.nics}, &inventory.Expected{})
		stored.recognise(now)
		stored.keepBoot(now, tt.now)

		if got := now[0].details.BootMAC; got != tt.boot {
			t.Errorf("%s: it boots from %q, want %q", name, got, tt.boot)
		}
		if slices.ContainsFunc(now[0].ports, func(p record.Port) bool { return (p.Role == record.PortBoot) != (p.MAC == tt.boot) }) {
			t.Errorf("%s: the ports are %v", name, now[0].ports)
		}
		for i, dpu := range now[1:] {
			if primary := dpu.details.PFMAC == tt.boot; dpu.details.Primary != primary || primary != (i == 0) {
				t.Errorf("%s: DPU %d is %+v", name, i, dpu.details)
			}
		}
	}
}
