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
		Phase: phase, Slots: steps.Fixed, MostSlots: steps.Most, Idle: idle(env.Config),
		Decide: st.decideBatch, Finish: st.finishBatch,
	})
}

func (st *stage) decideBatch(ctx context.Context, tx *store.Tx, visits []*visit) error {
	visits = slices.DeleteFunc(slices.Clone(visits), func(v *visit) bool {
		return v.Machine == nil && !v.Looking || v.Passed
	})
	if err := st.decide(ctx, tx, visits); err != nil {
		return err
	}
	return saveReady(ctx, tx, slices.DeleteFunc(visits, func(v *visit) bool { return v.Looking }))
}

// finishBatch declares ready the machines whose settings have just been verified, if nothing else holds them.
// The rules run on copies, so any other machine is left as it is for its next visit.
func (st *stage) finishBatch(ctx context.Context, tx *store.Tx, talked []*visit) ([]inventory.MAC, error) {
	verified := slices.DeleteFunc(slices.Clone(talked), func(v *visit) bool {
		return v.State.Step != stepDHCP || v.Failures > 0
	})
	if len(verified) == 0 {
		return nil, nil
	}
	rows, err := store.Machines(ctx, tx.Queries, macsOf(verified))
	if err != nil {
		return nil, err
	}
	var visits []*visit
	for _, v := range verified {
		if row := rows[v.MAC]; row != nil && row.ReadyAt == nil {
			next := rules.Visit[state]{Target: v.Target, Stored: v.Stored, Phase: phase, Now: tx.Now}
			visits = append(visits, &visit{Visit: next, Machine: row})
		}
	}
	// A DPU may yet turn out to have been cleared, so its host must not count on it.
	hosts := column.Of(visits, func(v *visit) uuid.UUID { return v.Machine.HostID.UUID })
	visits = slices.DeleteFunc(visits, func(v *visit) bool { return slices.Contains(hosts, v.Machine.ID) })
	if err := st.decide(ctx, tx, visits); err != nil {
		return nil, err
	}
	visits = slices.DeleteFunc(visits, func(v *visit) bool { return !v.Outcome.IsDone() })
	if len(visits) == 0 {
		return nil, nil
	}
	finished, err := tx.StepFinish(ctx, macsOf(visits), phase)
	if err != nil {
		return nil, err
	}
	visits = slices.DeleteFunc(visits, func(v *visit) bool { return !slices.Contains(finished, v.MAC) })
	for _, v := range visits {
		tx.Add(v.Conclusion()...)
	}
	return finished, saveReady(ctx, tx, visits)
}

func macsOf(visits []*visit) []inventory.MAC {
	return column.Of(visits, func(v *visit) inventory.MAC { return v.MAC })
}

func (st *stage) decide(ctx context.Context, tx *store.Tx, visits []*visit) error {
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
	return nil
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
	// A power cycle outlasts its setting, so this is read whatever the settings are.
	cycling, err := change.HeldSlots(ctx, tx.Queries, inventory.PhasePreingestion, starting)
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
	if err := wakeHosts(ctx, tx, visits, ready); err != nil {
		return err
	}
	rows, err := tx.MachineReady(ctx, tx.Now, slices.Collect(maps.Keys(ready)))
	for _, m := range rows {
		tx.Add(effect.Event{Subject: inventory.MachineReady, MAC: m.BMCMAC, Machine: m.ID})
	}
	return err
}

// wakeHosts wakes each host whose awaitedDPU is about to be ready. It locks the host's DPUs,
// so that of two which become ready in different transactions, the later sees the earlier.
func wakeHosts(ctx context.Context, tx *store.Tx, visits []*visit, ready map[uuid.UUID]bool) error {
	// latest has the highest MAC among each host's DPUs that are about to be ready.
	latest := map[uuid.UUID]inventory.MAC{}
	for _, v := range visits {
		if host := v.Machine.HostID; host.Valid && ready[v.Machine.ID] && !ready[host.UUID] {
			latest[host.UUID] = awaitedDPU([]inventory.MAC{latest[host.UUID], v.MAC})
		}
	}
	if len(latest) == 0 {
		return nil
	}
	dpus, err := tx.MachinesLockByHost(ctx, slices.Collect(maps.Keys(latest)))
	for _, dpu := range dpus {
		if host := dpu.HostID.UUID; dpu.ReadyAt == nil && dpu.BMCMAC.Compare(latest[host]) > 0 {
			delete(latest, host)
		}
	}
	if err != nil || len(latest) == 0 {
		return err
	}
	hosts, err := tx.MachinesByID(ctx, slices.Collect(maps.Keys(latest)))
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
		if err := switchPower(ctx, s, m); err != nil || !obeyed || m.State.Step != stepVerify {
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
