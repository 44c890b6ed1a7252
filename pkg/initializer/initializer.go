// Package initializer is the last stage. It takes each created machine, DPUs before their
// host, through the steps that the site has chosen, and then declares it ready.
// Agents and operating systems are the provisioner's job.
//
// Begin with the table of steps in steps.go. Only this file does I/O, and shortcut.go spares an idle site the stage.
package initializer

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const phase = inventory.PhaseInit

type (
	visit   = change.Visit[state]
	session = change.Session[state]
)

// Run works until ctx ends. It is the service's entry point; the Env cannot be built outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	steps := env.Config.StateController.Steps()
	return change.Run(ctx, env, change.Stage[state]{
		Phase: phase, Slots: steps.Fixed, MostSlots: steps.Most, Decide: decideBatch, Idle: idle(env.Config),
	})
}

func decideBatch(ctx context.Context, tx *store.Tx, visits []*visit) error {
	visits = slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool { return v.Machine == nil || v.Passed })
	if len(visits) == 0 {
		return nil
	}
	machines, err := load(ctx, tx, visits)
	if err != nil {
		return err
	}
	if finished := decideAll(machines); len(finished) > 0 {
		hosts := column.Of(finished, func(m *machine) inventory.MAC { return m.MAC })
		pairings, err := store.Pairings(ctx, tx.Queries, hosts)
		if err != nil {
			return err
		}
		for _, m := range finished {
			m.confirmCards(pairings[m.MAC])
		}
	}
	return saveReady(ctx, tx, visits)
}

// load gathers what the visits' machines may wait for.
func load(ctx context.Context, tx *store.Tx, visits []*visit) ([]*machine, error) {
	var machines []*machine
	var macs, paired, bootMACs []inventory.MAC
	hosts := map[uuid.UUID]*machine{}
	for _, v := range visits {
		m := &machine{Visit: &v.Visit, kind: v.Machine.Kind, goal: goalFor(v.Config, v.Report)}
		v.Converse = func(ctx context.Context, s *session) error { return m.endConversation(converse(ctx, s, m)) }
		machines, macs = append(machines, m), append(macs, m.MAC)
		if m.needsPairing() {
			paired = append(paired, m.MAC)
		}
		if m.kind == inventory.KindHost {
			hosts[v.Machine.ID] = m
		}
		if m.goal.needsBootPort() {
			var details record.Details
			if err := json.Unmarshal(v.Machine.Details, &details); err != nil {
				return nil, err
			}
			m.bootMAC = details.BootMAC
		}
		if m.needsLease() {
			bootMACs = append(bootMACs, m.bootMAC)
		}
	}
	preingested, err := tx.ProgressPassed(ctx, macs, inventory.PhasePreingestion)
	if err != nil {
		return nil, err
	}
	identified, err := tx.ProgressPassed(ctx, paired, inventory.PhaseIdentification)
	if err != nil {
		return nil, err
	}
	// A power cycle outlasts its setting, so this is read whatever the settings are.
	cycling, err := change.HeldSlots(ctx, tx.Queries, inventory.PhasePreingestion, macs)
	if err != nil {
		return nil, err
	}
	dpus, err := tx.MachinesByHost(ctx, slices.Collect(maps.Keys(hosts)))
	for _, dpu := range dpus {
		host := hosts[dpu.HostID.UUID]
		host.dpus++
		if dpu.ReadyAt == nil {
			host.unready = append(host.unready, dpu.BMCMAC)
		}
	}
	for _, m := range machines {
		m.preingested, m.identified = slices.Contains(preingested, m.MAC), slices.Contains(identified, m.MAC)
		m.cycling = len(cycling[m.MAC]) > 0
	}
	if err != nil || len(bootMACs) == 0 {
		return machines, err
	}
	addresses, err := store.Addresses(ctx, tx.Queries, bootMACs)
	for _, m := range machines {
		if a := addresses[m.bootMAC]; a != nil {
			m.leasedAt = a.LeasedAt
		}
	}
	return machines, err
}

