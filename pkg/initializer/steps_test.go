package initializer

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

var (
	noon             = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	hostMAC, cardMAC = inventory.MAC{2, 0, 0, 0, 0, 1}, inventory.MAC{2, 0, 0, 0, 0, 2}
)

type edit = func(*machine)

// host returns an expected host that is free to start, with every step enabled, after the edits.
func host(edits ...edit) *machine {
	cfg := config.Default()
	cfg.Init.NetworkBoot, cfg.Init.Power, cfg.Init.WaitForDHCP = true, true, true
	m := &machine{kind: inventory.KindHost, preingested: true, identified: true, bootMAC: inventory.MAC{2}}
	m.Visit = &rules.Visit[state]{Phase: phase, Now: noon, Target: rules.Target{
		Config: cfg, MAC: hostMAC, Report: &inventory.Report{Kind: inventory.KindHost},
		Entry: &inventory.Expected{BMCMAC: hostMAC, Kind: inventory.KindHost},
	}}
	m.State.Since = noon
	for _, e := range edits {
		e(m)
	}
	m.goal = goalFor(cfg, m.Report)
	return m
}

func at(s step) edit         { return func(m *machine) { m.State.Step = s } }
func paused(m *machine)      { m.SitePaused = true }
func unlisted(m *machine)    { m.Entry = nil }
func noPower(m *machine)     { m.Config.Init.Power = false }
func overdue(m *machine)     { m.State.Since = noon.Add(-24 * time.Hour) }
func leased(m *machine)      { m.leasedAt = new(noon.Add(-time.Hour)) }
func rebooted(m *machine)    { m.State.Rebooted, m.State.Staged, m.State.BootStaged = noon, true, true }
func unreadyDPU(m *machine)  { m.dpus, m.unready = 1, []inventory.MAC{cardMAC} }
func switchedOff(m *machine) { m.State.Step, m.State.Power.SwitchedOff = stepPower, true }

func TestAMachineStartsTheStepThatItIsAt(t *testing.T) {
	for name, c := range map[string]struct {
		edits       []edit
		why         reason.Reason
		talks, done bool
	}{
		"configure":                 {nil, reason.Configuring, true, false},
		"paused":                    {[]edit{paused}, reason.Paused, false, false},
		"preingested again":         {[]edit{func(m *machine) { m.preingested = false }}, reason.AwaitingPreingestion, false, false},
		"identified again":          {[]edit{func(m *machine) { m.identified = false }}, "", false, false},
		"in a power cycle":          {[]edit{func(m *machine) { m.cycling = true }}, reason.ChangingDPUMode, false, false},
		"a DPU is not ready":        {[]edit{unreadyDPU}, reason.AwaitingDPUs, false, false},
		"no boot port":              {[]edit{func(m *machine) { m.bootMAC = inventory.MAC{} }}, reason.BootMACUnknown, false, false},
		"it may not be changed":     {[]edit{unlisted}, "", false, true},
		"power":                     {[]edit{at(stepPower)}, reason.Booting, true, false},
		"off and unlisted":          {[]edit{switchedOff, unlisted}, reason.Booting, true, false},
		"off and paused":            {[]edit{switchedOff, paused}, reason.Paused, false, false},
		"verify goes on in a pause": {[]edit{at(stepVerify), paused}, reason.Booting, true, false},
		"no lease":                  {[]edit{at(stepDHCP)}, reason.AwaitingBootDHCP, false, false},
		"no lease for too long":     {[]edit{at(stepDHCP), overdue}, reason.InitLate, false, false},
		"a lease":                   {[]edit{at(stepDHCP), leased}, "", false, true},
		"another boot port":         {[]edit{at(stepDHCP), leased, func(m *machine) { m.State.BootMAC = cardMAC }}, "", false, false},
		"a lease before a reboot":   {[]edit{at(stepDHCP), leased, rebooted}, reason.AwaitingBootDHCP, false, false},
		"cleared when late":         {[]edit{at(stepDHCP), overdue, func(m *machine) { m.Cleared = true }}, reason.Configuring, true, false},
	} {
		m := host(c.edits...)
		if done := m.decide(); done != c.done || m.Outcome.Reason != c.why || m.Talks != c.talks {
			t.Errorf("%s: got %t and %+v", name, done, m.Decision)
		}
	}
}

