package initializer

import (
	"slices"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// confirmCards reports whether a machine whose init is over may become ready. A host that was off
// when it was paired may have DPUs that it did not list, so it is probed until it has listed them.
func (b *batch) confirmCards(v *visit) bool {
	p := b.pairings[v.MAC]
	if p == nil || v.Machine.Kind != inventory.KindHost {
		return true
	}
	dpus := b.dpus[v.Machine.ID]
	poll := hardware.Poll(v.State.Since, b.tx.Now, v.Config.Init.PollInterval.Duration)
	poweredOnByInit := v.Config.Init.Power && !v.ReadOnly()
	isUnready := func(dpu db.Machine) bool { return dpu.ReadyAt == nil && !b.ready[dpu.ID] }
	switch {
	case p.Unconfirmed && poweredOnByInit:
		b.tx.ScheduleRecheck(v.MAC, 0)
		v.Retry(awaitingCards(b.tx.Now.Sub(v.State.Since), v.Config.Init.StepTimeout.Duration), poll)
	case p.Unconfirmed && len(dpus) == 0:
		b.tx.ScheduleRecheck(v.MAC, 0)
		v.Retry(reason.HostOff.Blocked("it has yet to run and list its cards, and init may not power it on"), poll)
	case len(p.DPUs) > len(dpus):
		v.Retry(reason.AwaitingDPUs.Pending("a DPU that it lists is being created"), poll)
	case !p.Outcome.IsDone() && len(dpus) == 0, slices.ContainsFunc(dpus, isUnready):
		// It has DPUs after all. Its init starts again once they are ready, since it boots through one.
		v.State = state{}
		v.Retry(reason.Outcome{State: reason.StatePending}, poll)
	default:
		return true
	}
	return false
}

func awaitingCards(waited, timeout time.Duration) reason.Outcome {
	const what = "it has not listed its cards since it was powered on"
	if waited > timeout {
		return reason.InitLate.Blocked("for more than %s: %s", timeout, what)
	}
	return reason.HostStarting.Pending(what)
}
