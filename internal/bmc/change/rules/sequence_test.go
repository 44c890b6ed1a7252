package rules

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// These are the defaults of changes.settle_time and changes.shutdown_timeout.
const settle, patience = 30 * time.Second, 5 * time.Minute

type powerEdit = func(*redfish.PowerStatus)

// running is a host that is up, and whose BMC offers and shows everything.
func running(edits ...powerEdit) redfish.PowerStatus {
	p := redfish.PowerStatus{State: inventory.PowerOn, PastPOST: true, LastReset: "monday", Offers: []redfish.PowerAction{
		redfish.PowerOn, redfish.PowerOff, redfish.PowerRestart,
		redfish.PowerShutdown, redfish.PowerGracefulRestart, redfish.PowerACCycle,
	}}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func isOff(p *redfish.PowerStatus)        { p.State, p.PastPOST = inventory.PowerOff, false }
func inPOST(p *redfish.PowerStatus)       { p.InPOST, p.PastPOST = true, false }
func restarted(p *redfish.PowerStatus)    { p.LastReset = "tuesday" }
func showsNothing(p *redfish.PowerStatus) { p.LastReset, p.PastPOST = "", false }
func lacks(actions ...redfish.PowerAction) powerEdit {
	return func(p *redfish.PowerStatus) {
		p.Offers = slices.DeleteFunc(p.Offers, func(a redfish.PowerAction) bool { return slices.Contains(actions, a) })
	}
}

func TestASequenceAsksBeforeItForcesAndRepeatsOnlyWhatIsHarmless(t *testing.T) {
	var unasked request
	asked := request{Sends: 1, Answered: true, LastReset: "monday"}
	maybeAsked := request{Sends: 1, LastReset: "monday"}
	askedInPOST := request{Sends: 1, Answered: true, InPOST: true}
	neverGentle := lacks(redfish.PowerShutdown, redfish.PowerGracefulRestart)
	for name, c := range map[string]struct {
		action Action
		asked  request
		sends  int
		power  redfish.PowerStatus
		after  time.Duration
		move   Move
		of     Action
		unsure bool
	}{
		"off already":             {PowerOff, unasked, 0, running(isOff), 0, Done, PowerOff, false},
		"off is asked for":        {PowerOff, unasked, 0, running(), 0, Ask, PowerOff, false},
		"not during POST":         {PowerOff, unasked, 0, running(inPOST), 0, Wait, PowerOff, false},
		"nor during a long POST":  {PowerOff, unasked, 0, running(inPOST), 2 * patience, Wait, PowerOff, false},
		"nor is it forced in one": {PowerOff, asked, 0, running(inPOST), 2 * patience, Wait, PowerOff, false},
		"unless POST hangs":       {PowerOff, unasked, 0, running(inPOST), time.Hour, Ask, PowerOff, false},
		"the OS has time":         {PowerOff, asked, 0, running(), patience - 1, Wait, PowerOff, false},
		"the OS ignores it":       {PowerOff, asked, 0, running(), patience, Send, PowerOff, false},
		"the request may be lost": {PowerOff, maybeAsked, 0, running(), patience, Ask, PowerOff, false},
		"no way to ask":           {PowerOff, unasked, 0, running(neverGentle), 0, Send, PowerOff, false},
		"forced just now":         {PowerOff, asked, 1, running(), settle / 2, Wait, PowerOff, false},
		"forced to no effect":     {PowerOff, asked, 1, running(), settle, Send, PowerOff, false},
		"on is repeated":          {PowerOn, unasked, 1, running(isOff), settle, Send, PowerOn, false},
		"but not for ever":        {PowerOn, unasked, maxPowerSends, running(isOff), settle, Wait, PowerOn, false},
		"a drain takes time":      {Drain, unasked, 0, running(isOff), settle / 2, Wait, Drain, false},
		"a drain is over":         {Drain, unasked, 0, running(isOff), settle, Done, Drain, false},
		"a reset":                 {ResetBMC, unasked, 0, running(), 0, Send, ResetBMC, false},
		"a reset may be out":      {ResetBMC, unasked, 1, running(), settle, Done, ResetBMC, true},

		"a restart is asked for":     {Restart, unasked, 0, running(), 0, Ask, Restart, false},
		"no sign of it yet":          {Restart, asked, 0, running(), settle, Wait, Restart, false},
		"POST shows it":              {Restart, asked, 0, running(inPOST), settle, Done, Restart, false},
		"the reset time shows it":    {Restart, asked, 0, running(restarted), patience, Done, Restart, false},
		"the same POST does not":     {Restart, askedInPOST, 0, running(inPOST), settle, Wait, Restart, false},
		"a restart is ignored":       {Restart, asked, 0, running(), patience, Send, Restart, false},
		"a forced one may be out":    {Restart, asked, 1, running(), 0, Done, Restart, true},
		"the host is off":            {Restart, unasked, 0, running(isOff), 0, Send, PowerOn, false},
		"no restart would show":      {Restart, unasked, 0, running(showsNothing), 0, Ask, PowerOff, false},
		"only a shutdown is gentle":  {Restart, unasked, 0, running(lacks(redfish.PowerGracefulRestart)), 0, Ask, PowerOff, false},
		"nothing is gentle":          {Restart, unasked, 0, running(neverGentle), 0, Send, Restart, false},
		"there is only off and on":   {Restart, unasked, 0, running(neverGentle, lacks(redfish.PowerRestart)), 0, Send, PowerOff, false},
		"an AC cycle":                {CycleAC, unasked, 0, running(isOff), 0, Send, CycleAC, false},
		"a crash may have lost it":   {CycleAC, unasked, 1, running(isOff), settle, Send, CycleAC, false},
		"the host came back with it": {CycleAC, unasked, 1, running(), settle, Done, CycleAC, true},
		"never on a running host":    {CycleAC, unasked, 0, running(), 0, Ask, PowerOff, false},
		"the BMC has none":           {CycleAC, unasked, 0, running(isOff, lacks(redfish.PowerACCycle)), 0, Done, CycleAC, false},
	} {
		v := hostVisit()
		v.Now = noon.Add(c.after)
		seq := Sequence{Actions: []Action{c.action}, Asked: c.asked, Sends: c.sends, Since: noon}
		if got := v.NextMove(&seq, c.power); got != c.move || seq.Actions[0] != c.of || seq.Unsure != c.unsure {
			t.Errorf("%s: got %s, and %+v", name, got, seq)
		}
	}
}

func TestAShutdownThatWasGivenUpIsWaitedFor(t *testing.T) {
	givenUp := Sequence{Actions: ColdBoot(), Asked: request{Sends: 1}, Since: noon, SwitchedOff: true}
	for name, c := range map[string]struct {
		power redfish.PowerStatus
		after time.Duration
		move  Move
	}{
		"it may yet go off": {running(), patience - 1, Wait},
		"it has gone off":   {running(isOff), 0, Send},
		"it has ignored it": {running(), patience, Done},
	} {
		v, seq := hostVisit(), givenUp.Restoring()
		v.Now = noon.Add(c.after)
		if got := v.NextMove(&seq, c.power); got != c.move {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestARequestThatIsTurnedDownIsForcedInTime(t *testing.T) {
	v, seq := hostVisit(), &Sequence{Actions: ColdBoot(), Since: noon}
	v.Now = noon
	if err := v.AfterAsking(seq, running(), &SendError{&redfish.Error{Class: redfish.ClassRedfish}}); err != nil {
		t.Fatal(err)
	}
	for after, want := range map[time.Duration]Move{settle: Wait, patience: Send} {
		v.Now = noon.Add(after)
		if got := v.NextMove(seq, running()); got != want {
			t.Errorf("after %s: got %s, want %s", after, got, want)
		}
	}
}

func TestAHostCountsAsOffFromBeforeTheWriteUntilItIsSeenOn(t *testing.T) {
	v, seq := hostVisit(), &Sequence{Actions: []Action{PowerOff, PowerOn}}
	off := v.SequenceWrite(seq, Ask, running(), true, "")
	off.Intend(Activity{})
	if off.Action != Shutdown || off.Restores || !seq.SwitchedOff || seq.Asked.Sends != 1 {
		t.Errorf("about to switch off: %+v", seq)
	}
	off.Undo()
	if seq.SwitchedOff || seq.Asked.Sends != 0 {
		t.Errorf("after a refusal: %+v", seq)
	}
	off.Intend(Activity{})
	seq.Shift()
	if !v.SequenceWrite(seq, Send, running(isOff), false, "").Restores {
		t.Error("switching on again needs a setting")
	}
	seq.Shift()
	if seq.SwitchedOff {
		t.Error("still off once it was seen on")
	}
}