func TestSettingsAreVerifiedAgainAfterASecondPreingestion(t *testing.T) {
	m := host(at(stepDHCP), leased, func(m *machine) { m.preingested = false })
	m.decide()
	m.preingested = true
	if done := m.decide(); done || !m.Talks || m.State.Step != stepVerify {
		t.Errorf("got %t at step %q, with %+v", done, m.State.Step, m.Decision)
	}
}

func TestAHostIsRestartedOnlyForAReason(t *testing.T) {
	on, reboot := []rules.Action{rules.PowerOn}, rules.Reboot(inventory.KindHost)
	for name, c := range map[string]struct {
		edits  []edit
		read   reading
		writes int
		want   []rules.Action
	}{
		"nothing differs":   {[]edit{leased}, reading{boot: redfish.BootFirst}, 0, on},
		"it has no lease":   {nil, reading{boot: redfish.BootFirst}, 0, reboot},
		"both differ":       {[]edit{leased}, reading{differing: map[string]any{"a": 1}, boot: redfish.BootOther}, 2, reboot},
		"init.power is off": {[]edit{noPower}, reading{boot: redfish.BootPending}, 1, nil},
	} {
		m := host(c.edits...)
		writes := m.settingWrites(c.read)
		m.afterStaging(c.read)
		if len(writes) != c.writes || !slices.Equal(m.State.Power.Actions, c.want) {
			t.Errorf("%s: got %d writes and %+v", name, len(writes), m.State)
		}
	}
}

func TestASettingThatMustWaitForARestartGetsASecondRound(t *testing.T) {
	deferred := func(m *machine) { m.State.Deferred = true }
	spent := func(m *machine) { m.State.Resends = maxResends }
	for name, c := range map[string]struct {
		edits         []edit
		awaitsRestart bool
		step          step
		why           reason.Reason
		fails         bool
	}{
		"a job waits":                  {nil, true, stepPower, "", false},
		"busy for another reason":      {nil, false, stepConfigure, "", true},
		"it may not be restarted":      {[]edit{noPower}, true, stepConfigure, reason.RestartNeeded, false},
		"the job has yet to start":     {[]edit{deferred}, true, stepConfigure, reason.Booting, false},
		"the job runs":                 {[]edit{deferred}, false, stepConfigure, reason.Booting, false},
		"the job never ends":           {[]edit{deferred, overdue}, false, stepConfigure, reason.InitLate, false},
		"the restart did not start it": {[]edit{deferred, overdue}, true, stepPower, "", false},
		"no restart ever starts it":    {[]edit{deferred, overdue, spent}, true, stepConfigure, "", true},
	} {
		m := host(c.edits...)
		busy := &redfish.Error{Class: redfish.ClassBusy, AwaitsRestart: c.awaitsRestart}
		err := m.stagingFailed(reading{boot: redfish.BootOther}, busy)
		if (err != nil) != c.fails || m.State.Step != c.step || m.Outcome.Reason != c.why {
			t.Errorf("%s: got step %q, %+v and %v", name, m.State.Step, m.Outcome, err)
		}
	}
}

func TestVerifyLeadsOnByWhatWasReadBack(t *testing.T) {
	unsure := func(m *machine) { m.State.Power.Unsure = true }
	for name, c := range map[string]struct {
		edits []edit
		boot  redfish.BootState
		step  step
		why   reason.Reason
	}{
		"in effect":               {[]edit{rebooted}, redfish.BootFirst, stepDHCP, ""},
		"not yet":                 {[]edit{rebooted}, redfish.BootPending, stepVerify, reason.Booting},
		"late":                    {[]edit{rebooted, overdue}, redfish.BootPending, stepVerify, reason.InitLate},
		"the restart may be lost": {[]edit{rebooted, overdue, unsure}, redfish.BootPending, stepConfigure, reason.Booting},
		"it may not be restarted": {[]edit{rebooted, noPower}, redfish.BootPending, stepVerify, reason.RestartNeeded},
		"the option has appeared": {nil, redfish.BootOther, stepConfigure, ""},
		"no option yet":           {nil, redfish.BootNoOption, stepVerify, reason.Booting},
		"no option ever":          {[]edit{overdue}, redfish.BootNoOption, stepVerify, reason.NoBootOption},
	} {
		m := host(append(c.edits, at(stepVerify))...)
		if err := m.verify(reading{boot: c.boot}, nil); err != nil || m.State.Step != c.step || m.Outcome.Reason != c.why {
			t.Errorf("%s: got step %q, %+v and %v", name, m.State.Step, m.Outcome, err)
		}
	}
}