// saveReady records that machines are ready, and wakes the hosts that may wait for them.
func saveReady(ctx context.Context, tx *store.Tx, visits []*visit) error {
	ready := map[uuid.UUID]bool{}
	for _, v := range visits {
		if v.Outcome.IsDone() {
			ready[v.Machine.ID] = true
		}
	}
	if len(ready) == 0 {
		return nil
	}
	rows, err := tx.MachineReady(ctx, tx.Now, slices.Collect(maps.Keys(ready)))
	if err != nil {
		return err
	}
	for _, m := range rows {
		tx.Add(effect.Event{Subject: inventory.MachineReady, MAC: m.BMCMAC, Machine: m.ID})
	}
	var ids []uuid.UUID
	for _, v := range visits {
		if host := v.Machine.HostID; host.Valid && ready[v.Machine.ID] && !ready[host.UUID] {
			ids = append(ids, host.UUID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	hosts, err := tx.MachinesByID(ctx, ids)
	for _, host := range hosts {
		if host.ReadyAt == nil {
			tx.Wake(phase, host.BMCMAC, 0)
		}
	}
	return err
}

// converse runs the conversation that the machine's step has asked for.
func converse(ctx context.Context, s *session, m *machine) error {
	switch {
	case m.State.Step == stepPower || m.State.SwitchedOff():
		return switchPower(ctx, s, m)
	case m.State.Step == stepConfigure:
		return configure(ctx, s, m)
	}
	read, err := readSettings(ctx, s, m)
	if err == nil && m.kind == inventory.KindHost && m.State.Staged {
		var power redfish.PowerStatus
		power, err = s.ReadPower(ctx)
		read.inPOST = power.InPOST
	}
	return m.verify(read, err)
}

func configure(ctx context.Context, s *session, m *machine) error {
	if m.kind == inventory.KindHost && (len(m.goal.bios) > 0 || m.goal.networkBoot) {
		power, err := s.ReadPower(ctx)
		if err != nil || m.awaitPOST(power) {
			return err
		}
	}
	read, err := readSettings(ctx, s, m)
	if err != nil {
		return err
	}
	if len(read.unknown) > 0 {
		m.blockUnknown(read)
		return nil
	}
	if err := stageSettings(ctx, s, m, read); err != nil {
		return m.stagingFailed(read, err)
	}
	m.afterStaging(read)
	if m.State.Staged && m.State.Step == stepPower {
		again, err := readSettings(ctx, s, m) // some BMCs show a setting as soon as it is written
		m.State.Unseen = err == nil && !m.inEffect(again)
	}
	return nil
}

// stageSettings makes the writes. Attributes that were to share the boot order's job get one even if that write
// fails, so that a BMC which will not take both at once takes them in two rounds.
func stageSettings(ctx context.Context, s *session, m *machine, read reading) error {
	for _, w := range m.settingWrites(read) {
		err := s.Write(ctx, w)
		if w.Action == rules.SetNetworkBoot && m.sharesJob(read) && rules.Attempted(err) {
			jobErr := s.Write(ctx, m.jobWrite(read))
			err = cmp.Or(err, jobErr)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func switchPower(ctx context.Context, s *session, m *machine) error {
	if m.State.Power.MayMissRestart() {
		// Settings that cannot be read show nothing. If the BMC is at fault, Advance finds that too.
		if read, err := readSettings(ctx, s, m); err == nil && m.restartShows(read) {
			m.State.Power.Shift()
		}
	}
	return m.afterPower(s.Advance(ctx, &m.State.Power, m.Config.Init.Power, "for init"))
}

func readSettings(ctx context.Context, s *session, m *machine) (reading, error) {
	read := reading{boot: redfish.BootFirst}
	err := s.Read(ctx, func(c *redfish.Client) error {
		if len(m.goal.bios) > 0 {
			current, _, err := c.BIOS(ctx, m.Report)
			if err := cmp.Or(err, m.checkBIOS(current)); err != nil {
				return err
			}
			read.differing, read.unknown = compareBIOS(m.goal.bios, current)
		}
		var err error
		if m.goal.networkBoot {
			read.boot, err = c.NetworkBoot(ctx, m.Report, m.bootMAC)
		}
		return err
	})
	return read, err
}
