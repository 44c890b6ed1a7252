package preingest

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

var (
	noon             = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	hostMAC, cardMAC = inventory.MAC{2, 0, 0, 0, 0, 1}, inventory.MAC{2, 0, 0, 0, 0, 2}
)

type edit = func(*visit)

// hostVisit returns a visit to an expected host with nothing to fix and every change enabled, after the edits.
func hostVisit(edits ...edit) *visit {
	cfg := config.Default()
	cfg.Firmware.Autoupdate, cfg.Changes.RepairClock, cfg.Changes.SetDPUMode = true, true, true
	uefi := config.Component{
		ReportedAs: regexp.MustCompile("BIOS"), UpgradeWhenBelow: "2.0", Known: []config.Image{{Version: "2.0"}},
	}
	cfg.HostModels = map[string]config.HostModel{"m": {
		Vendor: "Dell", Model: "R750", Ordering: []string{"uefi"}, Components: map[string]config.Component{"uefi": uefi},
	}}
	firmware := []inventory.Firmware{{ID: "BIOS", Version: "2.0"}}
	v := &visit{Visit: &rules.Visit[state]{Phase: phase, Now: noon, Target: rules.Target{
		Config: cfg, MAC: hostMAC, ExploredAt: noon.Add(-time.Minute),
		Report: &inventory.Report{Kind: inventory.KindHost, Vendor: "Dell", Model: "R750", Firmware: firmware},
		Entry:  &inventory.Expected{BMCMAC: hostMAC, Kind: inventory.KindHost},
	}}}
	for _, e := range edits {
		e(v)
	}
	return v
}

func oldFirmware(v *visit) { v.Report.Firmware[0].Version = "1.0" }
func wrongClock(v *visit)  { v.Report.ClockSkewSeconds = new(int64(86400)) }
func paused(v *visit)      { v.SitePaused = true }
func ready(v *visit)       { v.MachineReady = true }
func passed(v *visit)      { v.Passed = true }
func failed(v *visit)      { v.State.Failed = new(reason.FirmwareFailed.Blocked("")) }
func cleared(v *visit)     { v.Cleared = true }
func asDPU(v *visit) {
	v.MAC, v.Report.Kind, v.Host, v.Entry = cardMAC, inventory.KindDPU, v.Entry, nil
}
func rotating(v *visit) { v.Config.Credentials.Rotate = config.RotateSite }
func midCycle(v *visit) {
	v.State.Cycle = &cycle{Power: rules.Sequence{Actions: rules.ColdBoot(), Since: noon}}
}

func wrongMode(v *visit) {
	v.Passed, v.pairing = true, &record.Pairing{WrongMode: []record.ModeChange{{BMCMAC: cardMAC, Want: "nic"}}}
}

func flashing(f flash) edit {
	f.update = update{ID: "id", Component: "uefi", From: "1.0", Version: "2.0"}
	if f.Since.IsZero() {
		f.Since = noon
	}
	return func(v *visit) { v.State.Flash = new(f) }
}

// summary names what a visit has decided: its reason or state, its conversation and the limits that it claims.
func summary(v *visit) string {
	words := []string{string(v.Outcome.Reason), string(v.topic)}
	if v.Outcome.IsDone() {
		words[0] = "done"
	}
	for _, claim := range v.Claims {
		kind, _, _ := strings.Cut(claim.Limit.Name, "/")
		words = append(words, "+"+kind)
	}
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}

func says(why reason.Reason, rest ...string) string {
	return strings.Join(append([]string{string(why)}, rest...), " ")
}