func TestWhatASharedJobLeavesUndoneGetsAJobOfItsOwn(t *testing.T) {
	both := reading{differing: map[string]any{"a": 1}, boot: redfish.BootOther}
	for name, c := range map[string]struct {
		edits []edit
		read  reading
		step  step
	}{
		"the job has yet to run":     {nil, both, stepVerify},
		"it left out the boot order": {nil, reading{boot: redfish.BootOther}, stepConfigure},
		"it left out the attributes": {[]edit{overdue}, reading{differing: both.differing}, stepConfigure},
	} {
		m := host(func(m *machine) { m.Report.Vendor = "Dell" })
		if !m.settingWrites(both)[0].WithoutJob {
			t.Fatal("the attributes get a job of their own at first")
		}
		m.afterStaging(both)
		m.to(stepVerify)
		for _, e := range c.edits {
			e(m)
		}
		if err := m.verify(c.read, nil); err != nil || m.State.Step != c.step {
			t.Errorf("%s: got step %q and %v", name, m.State.Step, err)
		}
		if c.step == stepConfigure && m.settingWrites(both)[0].WithoutJob {
			t.Errorf("%s: the job is shared again", name)
		}
	}
}

func TestASettingThatShowedAtOnceProvesNoRestart(t *testing.T) {
	for _, unseen := range []bool{true, false} {
		m := host(rebooted)
		m.State.Staged, m.State.BootStaged, m.State.Unseen = true, true, unseen
		if got := m.restartShows(reading{boot: redfish.BootFirst}); got != unseen {
			t.Errorf("the order was unseen before the restart: %t, and proves it: %t", unseen, got)
		}
	}
}

func TestSettingsThatShowDuringPOSTAreNotYetInEffect(t *testing.T) {
	m := host(rebooted, at(stepVerify))
	if err := m.verify(reading{boot: redfish.BootFirst, inPOST: true}, nil); err != nil || m.State.Step != stepVerify {
		t.Errorf("got step %q and %v", m.State.Step, err)
	}
}

func TestAHostIsReadyOnlyOnceItsCardsAre(t *testing.T) {
	paired := record.Pairing{Outcome: reason.Done()}
	for name, c := range map[string]struct {
		edits   []edit
		pairing record.Pairing
		want    reason.Outcome
	}{
		"it has none":            {nil, paired, reason.Done()},
		"it has yet to list any": {nil, record.Pairing{Unconfirmed: true}, reason.HostStarting.Pending("")},
		"it stays off":           {[]edit{noPower}, record.Pairing{Unconfirmed: true}, reason.HostOff.Blocked("")},
		"one is not created":     {nil, record.Pairing{DPUs: []record.PairedDPU{{}}}, reason.AwaitingDPUs.Pending("")},
		"one is not ready":       {[]edit{unreadyDPU}, paired, reason.Outcome{State: reason.StatePending}},
	} {
		m := host(c.edits...)
		m.confirmCards(&c.pairing)
		if m.Outcome.State != c.want.State || m.Outcome.Reason != c.want.Reason {
			t.Errorf("%s: got %+v", name, m.Outcome)
		}
	}
}

func TestAHostFindsTheDPUsOfItsBatchReady(t *testing.T) {
	h := host(unreadyDPU, func(m *machine) { m.Config.Init = config.Init{} })
	card := host(func(m *machine) { m.MAC, m.kind, m.Report.Kind = cardMAC, inventory.KindDPU, inventory.KindDPU })
	if finished := decideAll([]*machine{h, card}); len(finished) != 1 || finished[0] != h || !card.Outcome.IsDone() {
		t.Errorf("finished: %v, and the DPU is %+v", finished, card.Outcome)
	}
}
