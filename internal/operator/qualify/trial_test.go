package qualify_test

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/pkg/redfish"
)

// wantSameAfterBoot finds what was left staged where no resource shows it.
func (m *machine) wantSameAfterBoot(bios map[string]any, networkBoot bool) {
	m.t.Helper()
	m.SetPoweredOn(false)
	m.SetPoweredOn(true)
	if !maps.Equal(m.BIOS(), bios) || m.BootsFromNetwork() != networkBoot {
		m.t.Errorf("a boot applied what was left staged: %v, network boot %t", m.BIOS(), m.BootsFromNetwork())
	}
}

func TestTrialsLeaveEachModelAsItWas(t *testing.T) {
	eachModel(t, func(t *testing.T, m *machine) {
		m.withBaseline().withTrials().SetClockSkew(-3 * time.Hour)
		before, bios, networkBoot := m.settings(), m.BIOS(), m.BootsFromNetwork()
		r := m.run(t.Context())
		wantProblem(t, r, "")
		if r.WritesSent != m.Stats().Writes || len(r.Trials) == 0 {
			t.Errorf("%d writes arrived, and %d trials counted %d", m.Stats().Writes, len(r.Trials), r.WritesSent)
		}
		m.wantSettings(before)
		m.wantSameAfterBoot(bios, networkBoot)
	})
}

func TestADellPassesEveryTrialAndKeepsNoJob(t *testing.T) {
	t.Parallel()
	m := newModel(t, "r750").withBaseline().withTrials()
	m.SetFaults(sim.Faults{SessionsOnly: true, SessionLimit: 1})
	before := m.settings()
	r := m.run(t.Context())
	for _, kind := range []qualify.Kind{qualify.Clock, qualify.NTP, qualify.BIOS, qualify.BootOrder} {
		if trial := wantTrial(t, r, kind, qualify.Passed, "undid it"); len(trial.Sent) == 0 || len(trial.Undo) == 0 {
			t.Errorf("want writes in both directions: %+v", trial)
		}
	}
	if open := m.Stats().OpenSessions; open != 0 {
		t.Errorf("%d sessions were left open", open)
	}
	m.wantSettings(before)
}

func TestAnInterruptAfterAnyWriteStillUndoesIt(t *testing.T) {
	t.Parallel()
	all := newModel(t, "r750").withBaseline().withTrials().run(t.Context()).WritesSent
	for at := 1; at <= all; at++ {
		m := newModel(t, "r750").withBaseline().withTrials()
		before := m.settings()
		ctx, cancel := context.WithCancel(t.Context())
		m.onWrite(func(n int, _ redfish.Exchange) {
			if n == at {
				cancel()
			}
		})
		wantProblem(t, m.run(ctx), "interrupted")
		cancel()
		m.wantSettings(before)
	}
}

func TestAWriteWhoseReplyIsLostIsUndone(t *testing.T) {
	t.Parallel()
	m := newModel(t, "r750").withTrials()
	before := m.settings()
	m.SetFaults(sim.Faults{DropReplyAfterWrite: 1})
	r := m.run(t.Context())
	if trial := wantTrial(t, r, qualify.Clock, qualify.Failed, ""); len(trial.LeftChanged) > 0 {
		t.Errorf("left %q", trial.LeftChanged)
	}
	m.wantSettings(before)
}

func TestAChangeThatIsAcceptedAndIgnoredFails(t *testing.T) {
	t.Parallel()
	m := newModel(t, "r750").withTrials()
	m.SetFaults(sim.Faults{ClockStuck: true})
	r := m.run(t.Context())
	wantTrial(t, r, qualify.Clock, qualify.Failed, "does not show the time")
	wantProblem(t, r, "clock: ")
}

func TestAFailedUndoSaysWhatIsLeftAndStopsTheRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		// after is part of the write after which the faults begin.
		after  string
		faults sim.Faults
		want   string
	}{
		{"TimeData", sim.Faults{Lockdown: true}, "clock was left changed: the clock has moved by"},
		{"TimeData", sim.Faults{Unplugged: true}, "not known whether the undo worked"},
		{"127.64.0.1", sim.Faults{Lockdown: true}, "NTP is on, with 127.64.0.1, and was off, with no server"},
		{"Bios/Settings", sim.Faults{Lockdown: true}, "Bios/Settings stages"},
	} {
		m := newModel(t, "r750").withBaseline().withTrials().withImage("bmc")
		m.onWrite(func(_ int, e redfish.Exchange) {
			if strings.Contains(e.Request.Path+e.Request.Body, c.after) {
				m.SetFaults(c.faults)
			}
		})
		r := m.run(t.Context())
		wantProblem(t, r, c.want)
		wantTrial(t, r, qualify.BootOrder, qualify.Skipped, "could not be undone")
		if r.Flash != nil || m.Stats().Flashes > 0 {
			t.Errorf("it went on to flash: %+v", r.Flash)
		}
	}
}

