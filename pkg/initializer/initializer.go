// Package initializer is the last stage. It takes each created machine, DPUs before their
// host, through the steps that the site has chosen, and then declares it ready.
// Agents and operating systems are the provisioner's job.
package initializer

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/uuid"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const phase = inventory.PhaseInit

type (
	visit   = hardware.Visit[state]
	session = hardware.Session[state]
)

// Run works until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	return hardware.Run(ctx, env, hardware.Stage[state]{
		Phase: phase, Slots: env.Config.StateController.MaxConcurrency, Decide: decide, Idle: idle(env.Config),
		SwitchedOff: func(s state) bool { return s.Power.SwitchedOff },
	})
}

// batch is one transaction's visits, and what they wait for.
type batch struct {
	tx     *store.Tx
	passed map[passage]bool
	dpus   map[uuid.UUID][]db.Machine
	ready  map[uuid.UUID]bool
	// pairings has those of the hosts.
	pairings map[inventory.MAC]*record.Pairing
	// cycling has the hosts whose power cycle in preingestion has yet to end.
	cycling []db.GateHeldRow
}

type passage struct {
	mac   inventory.MAC
	phase inventory.Phase
}

func decide(ctx context.Context, tx *store.Tx, visits []*visit) error {
	visits = slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool { return v.Machine == nil || v.Passed })
	if len(visits) == 0 {
		return nil
	}
	// DPUs first, so that a host in the same batch finds them ready.
	slices.SortStableFunc(visits, func(a, b *visit) int { return cmp.Compare(a.Machine.Kind, b.Machine.Kind) })
	b := &batch{tx: tx, passed: map[passage]bool{}, dpus: map[uuid.UUID][]db.Machine{}, ready: map[uuid.UUID]bool{}}
	if err := b.load(ctx, visits); err != nil {
		return err
	}
	for _, v := range visits {
		ready, err := b.decide(ctx, v)
		if err != nil {
			return err
		}
		if ready {
			b.ready[v.Machine.ID], v.State = true, state{}
			v.Stand(reason.Done())
		}
	}
	return b.declare(ctx, visits)
}

func (b *batch) load(ctx context.Context, visits []*visit) error {
	var (
		macs, paired, hosts []inventory.MAC
		ids                 []uuid.UUID
	)
	for _, v := range visits {
		if macs = append(macs, v.MAC); needsPairing(v) {
			paired = append(paired, v.MAC)
		}
		if v.Machine.Kind == inventory.KindHost {
			ids = append(ids, v.Machine.ID)
			hosts = append(hosts, v.MAC)
		}
	}
	err := cmp.Or(b.loadPassed(ctx, macs, inventory.PhasePreingestion), b.loadPassed(ctx, paired, inventory.PhaseIdentification))
	if err != nil {
		return err
	}
	// A power cycle outlasts its setting, so this is read whatever the settings are.
	b.cycling, err = b.tx.GateHeld(ctx, macs, inventory.PhasePreingestion)
	if err != nil {
		return err
	}
	b.pairings, err = store.Pairings(ctx, b.tx.Queries, hosts)
	if err != nil {
		return err
	}
	dpus, err := b.tx.MachinesByHost(ctx, ids)
	for _, dpu := range dpus {
		b.dpus[dpu.HostID.UUID] = append(b.dpus[dpu.HostID.UUID], dpu)
	}
	return err
}

func (b *batch) loadPassed(ctx context.Context, macs []inventory.MAC, phase inventory.Phase) error {
	passed, err := b.tx.ProgressPassed(ctx, macs, phase)
	for _, mac := range passed {
		b.passed[passage{mac, phase}] = true
	}
	return err
}

// needsPairing: once ready, a card's mode could not be set, nor a host that is off for it be switched on.
func needsPairing(v *visit) bool {
	return v.Machine.Kind == inventory.KindHost || v.Machine.Kind == inventory.KindDPU && v.Config.Changes.SetDPUMode
}

// decide moves one machine on, and reports whether it is ready.
func (b *batch) decide(ctx context.Context, v *visit) (bool, error) {
	if v.State.Power.SwitchedOff {
		// Whatever else has changed, the host is first switched on again.
		if v.Cleared {
			v.State.Power.Retry()
		}
		return false, (&controller{visit: v}).switchPower(ctx, b.tx)
	}
	if v.Cleared && v.State.stuck(v.Now(), v.Config.Init.StepTimeout.Duration) {
		v.State = state{}
	}
	if v.Machine.ReadyAt != nil {
		return true, nil // a ready machine with a new BMC
	}
	if !b.passed[passage{v.MAC, inventory.PhasePreingestion}] {
		v.Stand(reason.AwaitingPreingestion.Pending("%s is going through preingestion again", v.MAC))
		return false, nil
	}
	if v.State.Step == stepConfigure && !b.mayStart(v) {
		return false, nil
	}
	g := goalFor(v.Config, v.Report)
	if writing := v.State.Step == stepConfigure || v.State.Step == stepPower; writing && (v.ReadOnly() || v.Permission() == hardware.HostUnknown) {
		ready := b.confirmCards(v)
		if ready && g.writes() {
			b.tx.Note(v.MAC, phase, "steps_skipped", "the machine may not be changed: "+string(v.Permission()))
		}
		return ready, nil
	}
	var details record.Details
	if err := json.Unmarshal(v.Machine.Details, &details); err != nil {
		return false, err
	}
	done, err := (&controller{v, g, details.BootMAC}).decide(ctx, b.tx)
	if err != nil || !done {
		return false, err
	}
	return b.confirmCards(v), nil
}

// mayStart holds a machine until it has passed identification, which it may be doing
// a second time, and a host until its DPUs are ready.
func (b *batch) mayStart(v *visit) bool {
	poll := pace.Jitter(v.Config.Init.PollInterval.Duration)
	if needsPairing(v) && !b.passed[passage{v.MAC, inventory.PhaseIdentification}] {
		v.Retry(reason.Outcome{State: reason.StatePending}, poll)
		return false
	}
	if slices.ContainsFunc(b.cycling, func(h db.GateHeldRow) bool { return h.Holder == v.MAC }) {
		v.Retry(reason.ChangingDPUMode.Pending("its power cycle has yet to end"), poll)
		return false
	}
	for _, dpu := range b.dpus[v.Machine.ID] {
		if dpu.ReadyAt == nil && !b.ready[dpu.ID] {
			// The timer is for a DPU that is deleted or moved instead.
			v.Retry(reason.AwaitingDPUs.Pending("DPU %s is not ready", dpu.BMCMAC), pace.Jitter(v.Config.SiteExplorer.MaxRetryInterval.Duration))
			return false
		}
	}
	return true
}

// declare marks machines ready, and wakes the hosts that may wait for them.
func (b *batch) declare(ctx context.Context, visits []*visit) error {
	if len(b.ready) == 0 {
		return nil
	}
	ready, err := b.tx.MachineReady(ctx, b.tx.Now, slices.Collect(maps.Keys(b.ready)))
	if err != nil {
		return err
	}
	for _, m := range ready {
		b.tx.EmitMachine(inventory.MachineReady, m.BMCMAC, m.ID)
	}
	var ids []uuid.UUID
	for _, v := range visits {
		if host := v.Machine.HostID; host.Valid && b.ready[v.Machine.ID] && !b.ready[host.UUID] {
			ids = append(ids, host.UUID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	hosts, err := b.tx.MachinesByID(ctx, ids)
	for _, host := range hosts {
		if host.ReadyAt == nil {
			b.tx.Schedule(phase, host.BMCMAC, 0)
		}
	}
	return err
}
