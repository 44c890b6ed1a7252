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
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const phase = inventory.PhaseInit

type (
	visit   = change.Visit[state]
	session = change.Session[state]
)

type stage struct{ boots bootTimes }

// Run works until ctx ends. It is the service's entry point; the Env cannot be built outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	st := &stage{bootTimes{byModel: map[modelName]bootTime{}}}
	steps := env.Config.StateController.Steps()
	return change.Run(ctx, env, change.Stage[state]{
		Phase: phase, Slots: steps.Fixed, MostSlots: steps.Most, Decide: st.decideBatch, Idle: idle(env.Config),
	})
}

func (st *stage) decideBatch(ctx context.Context, tx *store.Tx, visits []*visit) error {
	visits = slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool {
		return v.Machine == nil && !v.Looking || v.Passed
	})
	if len(visits) == 0 {
		return nil
	}
	machines, err := st.load(ctx, tx, visits)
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
	return saveReady(ctx, tx, slices.DeleteFunc(visits, func(v *visit) bool { return v.Looking }))
}

// load gathers what the visits' machines may wait for.
func (st *stage) load(ctx context.Context, tx *store.Tx, visits []*visit) ([]*machine, error) {
	var machines, inFull []*machine
	var bootMACs []inventory.MAC
	hosts := map[uuid.UUID]*machine{}
	for _, v := range visits {
		m := &machine{Visit: &v.Visit, kind: v.Report.Kind, goal: goalFor(v.Config, v.Report), bootMAC: v.State.BootMAC}
		v.Converse = func(ctx context.Context, s *session) error { return m.endConversation(st.converse(ctx, s, m)) }
		machines = append(machines, m)
		if !v.Looking {
			inFull = append(inFull, m)
			if err := m.takeRow(v.Machine); err != nil {
				return nil, err
			}
		}
		if !v.Looking && m.kind == inventory.KindHost {
			hosts[v.Machine.ID] = m
		}
		if m.needsLease() {
			bootMACs = append(bootMACs, m.bootMAC)
		}
	}
	if err := loadPhases(ctx, tx, inFull); err != nil {
		return nil, err
	}
	if err := loadDPUs(ctx, tx, hosts); err != nil || len(bootMACs) == 0 {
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

func (m *machine) takeRow(row *db.Machine) error {
	m.kind, m.bootMAC = row.Kind, inventory.MAC{}
	if !m.goal.needsBootPort() {
		return nil
	}
	var details record.Details
	err := json.Unmarshal(row.Details, &details)
	m.bootMAC = details.BootMAC
	return err
}

// loadPhases reads how the machines stand in the earlier phases. Most of that matters only before the first step.
func loadPhases(ctx context.Context, tx *store.Tx, machines []*machine) error {
	var macs, starting, paired []inventory.MAC
	for _, m := range machines {
		macs = append(macs, m.MAC)
		if m.State.Step != stepConfigure && !m.Cleared {
			continue
		}
		starting = append(starting, m.MAC)
		if m.needsPairing() {
			paired = append(paired, m.MAC)
		}
	}
	preingested, err := passed(ctx, tx, macs, inventory.PhasePreingestion)
	if err != nil {
		return err
	}
	identified, err := passed(ctx, tx, paired, inventory.PhaseIdentification)
	if err != nil {
		return err
	}
	var cycling map[inventory.MAC][]string
	if len(starting) > 0 { // a power cycle outlasts its setting, so this is read whatever the settings are
		cycling, err = change.HeldSlots(ctx, tx.Queries, inventory.PhasePreingestion, starting)
	}
	for _, m := range machines {
		m.preingested, m.identified = slices.Contains(preingested, m.MAC), slices.Contains(identified, m.MAC)
		m.cycling = len(cycling[m.MAC]) > 0
	}
	return err
}

func passed(ctx context.Context, tx *store.Tx, macs []inventory.MAC, phase inventory.Phase) ([]inventory.MAC, error) {
	if len(macs) == 0 {
		return nil, nil
	}
	return tx.ProgressPassed(ctx, macs, phase)
}

func loadDPUs(ctx context.Context, tx *store.Tx, hosts map[uuid.UUID]*machine) error {
	if len(hosts) == 0 {
		return nil
	}
	dpus, err := tx.MachinesByHost(ctx, slices.Collect(maps.Keys(hosts)))
	for _, dpu := range dpus {
		host := hosts[dpu.HostID.UUID]
		host.dpus++
		if dpu.ReadyAt == nil {
			host.unready = append(host.unready, dpu.BMCMAC)
		}
	}
	return err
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
func (st *stage) converse(ctx context.Context, s *session, m *machine) error {
	m.leastBoot = st.boots.least(m)
	switch {
	case m.State.Step == stepPower || m.State.SwitchedOff():
		obeyed, err := hasRestarted(ctx, s, m)
		if err != nil {
			return err
		}
		if obeyed {
			m.State.Power.Shift()
		}
		if err := switchPower(ctx, s, m); err != nil || !obeyed || m.State.Step != stepVerify || m.lull() > 0 {
			return err
		}
		m.Retry(m.Outcome, 0) // the restart began before this conversation, so the boot may be over too
	case m.State.Step == stepConfigure:
		if err := configure(ctx, s, m); err != nil || m.State.Step != stepPower {
			m.KeepSlots = false
			return err
		}
		return switchPower(ctx, s, m)
	}
	err := verify(ctx, s, m)
	if err == nil {
		st.boots.learn(m)
	}
	return err
}

// verify reads the power first, since that is cheaper than the settings and often decides.
func verify(ctx context.Context, s *session, m *machine) error {
	var power redfish.PowerStatus
	if m.kind == inventory.KindHost && m.State.Staged {
		var err error
		power, err = s.ReadPower(ctx)
		if err != nil {
			return m.verify(reading{}, err)
		}
	}
	if m.stillBoots(power) {
		m.watch(awaitingEffect)
		return nil
	}
	read, err := readSettings(ctx, s, m)
	read.inPOST = power.InPOST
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

// hasRestarted reports whether the machine shows a restart that it was asked for in an earlier conversation.
func hasRestarted(ctx context.Context, s *session, m *machine) (bool, error) {
	if !m.State.Power.MayMissRestart() {
		return false, nil
	}
	shown, err := s.ReadPower(ctx)
	if err != nil {
		return false, err
	}
	if m.State.Power.ShowsRestart(shown) {
		return true, nil
	}
	// Settings that cannot be read show nothing. If the BMC is at fault, Advance finds that too.
	read, err := readSettings(ctx, s, m)
	return err == nil && m.restartShows(read), nil
}

func switchPower(ctx context.Context, s *session, m *machine) error {
	return m.afterPower(s.Advance(ctx, &m.State.Power, m.Config.Init.Power, "for init"))
}

func readSettings(ctx context.Context, s *session, m *machine) (reading, error) {
	read := reading{boot: redfish.BootFirst}
	err := s.Read(ctx, func(c *redfish.Client) error {
		if len(m.goal.bios) > 0 {
			current, err := c.BIOSInEffect(ctx, m.Report)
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
