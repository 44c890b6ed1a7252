package qualify_test

import (
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/capturetest"
)

var powerKinds = []qualify.Kind{
	qualify.PowerOn, qualify.Shutdown, qualify.ForceOff, qualify.GracefulRestart, qualify.ForceRestart, qualify.ACCycle,
}

func TestNoWriteReachesAnyCapturedBMC(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(capturetest.Dir(t), "*.json.gz"))
	must(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json.gz")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, sim.Options{Replay: []sim.Replay{{Host: capturetest.Load(t, name), Count: 1}}})
			r := m.run(t.Context())
			if m.Stats().Writes != 0 || r.WritesSent != 0 {
				t.Errorf("%d writes arrived, and %d were counted", m.Stats().Writes, r.WritesSent)
			}
			wantProblem(t, r, "")
			isSystem := m.Kind == inventory.KindHost || m.Kind == inventory.KindDPU
			for _, c := range r.Changes {
				if (len(c.Requests) == 0) == (c.Reason == "") {
					t.Errorf("want either requests or a reason: %+v", c)
				}
				if slices.Contains(powerKinds, c.Kind) && !isSystem && c.Support != qualify.NotApplicable {
					t.Errorf("a %s would get %+v", m.Kind, c)
				}
			}
			if len(changeOf(t, r, "password").Requests) == 0 || isSystem && len(changeOf(t, r, "force_off").Requests) != 1 {
				t.Errorf("want requests for a password and for the power: %+v", r.Changes)
			}
		})
	}
}

func TestEachModelsBaselineCanBeSent(t *testing.T) {
	eachModel(t, func(t *testing.T, m *machine) {
		m.withBaseline().opts.BootMAC = m.BootMAC
		r := m.run(t.Context())
		wantProblem(t, r, "")
		for component := range m.Firmware() {
			push, pull := changeOf(t, r, "firmware_push "+component), changeOf(t, r, "firmware_pull "+component)
			if len(push.Requests)+len(pull.Requests) == 0 {
				t.Errorf("%s cannot be flashed: %s; %s", component, push.Reason, pull.Reason)
			}
		}
		if m.Stats().Writes != 0 {
			t.Errorf("%d writes arrived", m.Stats().Writes)
		}
	})
}

func TestAChangeThatIsInEffectStillShowsItsRequest(t *testing.T) {
	t.Parallel()
	m := newModel(t, "gb200")
	servers := []netip.Addr{netip.MustParseAddr("127.64.0.1")}
	c, report := m.operator()
	must(t, c.SetClock(t.Context(), report, time.Now(), servers))
	m.opts.NTP, m.opts.BIOS = servers, map[string]string{}
	for name, value := range m.BIOS() {
		if text, ok := value.(string); ok {
			m.opts.BIOS[name] = text
		}
	}
	r := m.run(t.Context())
	for name, want := range map[string]string{"power_on": `"On"`, "ntp": "NTPServers", "bios": "Attributes"} {
		if c := changeOf(t, r, name); len(c.Requests) == 0 || !strings.Contains(c.Requests[0].Body, want) {
			t.Errorf("want %s in %+v", want, c)
		}
	}
}

func TestWhatWasAskedForAndCannotBeDoneIsAProblem(t *testing.T) {
	t.Parallel()
	for want, ask := range map[string]func(*machine){
		"no attribute Nonsense": func(m *machine) { m.opts.BIOS = map[string]string{"Nonsense": "1"} },
		"no boot option":        func(m *machine) { m.opts.BootMAC = inventory.MAC{0, 0, 0x5e, 0, 0x53, 1} },
		"no table in host_models": func(m *machine) {
			m.opts.Config.HostModels = map[string]config.HostModel{"other": {Vendor: "Acme", Model: "1"}}
		},
		"firmware inventory matches": func(m *machine) {
			m.opts.Image = qualify.ImageChoice{Component: "gpu", Parts: regexp.MustCompile("^nonsense$")}
		},
		"nothing is known of bios": func(m *machine) { m.SetFaults(sim.Faults{Broken: map[string]int{"/Bios": 500}}) },
	} {
		m := newModel(t, "gb200")
		ask(m)
		wantProblem(t, m.run(t.Context()), want)
	}
}

func TestADemandForANewPasswordShowsThatRequestAlone(t *testing.T) {
	t.Parallel()
	m := newMachine(t, sim.Options{Hosts: 1, FactoryPasswords: true}).withTrials()
	r := m.run(t.Context())
	wantProblem(t, r, "demands a new password")
	if len(r.Changes) != 1 || len(changeOf(t, r, "password").Requests) != 1 || m.Stats().Writes != 0 {
		t.Errorf("got %+v, and %d writes", r.Changes, m.Stats().Writes)
	}
}
