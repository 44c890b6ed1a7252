package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// A GB200 NVL72 rack.
const (
	rackTrays    = 18
	rackSwitches = 9
	rackShelves  = 8
	trayDPUs     = 2
	rackBMCs     = rackTrays*(1+trayDPUs) + rackSwitches + rackShelves
)

// Rack units, from the bottom: shelves, trays, the switches, trays and shelves.
var (
	trayPositions   = [rackTrays]uint8{11, 12, 13, 14, 15, 16, 17, 18, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37}
	switchPositions = [rackSwitches]uint8{19, 20, 21, 22, 23, 24, 25, 26, 27}
	shelfPositions  = [rackShelves]uint8{6, 7, 8, 9, 39, 40, 41, 42}
)

func (f *Fleet) build() error {
	dell, dpu := model.Named("r750"), model.Named("bluefield3")
	for range f.opts.Hosts {
		f.addMachine(dell, dpu, f.opts.DPUs, "")
	}

	tray, nvSwitch, shelf := model.Named("gb200"), model.Named("nvlink-switch"), model.Named("power-shelf")
	for n := range f.opts.Racks {
		rack := fmt.Sprintf("rack-%03d", n+1)
		for i := range rackTrays {
			b := f.addMachine(tray, dpu, trayDPUs, rack)
			b.tray, b.position = uint8(i), trayPositions[i]
		}
		for _, position := range switchPositions {
			f.addMachine(nvSwitch, nil, 0, rack).position = position
		}
		for _, position := range shelfPositions {
			f.addMachine(shelf, nil, 0, rack).position = position
		}
	}

	for n := range f.opts.mixedRacks() {
		for _, m := range f.opts.mixedModels() {
			f.addMachine(m, m.DPU(), m.MixedCards(), fmt.Sprintf("mixed-%03d", n+1))
		}
	}

	for i, r := range f.opts.Replay {
		if err := f.addReplay(r); err != nil {
			return fmt.Errorf("replay %d: %w", i+1, err)
		}
	}
	f.wear()
	return f.vary()
}

func (f *Fleet) addReplay(r Replay) error {
	host, err := model.Replay(r.Host)
	if err != nil {
		return err
	}
	if r.Count > (maxBMCs-int(f.built))/(1+host.MaxCards) {
		return errTooMany
	}
	var dpu *model.Model
	if r.DPU != nil {
		dpu, err = model.Replay(r.DPU)
		if err != nil {
			return fmt.Errorf("DPU tree: %w", err)
		}
		if dpu.Kind != inventory.KindDPU {
			return fmt.Errorf("the DPU tree is that of a %s", dpu.Kind)
		}
	}
	for range r.Count {
		f.addMachine(host, dpu, host.MaxCards, "")
	}
	return nil
}

// addMachine fits cards of the DPU model. If that is nil, the cards are not cabled.
func (f *Fleet) addMachine(m, dpu *model.Model, cards int, rack string) *BMC {
	b := f.add(f.newBMC(m, rack), f.planPort(rack))
	for range cards {
		if dpu == nil {
			b.cards = append(b.cards, f.newBMC(model.Named("bluefield3"), rack))
		} else {
			b.cards = append(b.cards, f.add(f.newBMC(dpu, rack), f.planPort(rack)))
		}
	}
	b.refit()
	return b
}

func (f *Fleet) add(b *BMC, port switchPort) *BMC {
	b.port, b.plannedPort = port, port
	f.bmcs = append(f.bmcs, b)
	f.byMAC[b.MAC] = b
	return b
}

