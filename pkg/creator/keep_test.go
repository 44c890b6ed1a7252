package creator

import (
	"slices"
	"testing"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// repaired returns the machines of a host that was created from one pairing, and now has another.
func repaired(was, now *record.Pairing, nicsBefore, nicsNow []inventory.NIC) []*machine {
	before := blueprint(mac(1), was, &inventory.Report{NICs: nicsBefore}, &inventory.Expected{})
	storedOf().recognise(before)
	stored := storedOf(before...)
	machines := blueprint(mac(1), now, &inventory.Report{NICs: nicsNow}, &inventory.Expected{})
	stored.recognise(machines)
	machines = stored.keepParts(machines, now)
	stored.keepBoot(machines, now)
	return machines
}

func ownPort(boot byte, basis record.BootBasis) *record.Pairing {
	p := pairingOf(boot, false)
	p.BootBasis = basis
	return p
}

func TestAHostThatIsOffChangesNothingByListingLess(t *testing.T) {
	t.Parallel()
	nics := []inventory.NIC{{MAC: mac(8)}, {MAC: mac(9)}}
	for name, tt := range map[string]struct {
		was, now *record.Pairing
		machines int
	}{
		"no cards":               {pairingOf(3, false, 3, 2), pairingOf(0, false), 3},
		"a port of its own":      {pairingOf(3, false, 3, 2), ownPort(8, record.BootLinked), 3},
		"only its second DPU":    {pairingOf(3, false, 3, 2), pairingOf(2, false, 2), 3},
		"only its first DPU":     {pairingOf(3, false, 3, 2), pairingOf(3, false, 3), 3},
		"link on a standby port": {ownPort(9, record.BootLinked), ownPort(8, record.BootLinked), 1},
	} {
		tt.now.Partial = true
		machines := repaired(tt.was, tt.now, nics, nics[:1])
		if len(machines) != tt.machines || slices.ContainsFunc(machines, (*machine).changed) {
			t.Errorf("%s: %d machines, of which the host is %+v", name, len(machines), machines[0])
		}
	}
}

func TestOnlyBetterEvidenceMovesABootPort(t *testing.T) {
	t.Parallel()
	nics := []inventory.NIC{{MAC: mac(8)}, {MAC: mac(9)}}
	for _, tt := range []struct {
		was, now record.BootBasis
		boot     byte
	}{
		{record.BootLinked, record.BootInferred, 8},
		{record.BootLinked, record.BootAssumed, 8},
		{record.BootLinked, record.BootDeclared, 9},
		{record.BootInferred, record.BootLinked, 9},
		{record.BootAssumed, record.BootInferred, 9},
	} {
		details := repaired(ownPort(8, tt.was), ownPort(9, tt.now), nics, nics)[0].details
		if details.BootMAC != mac(tt.boot) || details.BootMACAssumed {
			t.Errorf("%s, then %s: %+v", tt.was, tt.now, details)
		}
	}
}

func TestADPUsOwnManagementPortIsNoInterfaceOfItsHost(t *testing.T) {
	t.Parallel()
	entry := &inventory.Expected{NICs: []inventory.ExpectedNIC{{MAC: mac(7), DPUOS: true}}}
	if ports := blueprint(mac(1), pairingOf(0, false), &inventory.Report{}, entry)[0].ports; len(ports) != 1 {
		t.Errorf("the ports are %v, want only the BMC's", ports)
	}
}
