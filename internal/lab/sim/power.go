package sim

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/muster/muster/internal/lab/sim/relay"
	"github.com/muster/muster/pkg/inventory"
)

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
	case s.booting:
		return "MemoryInitializationStarted"
	}
	return "OSRunning"
}

func (b *BMC) resetSystem(resetType string) answer {
	restart, pushButton := b.powerOn, b.powerOn
	if b.on {
		restart, pushButton = b.boot, b.powerOff
	}
	var steps []func()
	// An iDRAC refuses an action that does not fit the power state.
	fits := b.on
	switch resetType {
	case "On", "ForceOn":
		steps, fits = []func(){b.powerOn}, !b.on
	case "ForceOff", "GracefulShutdown":
		steps = []func(){b.powerOff}
	case "ForceRestart", "GracefulRestart":
		steps = []func(){restart}
	case "PowerCycle", "FullPowerCycle":
		steps, fits = []func(){b.powerOff, b.powerOn}, true
	case "PushPowerButton":
		steps, fits = []func(){pushButton}, true
	case "Nmi":
	default:
		return notInList(resetType, "ResetType")
	}
	if b.model.IDRAC && !fits {
		return refuse(http.StatusConflict, "ResourceInUse", "The server's power is already "+b.powerState()+".")
	}
	b.stats.PowerActions++
	if b.flashTask != "" || slices.ContainsFunc(b.cards, func(c *BMC) bool { return c.flashTask != "" }) {
		b.stats.PowerActionsDuringFlash++
	}
	for _, step := range steps {
		step()
	}
	return done()
}

// powerOff leaves the DPUs running, as cards with auxiliary power do.
func (b *BMC) powerOff() {
	b.on = false
	b.setBooting(false)
}

// powerOn is a cold start, which restarts the DPUs too, in the mode that each was last asked for.
func (b *BMC) powerOn() {
	if b.on {
		return
	}
	for _, c := range b.cards {
		if !c.faults.ModeStuck {
			c.mode, c.pendingMode = cmp.Or(c.pendingMode, c.mode), ""
		}
		c.boot()
	}
	b.boot()
}

// setBooting abandons the boot in progress, if there is one.
func (b *BMC) setBooting(booting bool) {
	b.boots++
	if b.Kind == inventory.KindHost && booting != b.booting {
		if booting {
			b.fleet.booting.add(1)
		} else {
			b.fleet.booting.add(-1)
		}
	}
	b.booting = booting
}

// boot starts the system. The settings that are pending now take effect when the boot ends.
func (b *BMC) boot() {
	b.on, b.systemReset = true, b.now().Unix()
	b.setBooting(true)
	if b.flashAtBoot != nil {
		b.flashAtBoot()
	}
	if b.faults.NeverBoots {
		return
	}
	boots, pending, job, uefi := b.boots, b.pending, b.biosJob, b.staged.uefi
	if b.model.IDRAC && job == "" {
		pending.bios = nil
	}
	b.fleet.after(b.fleet.opts.BootTime, func() {
		if b.boots != boots {
			return
		}
		b.setBooting(false)
		b.applySettings(pending)
		if job != "" {
			b.biosJob = ""
			b.endTask(job, taskCompleted, "OK", "The settings were applied.")
		}
		b.versions.uefi = cmp.Or(uefi, b.versions.uefi)
		b.loadOS()
	})
}

func (b *BMC) loadOS() {
	f := b.fleet
	if f.started && f.opts.HostGateway.IsValid() && b.bootsFromNetwork() {
		port := relay.Port{MAC: b.BootMAC, VendorClass: b.model.BootClass, Gateway: f.opts.HostGateway, Once: true}
		f.relay.Plug(port)
	}
	if b.override.enabled == "Once" {
		b.override = noOverride
	}
}

// restart takes the BMC itself away for a while. Its host keeps running.
func (b *BMC) restart() {
	b.epoch++
	b.away, b.sessions = true, nil
	if b.flashTask != "" {
		b.stats.BMCResetsDuringFlash++
		b.endFlash(taskInterrupted, "Critical", "The BMC restarted during the update.")
	}
	if !b.model.IDRAC {
		b.tasks = nil
	}
	b.disconnect()
	epoch := b.epoch
	b.fleet.after(cmp.Or(b.faults.ResetTime, b.fleet.opts.ResetTime), func() {
		if b.epoch == epoch {
			b.comeBack()
		}
	})
}

// Return ends a restart of the BMC now, however long it was to take.
func (b *BMC) Return() {
	defer b.lock()()
	b.comeBack()
}

func (b *BMC) comeBack() {
	if !b.away {
		return
	}
	b.away, b.managerReset = false, b.now().Unix()
	b.versions.bmc, b.staged.bmc = cmp.Or(b.staged.bmc, b.versions.bmc), ""
	b.editFaults().HideDPUs = 0
	b.connect()
}
