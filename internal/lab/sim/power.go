package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/relay"
	"github.com/muster/muster/pkg/inventory"
)

// defaultShutdownTime is short, but long enough that a client which does not wait finds the host still on.
const defaultShutdownTime = 20 * time.Millisecond

// PoweredOn reports whether the system is on, booted or not.
func (b *BMC) PoweredOn() bool {
	defer b.lock()()
	return b.on
}

// Booting reports whether the system is on, and has not finished booting.
func (b *BMC) Booting() bool {
	defer b.lock()()
	return b.booting
}

// SetPoweredOn works the power button, which does not count as a power action.
func (b *BMC) SetPoweredOn(on bool) {
	defer b.lock()()
	if on {
		b.powerOn()
	} else {
		b.powerOff()
	}
}

func (s *state) powerState() string {
	if s.on {
		return "On"
	}
	return "Off"
}

func (s *state) bootProgress() string {
	switch {
	case !s.on:
		return "None"
	case s.earlyPOST:
		return "MemoryInitializationStarted"
	case s.booting:
		return "PCIResourceConfigStarted"
	}
	return "OSRunning"
}

// resetSystem carries out a standard ResetType.
func (b *BMC) resetSystem(resetType string) answer {
	var act func()
	switch resetType {
	case "On", "ForceOn":
		act = b.powerOn
	case "ForceOff":
		act = b.forceOff
	case "GracefulShutdown":
		act = func() { b.askOS(b.switchOff) }
	case "ForceRestart":
		act = b.ifOn(b.forceRestart)
	case "GracefulRestart":
		act = b.ifOn(func() { b.askOS(b.warmRestart) })
	case "PushPowerButton":
		act = b.ifOn(func() { b.askOS(b.switchOff) })
	case "PowerCycle":
		act = b.powerCycle
	case "FullPowerCycle":
		return b.acCycle()
	case "Nmi":
		act = func() {}
	default:
		return notInList(resetType, "ResetType")
	}
	b.countPowerAction()
	act()
	return done()
}

// ifOn returns the action for a system that is on, and else a power-on.
func (b *BMC) ifOn(act func()) func() {
	if b.on {
		return act
	}
	return b.powerOn
}

func (b *BMC) countPowerAction() {
	b.stats.PowerActions++
	if b.flashTask != "" || slices.ContainsFunc(b.cards, func(c *BMC) bool { return c.flashTask != "" }) {
		b.stats.PowerActionsDuringFlash++
	}
}

// countForce counts force against a running OS that could have been asked with the graceful ResetType, and was not.
func (b *BMC) countForce(graceful string) {
	if b.Kind == inventory.KindHost && b.on && !b.booting && !b.asked && b.site().SystemReset.Allows(graceful) {
		b.stats.ForcedUnasked++
	}
}

// askOS lets the OS do something when it has shut down, unless the power has changed by then.
func (b *BMC) askOS(obey func()) {
	b.asked = true
	if !b.on || b.faults.IgnoresShutdown {
		return
	}
	boots := b.boots
	b.fleet.after(cmp.Or(b.fleet.opts.ShutdownTime, defaultShutdownTime), func() {
		if b.boots == boots {
			obey()
		}
	})
}

func (b *BMC) forceOff() {
	b.countForce("GracefulShutdown")
	b.switchOff()
}

func (b *BMC) forceRestart() {
	b.countForce("GracefulRestart")
	b.warmRestart()
}

// warmRestart leaves the DPUs running.
func (b *BMC) warmRestart() { b.boot(model.HostBoot) }

func (b *BMC) powerCycle() {
	b.forceOff()
	b.powerOn()
}

// acCycle cuts standby power for a moment. The BMC restarts, and the host stays off.
func (b *BMC) acCycle() answer {
	b.countPowerAction()
	b.countForce("GracefulShutdown")
	b.stats.ACCycles++
	b.switchOff()
	b.cutPower()
	b.restorePower()
	return done()
}

// switchOff is a power-off that a client asked for.
func (b *BMC) switchOff() {
	if b.on && b.Kind == inventory.KindHost {
		b.stats.PowerOffs++
	}
	b.powerOff()
}

func (b *BMC) powerOff() {
	b.on = false
	b.boots++
	b.setBooting(false)
	b.feedCards()
}

// powerOn is a cold start, of the DPUs too.
func (b *BMC) powerOn() {
	if b.on || b.dark {
		return
	}
	for _, c := range b.cards {
		if !c.dark {
			c.startCard()
		}
	}
	b.boot(model.ColdBoot)
	b.feedCards()
}

func (b *BMC) setBooting(booting bool) {
	if b.Kind == inventory.KindHost && booting != b.booting {
		if booting {
			b.fleet.booting.add(1)
		} else {
			b.fleet.booting.add(-1)
		}
	}
	b.booting, b.earlyPOST = booting, booting
}

// boot starts the system. The settings and images that are pending now take effect when the boot ends.
func (b *BMC) boot(kind model.Activation) {
	b.on, b.asked, b.systemReset = true, false, b.now().Unix()
	b.boots++
	b.stats.Boots++
	b.setBooting(true)
	for i := range b.deferred {
		b.deferred[i].due = true
	}
	b.writeDueImage()

	boots, images, end := b.boots, b.stagedFor(model.HostBoot, kind), b.vendor.beginBoot(b)
	b.fleet.after(b.fleet.opts.BootTime/2, func() {
		if b.boots == boots {
			b.earlyPOST = false
		}
	})
	if b.faults.NeverBoots {
		return
	}
	b.fleet.after(b.fleet.opts.BootTime, func() {
		if b.boots != boots {
			return
		}
		b.setBooting(false)
		b.activate(images)
		end()
		if b.boots == boots { // a vendor may have restarted the system
			b.loadOS()
		}
	})
}

func (b *BMC) loadOS() {
	f := b.fleet
	if f.started && f.opts.HostGateway.IsValid() && b.vendor.bootsFromNetwork(b) {
		port := relay.Port{MAC: b.BootMAC, VendorClass: b.model.BootClass, Gateway: f.opts.HostGateway, Once: true}
		f.relay.Plug(port)
	}
	if b.override.enabled == "Once" {
		b.override = noOverride
	}
}