func TestTheFirstCheckThatAppliesDecides(t *testing.T) {
	flashes := says(reason.UpdatingFirmware, "flash +host +image +uploads")
	starts := says(reason.Booting, "start +host")
	off := func(v *visit) { v.Report.Power = inventory.PowerOff }
	mayPower := func(v *visit) { v.Config.Init.Power = true }
	started := func(v *visit) { v.State.Started = true }
	noFirmware := func(v *visit) { v.Report.Firmware = nil }
	awaitsReset := func(v *visit) { v.State.ClockAwaitsReset, v.State.ClockTries = true, 1 }
	clockStuck := func(v *visit) { v.State.Failed = new(reason.ClockStuck.Blocked("")) }
	stopped := func(v *visit) { v.State.Stop = &rules.Sequence{SwitchedOff: true} }
	putOff := func(class redfish.Class) edit { return flashing(flash{Step: stepDropped, Obstacle: class}) }
	for name, c := range map[string]struct {
		edits []edit
		want  string
	}{
		"shut down for a flash":        {[]edit{stopped, off, mayPower, oldFirmware}, flashes},
		"that flash has failed":        {[]edit{stopped, flashing(flash{Step: stepFailed})}, starts},
		"that flash is not wanted":     {[]edit{stopped, ready}, starts},
		"a task met a lockdown":        {[]edit{putOff(redfish.ClassLockdown)}, says(reason.BMCLockdown)},
		"a task met another update":    {[]edit{putOff(redfish.ClassBusy)}, says(reason.BMCBusy)},
		"nothing to fix":               {nil, "done"},
		"old firmware":                 {[]edit{oldFirmware}, flashes},
		"the clock comes first":        {[]edit{oldFirmware, wrongClock}, says(reason.SettingClock, "clock")},
		"a clock that will not be set": {[]edit{wrongClock, func(v *visit) { v.State.ClockTries = 2 }}, says(reason.ClockStuck)},
		"a clock waits for a flash":    {[]edit{oldFirmware, wrongClock, awaitsReset}, flashes},
		"and is then set again":        {[]edit{wrongClock, awaitsReset}, says(reason.SettingClock, "clock")},
		"off, and may not be started":  {[]edit{off}, "done"},
		"off, so firmware is hidden":   {[]edit{off, noFirmware}, says(reason.HostOff)},
		"a pause holds a power-on":     {[]edit{off, mayPower, paused}, says(reason.Paused)},
		"a ready host stays off":       {[]edit{off, mayPower, ready}, "done"},
		"passed while off":             {[]edit{off, mayPower, passed}, says(reason.AwaitingReport)},
		"switched off again":           {[]edit{off, mayPower, passed, started}, ""},
		"off again, and cleared":       {[]edit{off, mayPower, passed, started, cleared}, says(reason.AwaitingReport)},
		"a pause holds the clock":      {[]edit{wrongClock, paused}, says(reason.Paused)},
		"a pause holds a flash":        {[]edit{oldFirmware, paused}, says(reason.Paused)},
		"a ready machine":              {[]edit{oldFirmware, wrongClock, ready}, "done"},
		"a failure stays":              {[]edit{oldFirmware, failed}, says(reason.FirmwareFailed)},
		"a stuck clock stays":          {[]edit{clockStuck, wrongClock}, says(reason.ClockStuck)},
		"crashes use up no tries":      {[]edit{wrongClock, func(v *visit) { v.State.ClockSends = 2 }}, says(reason.SettingClock, "clock")},
		"until it is right":            {[]edit{clockStuck}, "done"},
		"NTP may be off":               {[]edit{func(v *visit) { v.State.NTPMayBeOff = true }}, says(reason.SettingClock, "ntp")},
		"no flash powers a host on":    {[]edit{off, oldFirmware}, says(reason.HostOff)},
		"nor one that is off again":    {[]edit{off, mayPower, started, oldFirmware}, says(reason.HostOff)},
		"a task is put off for ever": {
			[]edit{putOff(redfish.ClassBusy), func(v *visit) { v.State.Obstacles = maxObstacles }}, says(reason.FirmwareFailed),
		},
		"a cleared failure":            {[]edit{oldFirmware, failed, cleared}, says(reason.AwaitingReport)},
		"passed under other settings":  {[]edit{oldFirmware, passed}, says(reason.AwaitingReport)},
		"passed and ready":             {[]edit{oldFirmware, passed, ready}, ""},
		"an unreadable version":        {[]edit{noFirmware}, says(reason.FirmwareUnverified)},
		"an unclaimed DPU":             {[]edit{asDPU, rotating, func(v *visit) { v.Host = nil }}, says(reason.DPUUnclaimed)},
		"a DPU's password is due":      {[]edit{asDPU, rotating, func(v *visit) { v.passwordDue = true }}, says(reason.AwaitingLogin)},
		"an unsent flash starts again": {[]edit{oldFirmware, flashing(flash{Step: stepUpload})}, flashes},
		"a flash is watched in a pause": {
			[]edit{paused, failed, flashing(flash{Step: stepTask})}, says(reason.UpdatingFirmware, "flash +host"),
		},
		"a pause holds an activation": {[]edit{paused, flashing(flash{Step: stepActivate})}, says(reason.Paused)},
		"a late flash claims nothing": {[]edit{flashing(flash{Step: stepTask, Late: true})}, says(reason.FlashUnconfirmed, "flash")},
		"a flash has ended":           {[]edit{flashing(flash{Step: stepConfirmed})}, says(reason.AwaitingReport)},
		"a bad image":                 {[]edit{flashing(flash{Step: stepDropped, BadImage: true})}, says(reason.FirmwareImageBad)},
		"a DPU in the wrong mode":     {[]edit{asDPU, wrongMode}, "mode"},
		"a pause holds its mode":      {[]edit{asDPU, wrongMode, paused}, says(reason.Paused)},
		"a cycle outlasts its cause":  {[]edit{passed, midCycle}, says(reason.ChangingDPUMode, "cycle +host")},
		"a pause holds a cycle":       {[]edit{passed, midCycle, paused}, says(reason.Paused)},
	} {
		v := hostVisit(c.edits...)
		v.decide()
		if v.wantsUpdate != nil {
			v.admit(*v.wantsUpdate, rollout.Rollout{})
		}
		if got := summary(v); got != c.want || v.Talks != (v.topic != "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestInitIsWokenWhenItsMachineGoesThroughPreingestionAgain(t *testing.T) {
	created := func(v *visit) { v.Created = true }
	for name, c := range map[string]struct {
		edits []edit
		want  []effect.Wake
	}{
		"a flash is due":    {[]edit{passed, created, oldFirmware}, []effect.Wake{{Phase: inventory.PhaseInit, MAC: hostMAC}}},
		"nothing is due":    {[]edit{passed, created}, nil},
		"it has no machine": {[]edit{passed, oldFirmware}, nil},
	} {
		v := hostVisit(c.edits...)
		v.decide()
		ofOthers := func(w effect.Wake) bool { return w.Phase != inventory.PhaseInit }
		if got := slices.DeleteFunc(effect.Only[effect.Wake](v.Effects), ofOthers); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAHostThatWasPoweredOnIsLeftToFinishItsSelfTest(t *testing.T) {
	for name, c := range map[string]struct {
		power   redfish.PowerStatus
		sawPOST bool
		after   time.Duration
		over    bool
	}{
		"it runs":                   {redfish.PowerStatus{InPOST: true}, true, 20 * time.Minute, false},
		"it hangs":                  {redfish.PowerStatus{InPOST: true}, true, time.Hour, true},
		"it has ended":              {redfish.PowerStatus{PastPOST: true}, true, time.Second, true},
		"the end may be an old one": {redfish.PowerStatus{PastPOST: true}, false, time.Second, false},
		"the BMC does not say":      {redfish.PowerStatus{}, false, 9 * time.Minute, false},
		"it has had its time":       {redfish.PowerStatus{}, false, 10 * time.Minute, true},
	} {
		v := hostVisit()
		v.State.Start = &start{On: noon.Add(-c.after), SawPOST: c.sawPOST}
		v.watchPOST(c.power)
		if v.State.Started != c.over {
			t.Errorf("%s: got %+v", name, v.State)
		}
	}
}

func TestOnlyABMCsFirstJudgedFailureCountsAgainstAnImage(t *testing.T) {
	for name, c := range map[string]struct {
		flash         flash
		before, after int
		booked        bool
		want          reason.Reason
	}{
		"a first failure":    {flash{Step: stepFailed, ReachedBMC: true}, 0, 1, true, reason.AwaitingReport},
		"a second failure":   {flash{Step: stepFailed, ReachedBMC: true}, 1, 2, false, reason.FirmwareFailed},
		"a lost upload":      {flash{Step: stepFailed}, 0, 0, false, reason.AwaitingReport},
		"a late flash":       {flash{Step: stepConfirm, Late: true, ReachedBMC: true}, 0, 0, true, reason.FirmwareLate},
		"late, then failing": {flash{Step: stepFailed, ReachedBMC: true, Counted: true}, 0, 1, false, reason.AwaitingReport},
	} {
		v := hostVisit(flashing(c.flash))
		v.State.Attempts = map[string]int{"id": c.before}
		v.decide()
		if v.State.Attempts["id"] != c.after || (v.toCount != nil) != c.booked || v.Outcome.Reason != c.want {
			t.Errorf("%s: got %+v, booking %v, and %v", name, v.Outcome, v.toCount, v.State.Attempts)
		}
	}
}

func TestAHostIsCycledOnlyOnceItsCardsAreSet(t *testing.T) {
	for name, c := range map[string]struct {
		host, card     []edit
		modeSet        inventory.DPUMode
		cycles, failed bool
	}{
		"the card is set":     {nil, nil, "nic", true, false},
		"the card is not set": {nil, nil, "", false, false},
		"the host is paused":  {[]edit{paused}, nil, "nic", false, false},
		"the card is ready":   {nil, []edit{ready}, "nic", false, true},
		"its report is stale": {[]edit{func(v *visit) { v.State.CardsFresh = noon }}, nil, "nic", false, false},
	} {
		v, dpu := hostVisit(append(c.host, wrongMode)...), hostVisit(append(c.card, asDPU)...)
		dpu.Report.DPU = &inventory.DPUDetails{}
		steps := map[inventory.MAC]*rules.Stored[state]{cardMAC: {State: state{ModeSet: c.modeSet}}}
		v.startCycle(map[inventory.MAC]*rules.Target{cardMAC: &dpu.Target}, steps)
		if v.Talks != c.cycles || (v.State.Failed != nil) != c.failed || v.State.Cycle != nil {
			t.Errorf("%s: got %q, and %+v", name, summary(v), v.State)
		}
	}
}
