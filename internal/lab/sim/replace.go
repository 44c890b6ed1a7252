package sim

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// ReplaceDPU swaps host.DPUs[index] for a new card, which it returns. The old card leaves the fleet.
func (f *Fleet) ReplaceDPU(host *BMC, index int) *BMC {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := host.DPUs[index]
	old.leaveNetwork()
	f.retired.add(&old.stats)
	f.bmcs = slices.DeleteFunc(f.bmcs, func(b *BMC) bool { return b == old })

	dpu := f.add(f.newBMC(old.model, host.Rack))
	dpu.gateway = old.gateway
	host.cards[slices.Index(host.cards, old)] = dpu
	host.refit()
	dpu.connect()
	return dpu
}

// MoveDPU puts a DPU in another host's next free slot. The cards behind it in its old
// host move up, and both hosts return to the factory's boot order. A Dell has three
// slots, a compute tray two, and a replayed host those of its capture.
func (f *Fleet) MoveDPU(dpu, toHost *BMC) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	from := dpu.host
	switch {
	case dpu.Kind != inventory.KindDPU || f.byMAC[dpu.mac] != dpu || from == nil:
		return errors.New("only a DPU that is in a host can be moved")
	case len(toHost.cards) >= toHost.model.MaxCards:
		return fmt.Errorf("%s %s has no free slot", toHost.Kind, toHost.Serial)
	}
	from.cards = slices.DeleteFunc(from.cards, func(c *BMC) bool { return c == dpu })
	toHost.cards = append(toHost.cards, dpu)
	for _, host := range []*BMC{from, toHost} {
		host.settings.order, host.pending.order = nil, nil
		host.refit()
	}
	dpu.connect()
	return nil
}

// ReplaceBMC gives the machine a new BMC board: b gets another MAC, certificate and
// factory login, and asks for an address. Its serial, faults and counts stay.
func (f *Fleet) ReplaceBMC(b *BMC) {
	f.mu.Lock()
	defer f.mu.Unlock()
	b.leaveNetwork()
	b.fitBoard(f.newIdentity())
	b.tls = newTLS()
	b.static, b.away, b.tasks, b.biosJob = false, false, nil, ""
	f.byMAC[b.mac] = b
	b.connect()
}

// leaveNetwork takes the BMC's board out for good.
func (b *BMC) leaveNetwork() {
	b.epoch++
	if b.flashTask != "" {
		b.endFlash(taskInterrupted, "Critical", "The power was cut.")
	}
	b.disconnect()
	b.fleet.relay.SetStatic(b.mac, netip.Addr{})
	delete(b.fleet.byMAC, b.mac)
}