func TestWhatSomebodyElseHasStagedIsLeftAlone(t *testing.T) {
	eachModel(t, func(t *testing.T, m *machine) {
		if len(m.WantedBIOS()) == 0 || m.BootMAC.IsZero() {
			t.Skip("it has no settings to stage")
		}
		for what, stage := range map[string]func(*machine) error{
			"BIOS settings": func(m *machine) error {
				c, report := m.operator()
				return c.SetBIOS(t.Context(), report, m.WantedBIOS())
			},
			"a boot order": func(m *machine) error {
				c, report := m.operator()
				return c.SetNetworkBoot(t.Context(), report, m.BootMAC)
			},
		} {
			// The twin gets no trial, and so shows what the boot should bring.
			tried, twin := newModel(t, m.Model()).withBaseline().withTrials(), newModel(t, m.Model())
			must(t, stage(tried))
			must(t, stage(twin))
			before := tried.settings()
			if r := tried.run(t.Context()); len(r.Problems) > 0 {
				t.Errorf("with %s staged: %q", what, r.Problems)
			}
			tried.wantSettings(before)
			twin.SetPoweredOn(false)
			twin.SetPoweredOn(true)
			tried.wantSameAfterBoot(twin.BIOS(), twin.BootsFromNetwork())
		}
	})
}

func TestAnNTPSetUpIsNeverTouched(t *testing.T) {
	t.Parallel()
	m := newModel(t, "gb200").withTrials()
	c, report := m.operator()
	must(t, c.SetClock(t.Context(), report, time.Now(), []netip.Addr{netip.MustParseAddr("127.64.0.2")}))
	m.onWrite(func(_ int, e redfish.Exchange) {
		if strings.Contains(e.Request.Path, "/Managers/") {
			t.Errorf("sent %+v", e.Request)
		}
	})
	r := m.run(t.Context())
	wantTrial(t, r, qualify.Clock, qualify.Skipped, "127.64.0.2")
	wantTrial(t, r, qualify.NTP, qualify.Skipped, "127.64.0.2")
}

func TestNoTrialMovesAClockByYears(t *testing.T) {
	t.Parallel()
	const skew = -20 * 365 * 24 * time.Hour
	m := newModel(t, "r750").withTrials()
	m.SetClockSkew(skew)
	m.onWrite(func(_ int, e redfish.Exchange) {
		if moved := (m.ClockSkew() - skew).Abs(); moved > time.Hour {
			t.Errorf("%+v moved the clock by %s", e.Request, moved)
		}
	})
	r := m.run(t.Context())
	wantTrial(t, r, qualify.Clock, qualify.Passed, "")
	wantTrial(t, r, qualify.NTP, qualify.Skipped, "more than a day")
}

func TestExampleValuesAreNeverSent(t *testing.T) {
	eachModel(t, func(t *testing.T, m *machine) {
		m.opts.Write = true
		m.onWrite(func(_ int, e redfish.Exchange) {
			body := strings.ToLower(fmt.Sprint(e.Request))
			if strings.Contains(body, "192.0.2.") || strings.Contains(body, "/bios/") &&
				strings.Contains(body, "attributes") && !strings.Contains(body, "numlock") && !strings.Contains(body, "pxedev") {
				t.Errorf("sent %+v", e.Request)
			}
		})
		wantProblem(t, m.run(t.Context()), "")
	})
}

func TestNothingIsStagedOnAHostThatIsStarting(t *testing.T) {
	t.Parallel()
	m := newModel(t, "gb200").withBaseline().withTrials()
	m.SetFaults(sim.Faults{NeverBoots: true})
	m.SetPoweredOn(false)
	m.SetPoweredOn(true)
	wantTrial(t, m.run(t.Context()), qualify.BIOS, qualify.Skipped, "may be starting")
}
