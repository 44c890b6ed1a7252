// Package preingest is the stage between exploration and identification. It checks each
// BMC's clock and firmware against the site's baselines and, where a setting allows,
// corrects them, and the mode of a DPU. What it may not correct becomes an alert.
package preingest

import (
	"context"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

const (
	phase = inventory.PhasePreingestion
	// quickSlots is for the conversations that are not flashes, so that none waits behind an upload.
	quickSlots = 64
)

// state is what is stored while a BMC is in mid-change.
type state struct {
	// Failed stands until an operator clears it.
	Failed *reason.Outcome `json:"failed,omitempty"`
	// Fresh is a moment that the next report to be believed must follow.
	Fresh time.Time `json:"fresh,omitzero"`

	PasswordAsked time.Time `json:"password_asked,omitzero"`
	ClockTries    int       `json:"clock_tries,omitempty"`

	// Updating says that a threshold was crossed, so that every component goes to its default.
	Updating bool `json:"updating,omitempty"`
	// Rereads counts the probes spent on a firmware inventory that lacks something.
	// RereadAt is when the next is due.
	Rereads  int       `json:"rereads,omitempty"`
	RereadAt time.Time `json:"reread_at,omitzero"`
	// Attempts counts the failed uploads of each image.
	Attempts map[string]int `json:"attempts,omitempty"`
	// Lost counts the uploads that never arrived, which are no attempts until there are too many.
	Lost  int    `json:"lost,omitempty"`
	Flash *flash `json:"flash,omitempty"`

	// ModeSet is the mode that a DPU was asked for. Cycle is its host's power cycle.
	ModeSet inventory.DPUMode `json:"mode_set,omitempty"`
	Cycle   *cycle            `json:"cycle,omitempty"`
	// CardsFresh is Fresh for the reports of a host's DPUs, before another power cycle.
	CardsFresh time.Time `json:"cards_fresh,omitzero"`
}

func (s state) switchedOff() bool {
	return s.Flash != nil && s.Flash.Activation.SwitchedOff || s.Cycle != nil && s.Cycle.Power.SwitchedOff
}

type (
	visit   = hardware.Visit[state]
	session = hardware.Session[state]
)

// Run works until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	images := newImages()
	slots := min(env.Config.Firmware.ConcurrencyLimit, config.MaxFlashConversations) + quickSlots
	decide := func(ctx context.Context, tx *store.Tx, visits []*visit) error {
		b := &batch{env: env, tx: tx, images: images}
		if err := b.loadPairings(ctx, visits); err != nil {
			return err
		}
		if err := b.recordModels(ctx, visits); err != nil {
			return err
		}
		for _, v := range visits {
			if err := b.decide(ctx, v); err != nil {
				return err
			}
		}
		return nil
	}
	return hardware.Run(ctx, env, hardware.Stage[state]{
		Phase: phase, Slots: slots, Decide: decide, SwitchedOff: state.switchedOff,
	})
}

// batch is one transaction's visits.
type batch struct {
	env    *worker.Env
	tx     *store.Tx
	images *images
	// pairings has those of the batch's hosts, and of its DPUs' hosts.
	pairings map[inventory.MAC]*record.Pairing
}

// A check returns true if it has settled where the BMC stands, and false to leave that to the next.
type check func(context.Context, *visit) (bool, error)

func (b *batch) decide(ctx context.Context, v *visit) error {
	if v.Cleared {
		if v.State.clear(b.tx.Now); !v.Passed {
			v.State.Fresh = b.tx.Now // the operator may have mended things by hand
		}
	}
	if v.FlashEnded {
		v.State.Flash.overrule()
	}
	if v.Passed && !v.ReadOnly() && !v.State.Cycle.underWay() && len(Plan(v.Subject)) > 0 {
		// It passed under other settings or on another report, and must not become ready as it is.
		v.Passed, v.State.Fresh = false, b.tx.Now
		b.tx.Emit(inventory.HostAffected, v.MAC)
	}
	model, _ := v.Config.Model(v.Report.Vendor, v.Report.Model)
	b.tx.Alert(v.MAC, reason.ClockSkew, clockFault(v.Report, v.Config.Changes.MaxClockSkew.Duration))
	if fault := outdated(model, v.Report.Firmware); fault != "" || !mayLackPart(model, v.Report) {
		b.tx.Alert(v.MAC, reason.FirmwareOutdated, fault)
	}
	b.tx.Alert(v.MAC, reason.FirmwareUnverified, unverified(model, v.Report))
	checks := []check{b.continueFlash, b.continueCycle, b.failed, b.awaitReport, b.password, b.clock, b.startFlash}
	if v.Passed {
		// Old firmware or a wrong clock that shows on a ready machine is reported, never acted on.
		checks = []check{b.continueCycle, b.failed, b.password, b.mode}
	}
	for _, c := range checks {
		if settled, err := c(ctx, v); err != nil || settled {
			return err
		}
	}
	if v.Passed {
		return nil
	}
	v.State = state{ModeSet: v.State.ModeSet, Cycle: v.State.Cycle, CardsFresh: v.State.CardsFresh}
	if v.Stand(reason.Done()); v.Config.Changes.SetDPUMode {
		v.Retry(reason.Done(), 0) // on a second pass, a wrong mode is known already
	}
	b.tx.Enter(v.MAC, inventory.PhaseIdentification)
	b.tx.Emit(inventory.EndpointPreingested, v.MAC)
	if v.Machine != nil {
		b.tx.Schedule(inventory.PhaseInit, v.MAC, 0)
	}
	if until := v.Endpoint.DisturbedUntil; until != nil && until.After(b.tx.Now) {
		// From here on, silence or a new certificate is no longer Muster's doing.
		return b.tx.EndpointDisturb(ctx, b.tx.Now, v.MAC)
	}
	return nil
}

// clear forgets failures. A flash is left to finish, however late it is, and so is a power
// cycle that has begun.
func (s *state) clear(now time.Time) {
	if s.Flash != nil && s.Flash.Late {
		s.Flash.Activation.Retry()
	}
	if s.Failed != nil {
		if s.Cycle.underWay() {
			s.Cycle.Power.Retry()
		} else if s.Cycle != nil {
			s.Cycle, s.CardsFresh = nil, now
		}
	}
	s.Failed, s.ClockTries, s.Rereads, s.Lost, s.Attempts = nil, 0, 0, 0, nil
}

func (b *batch) failed(_ context.Context, v *visit) (bool, error) {
	if v.State.Failed != nil {
		if v.Reopened = true; v.Passed {
			b.tx.Emit(inventory.HostAffected, v.MAC)
		}
		v.Stand(*v.State.Failed)
	}
	return v.State.Failed != nil, nil
}

// askReport has the BMC probed after a wait, and believes no report from before then.
func (b *batch) askReport(v *visit, after time.Duration) {
	v.State.Fresh = b.tx.Now.Add(after)
	b.tx.Schedule(inventory.PhaseExploration, v.MAC, after)
	v.Stand(reason.AwaitingReport.Pending("the next step needs a fresh report"))
}

func (b *batch) awaitReport(_ context.Context, v *visit) (bool, error) {
	if !v.Endpoint.ExploredAt.Before(v.State.Fresh) {
		v.State.Fresh = time.Time{}
		return false, nil
	}
	// An earlier probe, such as the one for a new lease, has used up the timer.
	b.askReport(v, max(v.State.Fresh.Sub(b.tx.Now), 0))
	return true, nil
}
