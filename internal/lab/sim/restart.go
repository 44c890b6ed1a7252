package sim

import (
	"cmp"

	"github.com/muster/muster/internal/lab/sim/model"
)

// resetBMC is a restart that was asked for. It also activates the images that wait for any of the events.
func (b *BMC) resetBMC(events ...model.Activation) answer {
	b.stats.BMCResets++
	b.restart(events...)
	return done()
}

// restart takes the BMC itself away for a while. Its host keeps running.
func (b *BMC) restart(events ...model.Activation) {
	b.halt(events...)
	b.startUp()
}

// halt takes the BMC away, and does not bring it back.
func (b *BMC) halt(events ...model.Activation) {
	if b.flashTask != "" {
		b.stats.BMCResetsDuringFlash++
		b.endFlash(taskInterrupted, "Critical", "The BMC restarted during the update.")
	}
	b.goAway(events...)
}

func (b *BMC) goAway(events ...model.Activation) {
	b.epoch++
	b.away, b.sessions = true, nil
	b.loading = append(b.loading, b.stagedFor(append(events, model.BMCReset, model.SelfRestart)...)...)
	b.vendor.restarted(b)
	b.disconnect()
}

func (b *BMC) startUp() {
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
	if !b.away || b.dark {
		return
	}
	b.away, b.managerReset = false, b.now().Unix()
	b.activate(b.loading)
	b.loading = nil
	b.editFaults().HideDPUs = 0
	b.connect()
}

// Dark reports whether the BMC has no power, as a DPU's has none while its host is off.
func (b *BMC) Dark() bool {
	defer b.lock()()
	return b.dark
}

// cutPower takes standby power from the BMC and its system.
func (b *BMC) cutPower() {
	if b.flashTask != "" {
		b.stats.FlashesCutByPower++
		b.endFlash(taskInterrupted, "Critical", "The power was cut.")
	}
	b.dark = true
	b.powerOff()
	b.goAway(model.RootOfTrustReset, model.ACCycle)
}

// restorePower starts the BMC, and leaves its system off.
func (b *BMC) restorePower() {
	b.dark = false
	b.startUp()
	b.feedCards()
}

// feedCards gives power to the host's DPUs, or takes it, as the host's own power demands.
func (b *BMC) feedCards() {
	fed := !b.dark && (b.on || b.auxPowersCards())
	for _, c := range b.cards {
		switch {
		case fed && c.dark:
			c.restorePower()
			c.startCard()
		case !fed && !c.dark:
			c.cutPower()
		}
	}
}

func (b *BMC) auxPowersCards() bool { return b.faults.AuxPoweredDPUs || b.model.AuxPoweredDPUs }

// startCard is a DPU's cold start, in the mode that it was last asked for.
func (b *BMC) startCard() {
	if !b.faults.ModeStuck {
		b.mode, b.pendingMode = cmp.Or(b.pendingMode, b.mode), ""
	}
	b.boot(model.ColdBoot)
}
