package qualify_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// withImage chooses the baseline's image for a component, whose checksum and parts the configuration has.
func (m *machine) withImage(component string) *machine {
	image, _ := m.opts.Config.HostModels[m.Model()].Components[component].Target()
	m.opts.Write, m.opts.Image = true, qualify.ImageChoice{Component: component, Filename: image.Filename, URL: image.URL}
	return m
}

// newSlowFlash returns a machine whose flash runs until the test ends it.
func newSlowFlash(t *testing.T, component string) *machine {
	t.Helper()
	m := newMachine(t, sim.Options{Models: []string{"gb200"}, OldFirmware: 1, FlashTime: time.Hour})
	return m.withBaseline().withImage(component)
}

func wantFlash(t *testing.T, r *qualify.Result, outcome qualify.FlashOutcome, detail string) {
	t.Helper()
	if r.Flash == nil || r.Flash.Outcome != outcome || !strings.Contains(r.Flash.Detail, detail) {
		t.Fatalf("want %s with %q, got %+v (%q)", outcome, detail, r.Flash, r.Problems)
	}
}

func TestEachModelTakesEachOfItsImages(t *testing.T) {
	eachModel(t, func(t *testing.T, m *machine) {
		for component, old := range m.Firmware() {
			m := newModel(t, m.Model()).withBaseline().withImage(component)
			r := m.run(t.Context())
			if !m.PoweredOn() && m.Kind == inventory.KindHost {
				t.Errorf("%s: the host was switched off", component)
			}
			if r.Flash != nil && strings.Contains(r.Flash.Detail, "shut the system down") {
				m.SetPoweredOn(false)
				r = m.run(t.Context())
			}
			wantProblem(t, r, "")
			f := r.Flash
			if f == nil || m.Flashing() || m.Stats().Flashes != 1 || !strings.Contains(qualify.Versions(f.Before), old) {
				t.Fatalf("%s: got %+v after %d flashes", component, f, m.Stats().Flashes)
			}
			runs := m.Firmware()[component] != old
			if len(f.Unwritten) == 0 && runs != (f.Outcome == qualify.FlashRunning) || !runs && f.Next == "" {
				t.Errorf("%s is at %s: %+v", component, m.Firmware()[component], f)
			}
		}
	})
}

func TestAFlashIsWatchedToItsEndWhereverItShows(t *testing.T) {
	t.Parallel()
	for _, style := range []sim.FlashStyle{
		sim.FlashByTask, sim.FlashByHiddenTask, sim.FlashByAMI, sim.FlashByILO, sim.FlashByInventory,
	} {
		m := newSlowFlash(t, "uefi")
		m.SetFlashStyle(style)
		reads := 0
		m.opts.BMC.OnExchange = func(redfish.Exchange) {
			if m.Flashing() {
				reads++
			}
			if reads == 100 {
				m.FinishFlash()
			}
		}
		r := m.run(t.Context())
		wantFlash(t, r, qualify.FlashWritten, "")
		if m.Flashing() || !strings.Contains(r.Flash.Next, "restart") {
			t.Errorf("%q: it ended in mid-flash, or says nothing of a restart: %+v", style, r.Flash)
		}
	}
}

func TestAFlashThatShowsNoEndIsNotKnown(t *testing.T) {
	t.Parallel()
	for _, style := range []sim.FlashStyle{sim.FlashUnseen, sim.FlashByTask} {
		m := newSlowFlash(t, "uefi")
		m.SetFlashStyle(style)
		m.opts.Config.Firmware.TaskTimeout.Duration = 100 * time.Millisecond
		r := m.run(t.Context())
		wantFlash(t, r, qualify.FlashUnknown, "no end showed")
		wantProblem(t, r, "not known how the flash")
	}
}

func TestAnInterruptedFlashWarnsOfAReset(t *testing.T) {
	t.Parallel()
	m := newSlowFlash(t, "bmc")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m.opts.Progress = func(string) {
		if m.Flashing() {
			cancel()
		}
	}
	r := m.run(ctx)
	wantFlash(t, r, qualify.FlashUnknown, "interrupted")
	if !strings.Contains(r.Flash.Next, "do not reset") {
		t.Errorf("next: %s", r.Flash.Next)
	}
}

func TestAFlashThatGoesWrongIsNoSuccess(t *testing.T) {
	t.Parallel()
	for outcome, faults := range map[qualify.FlashOutcome]sim.Faults{
		qualify.FlashFailed: {FlashFails: true}, qualify.FlashUnknown: {TaskCritical: true},
		qualify.FlashRefused: {Lockdown: true},
	} {
		m := newModel(t, "gb200").withBaseline().withImage("uefi")
		m.SetFaults(faults)
		r := m.run(t.Context())
		wantFlash(t, r, outcome, "")
		wantProblem(t, r, "flash of uefi")
	}
}

func TestNothingIsWrittenWithABadImageOrDuringAnUpdate(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*machine){
		"has the checksum":   func(m *machine) { must(t, os.WriteFile(m.opts.Image.Filename, []byte("damaged"), 0o600)) },
		"give --checksum":    func(m *machine) { m.opts.Image.Filename = os.Args[0] },
		"give --parts":       func(m *machine) { m.opts.Image.Component = "cx7" },
		"update in progress": func(m *machine) { m.BeginOtherFlash() },
	} {
		m := newSlowFlash(t, "bmc").withTrials()
		spoil(m)
		wantProblem(t, m.run(t.Context()), want)
		if writes := m.Stats().Writes; writes != 0 {
			t.Errorf("%s: %d writes arrived", want, writes)
		}
	}
}

func TestAnImageByURLIsVerifiedBeforeTheBMCHearsOfIt(t *testing.T) {
	t.Parallel()
	for _, damaged := range []bool{true, false} {
		m := newModel(t, "r750").withBaseline().withImage("bmc")
		file := m.opts.Image.Filename
		if damaged {
			must(t, os.WriteFile(file, []byte("damaged"), 0o600))
		}
		server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(file))))
		t.Cleanup(server.Close)
		m.opts.Image.Filename, m.opts.Image.URL = "", server.URL+"/"+filepath.Base(file)
		r := m.run(t.Context())
		if damaged == (m.Stats().Flashes == 1) || damaged != (len(r.Problems) > 0) || damaged && m.Stats().Writes > 0 {
			t.Errorf("damaged %t: %+v, %q", damaged, m.Stats(), r.Problems)
		}
	}
}
