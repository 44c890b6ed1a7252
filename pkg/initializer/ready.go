package initializer

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// machine is a visit, and all else that init's rules know of it.
type machine struct {
	*rules.Visit[state]

	kind inventory.Kind
	goal goal
	// dpus counts a host's DPUs, and unready has the BMCs of those that are not ready.
	dpus    int
	unready []inventory.MAC
	// preingested and identified say which earlier phases it has passed, and cycling that preingestion holds its claim.
	preingested, identified, cycling bool
	// bootMAC is the boot port, and leasedAt is when that last took a lease.
	bootMAC  inventory.MAC
	leasedAt *time.Time
	// leastBoot is the least time that a restart of its model is expected to take.
	leastBoot time.Duration

	// skipped says that the steps were left out, since the machine may not be changed.
	skipped bool
}

// decideAll moves each machine on. It returns the hosts that have no step left, which confirmCards must decide.
func decideAll(machines []*machine) (finished []*machine) {
	// DPUs sort before hosts, so that a host finds the DPUs of the same batch ready.
	slices.SortStableFunc(machines, func(a, b *machine) int { return cmp.Compare(a.kind, b.kind) })
	ready := map[inventory.MAC]bool{}
	for _, m := range machines {
		m.unready = slices.DeleteFunc(m.unready, func(dpu inventory.MAC) bool { return ready[dpu] })
		done := m.decide()
		if done && m.kind == inventory.KindHost && !m.MachineReady {
			finished = append(finished, m)
		} else if done {
			m.declareReady()
			ready[m.MAC] = true
		}
	}
	return finished
}

// decide applies the rules that hold at every step, and then the step's own. It reports whether no step is left.
func (m *machine) decide() bool {
	if m.Looking {
		m.KeepSlots = true
		m.Talk(m.Look.Outcome)
		return false
	}
	if m.State.SwitchedOff() {
		// Whatever else has changed, the host is first switched on again.
		if m.Cleared {
			m.State.Power.Retry()
		}
		return m.startPower()
	}
	if m.Cleared && m.stuck() {
		m.State = state{}
	}
	at := m.State.Step
	hold, wait := m.startHold()
	switch {
	case m.MachineReady:
		return true // a ready machine with a new BMC
	case !m.preingested:
		if at == stepDHCP && m.goal.writes() {
			m.to(stepVerify) // a flash may undo the settings
		}
		m.SetOutcome(reason.AwaitingPreingestion.Pending("%s is going through preingestion again", m.MAC))
	case at == stepConfigure && hold.State != "":
		m.Retry(hold, pace.Jitter(wait))
	case (at == stepConfigure || at == stepPower) && (m.ReadOnly() || m.Permission() == rules.HostUnknown):
		m.skipped = m.goal.writes()
		return true
	case m.State.Failed != nil:
		m.SetOutcome(*m.State.Failed)
	case m.goal.needsBootPort() && m.bootMAC.IsZero():
		m.SetOutcome(reason.BootMACUnknown.Blocked("init needs the host's boot port, and none is known"))
	case at == stepDHCP && m.goal.networkBoot && !m.State.BootMAC.IsZero() && m.State.BootMAC != m.bootMAC:
		m.State = state{} // the boot order was verified for another port
		m.Retry(reason.Outcome{State: reason.StatePending}, 0)
	case steps[at] == nil:
		return m.startVerify()
	default:
		return steps[at](m)
	}
	return false
}

// stuck reports whether clear-error should start the init again. Late alone would miss a BMC that cannot be read.
func (m *machine) stuck() bool {
	s := m.State
	return s.Failed != nil || s.Late || (s.Step == stepVerify || s.Step == stepDHCP) && m.overdue()
}

// needsPairing reports whether the machine must pass identification first. Once ready, a card's mode
// could not be set, nor could a host that is off for its cards be switched on.
func (m *machine) needsPairing() bool {
	return m.kind == inventory.KindHost || m.kind == inventory.KindDPU && m.Config.Changes.SetDPUMode
}

// startHold says why a machine may not start yet, if so, and when to look again. A machine must have
// passed identification, which it may be doing a second time, and a host's DPUs must be ready.
func (m *machine) startHold() (reason.Outcome, time.Duration) {
	poll := m.Config.Init.PollInterval.Duration
	switch {
	case m.needsPairing() && !m.identified:
		return reason.Outcome{State: reason.StatePending}, poll
	case m.cycling:
		return reason.ChangingDPUMode.Pending("its power cycle has yet to end"), poll
	case len(m.unready) > 0:
		// The DPU that is named wakes its host once it is ready. The timer is for one that is deleted or moved instead.
		long := m.Config.SiteExplorer.MaxRetryInterval.Duration
		return reason.AwaitingDPUs.Pending("DPU %s is not ready", awaitedDPU(m.unready)), long
	}
	return reason.Outcome{}, 0
}

// awaitedDPU picks the one that a host waits for among its DPUs that are not ready.
// DPUs take their turns in the order of their MACs, so the highest is as a rule the last.
func awaitedDPU(unready []inventory.MAC) inventory.MAC {
	return slices.MaxFunc(unready, inventory.MAC.Compare)
}

// confirmCards decides whether a host that has no step left becomes ready. A host that was off
// when it was paired may have DPUs that it did not list, so it is probed until it has listed them.
// If init may not power it on, it goes on only with the DPUs that it listed when it was created.
func (m *machine) confirmCards(p *record.Pairing) {
	probe := effect.Wake{Phase: inventory.PhaseExploration, MAC: m.MAC, Recheck: true}
	switch {
	case p == nil:
		m.declareReady()
	case p.Unconfirmed && m.Config.Init.Power && !m.ReadOnly():
		m.Effects.Add(probe)
		m.Retry(m.pendingOrLate(reason.HostStarting, "it has not listed its cards since it was powered on"), m.poll())
	case p.Unconfirmed && m.dpus == 0:
		m.Effects.Add(probe)
		m.Retry(reason.HostOff.Blocked("it has yet to run and list its cards, and init may not power it on"), m.poll())
	case len(p.DPUs) > m.dpus:
		m.Retry(reason.AwaitingDPUs.Pending("a DPU that it lists is being created"), m.poll())
	case !p.Outcome.IsDone() && m.dpus == 0, len(m.unready) > 0:
		// The host has DPUs after all. Its init starts again once they are ready, since it boots through one.
		m.Retry(reason.Outcome{State: reason.StatePending}, m.poll())
		m.State = state{}
	default:
		m.declareReady()
	}
}

func (m *machine) declareReady() {
	if m.skipped {
		m.Note("steps_skipped", "the machine may not be changed: "+string(m.Permission()))
	}
	m.State = state{}
	m.SetOutcome(reason.Done())
}
