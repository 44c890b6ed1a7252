package qualify_test

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/capture/recorder"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine is the first BMC of a simulated fleet, and the options that qualify it.
type machine struct {
	*sim.BMC

	t    *testing.T
	opts qualify.Options
}

func newMachine(t *testing.T, fleetOptions sim.Options) *machine {
	t.Helper()
	fleetOptions.Proxy = true
	fleet, err := sim.New(fleetOptions)
	must(t, err)
	t.Cleanup(func() { must(t, fleet.Close()) })
	b := fleet.BMCs()[0]
	if len(fleetOptions.Models) == 1 {
		all := fleet.BMCs()
		b = all[slices.IndexFunc(all, func(b *sim.BMC) bool { return b.Model() == fleetOptions.Models[0] })]
	}
	b.SetAddr(netip.MustParseAddr("127.64.0.10"))

	cfg := config.Default()
	cfg.Firmware.RunInterval.Duration, cfg.Changes.SettleTime.Duration = 2*time.Millisecond, 10*time.Millisecond
	cfg.Firmware.TaskTimeout.Duration = 30 * time.Second
	login := inventory.Login{Username: b.Username, Password: inventory.Password(b.Password())}
	m := &machine{BMC: b, t: t, opts: qualify.Options{
		BMC: redfish.Config{
			Address: netip.AddrPortFrom(b.Addr(), fleet.Port()).String(), Proxy: fmt.Sprintf("127.0.0.1:%d", fleet.Port()),
		},
		Login: login, Config: cfg, Progress: func(string) {},
	}}
	m.opts.LogIn = func(ctx context.Context, c *redfish.Client) error {
		if b.Faults().SessionsOnly {
			c.UseSessions()
		}
		return c.Login(ctx, login)
	}
	return m
}

func newModel(t *testing.T, name string) *machine {
	t.Helper()
	return newMachine(t, sim.Options{Models: []string{name}, OldFirmware: 1})
}

// eachModel runs a test on a machine of each simulated model.
func eachModel(t *testing.T, test func(*testing.T, *machine)) {
	t.Parallel()
	for _, m := range model.BuiltIn() {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			test(t, newModel(t, m.Name))
		})
	}
}

// withBaseline gives the options the simulator's own host_models tables.
func (m *machine) withBaseline() *machine {
	dir := m.t.TempDir()
	tables, stop, err := sim.ServeFirmware(dir)
	must(m.t, err)
	m.t.Cleanup(stop)
	path := filepath.Join(dir, "muster.toml")
	must(m.t, os.WriteFile(path, []byte(tables), 0o600))
	cfg, err := config.LoadWithoutDHCP(path)
	must(m.t, err)
	m.opts.Config.HostModels = cfg.HostModels
	return m
}

// withTrials asks for every trial. The simulator contacts no NTP server.
func (m *machine) withTrials() *machine {
	m.opts.Write, m.opts.BootMAC = true, m.BootMAC
	m.opts.NTP = []netip.Addr{netip.MustParseAddr("127.64.0.1")}
	return m
}

func (m *machine) run(ctx context.Context) *qualify.Result {
	m.t.Helper()
	result, err := qualify.Run(ctx, m.opts)
	must(m.t, err)
	if s := m.Stats(); s.PowerActions+s.BMCResets+s.ACCycles+s.PasswordChanges+s.ModeSets+s.FailedLogins > 0 {
		m.t.Errorf("the BMC got what it never should: %+v", s)
	}
	return result
}

// onWrite calls do after each write that reaches the BMC, with the write's number from 1.
func (m *machine) onWrite(do func(n int, e redfish.Exchange)) {
	n := 0
	m.opts.BMC.OnExchange = func(e redfish.Exchange) {
		if qualify.IsWrite(e.Request) {
			n++
			do(n, e)
		}
	}
}

// operator returns a client that stands for somebody else who uses the BMC.
func (m *machine) operator() (*redfish.Client, *inventory.Report) {
	m.t.Helper()
	c := redfish.NewClient(redfish.Config{Address: m.opts.BMC.Address, Proxy: m.opts.BMC.Proxy})
	m.t.Cleanup(c.Close)
	must(m.t, m.opts.LogIn(m.t.Context(), c))
	report, err := c.Explore(m.t.Context())
	must(m.t, err)
	return c, report
}

// settings reads the whole tree, and keeps all that a trial could touch. It shares no code with the undo.
func (m *machine) settings() map[string]string {
	m.t.Helper()
	c, _ := m.operator()
	defer c.Close()
	recording := recorder.Record(m.t.Context(), c, recorder.Options{Login: m.opts.Login, Limit: 10000})
	must(m.t, recording.Stopped)
	found := map[string]string{"skew": m.ClockSkew().Round(20 * time.Second).String()}
	for path, body := range recording.Tree {
		for _, key := range []string{"NTP", "Attributes", "Boot", "JobState", "BootOrderNext", "FixedBootOrder"} {
			if value := gjson.GetBytes(body, key); value.Exists() {
				found[path+" "+key] = value.Raw
			}
		}
	}
	return found
}

func (m *machine) wantSettings(before map[string]string) {
	m.t.Helper()
	after := m.settings()
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if before[key] != after[key] {
			m.t.Errorf("%s was %s, and is %s", key, before[key], after[key])
		}
	}
}

func changeOf(t *testing.T, r *qualify.Result, name string) qualify.Change {
	t.Helper()
	i := slices.IndexFunc(r.Changes, func(c qualify.Change) bool { return c.Name() == name })
	if i < 0 {
		t.Fatalf("no change is named %s", name)
	}
	return r.Changes[i]
}

func wantTrial(
	t *testing.T, r *qualify.Result, kind qualify.Kind, outcome qualify.TrialOutcome, detail string,
) qualify.Trial {
	t.Helper()
	i := slices.IndexFunc(r.Trials, func(trial qualify.Trial) bool { return trial.Kind == kind })
	if i < 0 || r.Trials[i].Outcome != outcome || !strings.Contains(r.Trials[i].Detail, detail) {
		t.Fatalf("want %s %s with %q, got %+v (%q)", kind, outcome, detail, r.Trials, r.Problems)
	}
	return r.Trials[i]
}

// wantProblem with "" wants none.
func wantProblem(t *testing.T, r *qualify.Result, part string) {
	t.Helper()
	if all := strings.Join(r.Problems, "\n"); !strings.Contains(all, part) || part == "" && all != "" {
		t.Errorf("want the problem %q, got %q", part, r.Problems)
	}
}