func (f *Fleet) newBMC(m *model.Model, rack string) *BMC {
	id := f.newIdentity()
	b := &BMC{Kind: m.Kind, Username: m.Username, Rack: rack, fleet: f, gateway: f.opts.Gateway, tls: f.tls}
	b.state = state{model: m, vendor: vendors[m.Habits], id: id, on: !m.StartsOff, faults: &noFaults, override: noOverride}
	b.ntp.NTPServers = []string{}
	b.versions = m.CurrentVersions()
	if m.SerialPrefix != "" {
		b.Serial = string(id.appendCode([]byte(m.SerialPrefix)))
	}
	b.serial = b.Serial
	if m.ServiceTag {
		b.ServiceTag = string(id.appendCode(nil))
	}
	if m.Kind == inventory.KindDPU || m.Kind == inventory.KindSwitch {
		b.OOBMAC = id.mac(tree.PortMAC.At(model.OOBPort))
	}
	if m.Kind == inventory.KindDPU {
		b.PFMAC, b.mode = id.mac(tree.PortMAC.At(model.PFPort)), inventory.ModeDPU
	}
	b.minPassword, b.maxPassword = m.MinPassword, m.MaxPassword
	b.fitBoard(id)
	b.vendor.fit(b)
	return b
}

// fitBoard gives the machine a BMC board as it leaves the factory.
func (b *BMC) fitBoard(id identity) {
	b.MAC = id.mac(tree.PortMAC.At(0))
	b.mac = b.MAC
	b.factoryPassword = cmp.Or(b.model.Password, fmt.Sprintf("Label-%010x", b.fleet.rand.Uint64()>>24))
	b.resetAccount()
}

// refit sets a host's DPUs and boot port from the cards that it holds.
func (b *BMC) refit() {
	b.DPUs, b.BootMAC = nil, inventory.MAC{}
	for _, c := range b.cards {
		c.host, c.Rack = b, b.Rack
		if b.fleet.byMAC[c.mac] == c {
			b.DPUs = append(b.DPUs, c)
		}
	}
	if len(b.cards) > 0 {
		b.BootMAC = b.cards[0].PFMAC
	} else if b.model.OwnPort.Field != 0 {
		b.BootMAC = b.id.mac(b.model.OwnPort)
	}
}

// wear gives old firmware, a wrong clock or mode, or no power to the shares of the fleet that the options name.
func (f *Fleet) wear() {
	pick := func(share float64, from []*BMC) []*BMC {
		return f.shuffled(from)[:int(math.Round(share*float64(len(from))))]
	}
	flashable := slices.DeleteFunc(slices.Clone(f.bmcs), func(b *BMC) bool { return b.Components() == 0 })
	for _, b := range pick(f.opts.OldFirmware, flashable) {
		b.SetOldFirmware()
	}
	for _, b := range pick(f.opts.WrongClocks, f.bmcs) {
		b.skew = time.Duration(1+f.rand.IntN(1000)) * time.Hour * time.Duration(1-2*f.rand.IntN(2))
	}
	for _, b := range pick(f.opts.WrongMode, ofKind(f.bmcs, inventory.KindDPU)) {
		b.mode = inventory.ModeNIC
	}
	for _, b := range pick(f.opts.PoweredOff, ofKind(f.bmcs, inventory.KindHost)) {
		b.on = false
		if b.auxPowersCards() {
			continue
		}
		for _, c := range b.cards {
			c.on, c.dark, c.away = false, true, true
		}
	}
}

// ReplaceDPU swaps host.DPUs[index] for a new card, which it returns. The old card leaves the fleet.
func (f *Fleet) ReplaceDPU(host *BMC, index int) *BMC {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := host.DPUs[index]
	old.leaveNetwork()
	f.retired.add(&old.stats)
	f.bmcs = slices.DeleteFunc(f.bmcs, func(b *BMC) bool { return b == old })

	dpu := f.add(f.newBMC(old.model, host.Rack), old.port)
	dpu.gateway = old.gateway
	host.cards[slices.Index(host.cards, old)] = dpu
	host.refit()
	host.feedCards()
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
		host.feedCards()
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
	b.static, b.away, b.tasks, b.own = false, b.dark, nil, nil
	b.vendor.fit(b)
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
