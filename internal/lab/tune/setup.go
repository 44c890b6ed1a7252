package tune

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/lab/sim"
)

// Stage keeps the runs that chose the winners apart from those that confirm them.
type Stage string

const (
	StageSweep   Stage = "sweep"
	StageConfirm Stage = "confirm"
)

// Conditions are all that the runs of one setup have in common.
type Conditions struct {
	Stage  Stage           `json:"stage"`
	Engine bench.Engine    `json:"engine"`
	Fleet  Fleet           `json:"fleet"`
	Limit  config.Duration `json:"limit"`
	// Settings holds every tuning setting, the defaults too.
	Settings bench.Settings `json:"settings"`
}

// setup is one configuration to measure.
type setup struct {
	Conditions

	name    string
	repeats int
	options bench.Options
}

// sweep is a knob's values in ascending order, each with its setup.
type sweep struct {
	key    string
	setups []*setup
}

// Campaign is a plan that has been checked, and expanded into setups.
type Campaign struct {
	plan *Plan
	// given is the plan's baseline table, and defaults what holds without it.
	given, defaults bench.Settings
	// held is the plan's confirm.settings table.
	held     bench.Settings
	baseline *setup
	sweeps   []sweep
	// data is set by Run.
	data *data
}

// New checks every setting of a plan, so that no mistake shows only after hours.
func New(plan *Plan) (_ *Campaign, err error) {
	if err := plan.check(); err != nil {
		return nil, err
	}
	c := &Campaign{plan: plan, given: bench.Settings{}, held: bench.Settings{}}
	if err := flatten(c.held, "", plan.Confirm.Settings); err != nil {
		return nil, fmt.Errorf("confirm.settings: %w", err)
	}
	if _, err := c.newSetup("", StageConfirm, plan.Fleet.Hosts, c.held); err != nil {
		return nil, fmt.Errorf("confirm.settings: %w", err)
	}
	for _, hosts := range append([]int{plan.Fleet.Hosts}, plan.Confirm.Hosts...) {
		untouched, err := c.newSetup("", StageConfirm, hosts, nil)
		if err != nil {
			return nil, err
		}
		c.defaults = untouched.Settings
	}
	if err := flatten(c.given, "", plan.Baseline); err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	c.baseline, err = c.newSetup("the baseline", StageSweep, plan.Fleet.Hosts, c.given)
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	c.baseline.repeats = plan.BaselineRepeats
	for _, knob := range plan.Knobs {
		s, err := c.newSweep(config.OwnKey(knob.Key), knob.Values)
		if err != nil {
			return nil, fmt.Errorf("knob: %w", err)
		}
		c.sweeps = append(c.sweeps, s)
	}
	return c, nil
}

func (c *Campaign) newSweep(key string, values []any) (sweep, error) {
	s := sweep{key, []*setup{c.baseline}}
	if c.defaults[key] != "" && !c.tunable(key) {
		return s, fmt.Errorf("%s protects hardware, and is no knob: set it in the baseline", key)
	}
	for _, value := range append(slices.Clone(values), c.defaults[key]) {
		text, err := valueText(key, value)
		if err != nil {
			return s, err
		}
		next, err := c.newSetup("", StageSweep, c.plan.Fleet.Hosts, overlay(c.given, bench.Settings{key: text}))
		if err != nil {
			return s, err
		}
		next.name = key + " = " + next.Settings[key]
		if s.at(next.Settings[key]) < 0 {
			s.setups = append(s.setups, next)
		}
	}
	slices.SortStableFunc(s.setups, func(a, b *setup) int {
		return cmp.Compare(c.magnitude(key, a.Settings[key]), c.magnitude(key, b.Settings[key]))
	})
	return s, nil
}

func (c *Campaign) tunable(key string) bool {
	return c.plan.Engine == bench.EngineCycle || slices.Contains(config.TuningKeys(), key)
}

// isBrake reports a limit that is off by default. It can be faster only by chance, and would slow a larger site.
func (c *Campaign) isBrake(key string) bool {
	return c.plan.Engine == bench.EngineEvent && (key == creationLimit || key == firmwareLimit)
}

func (s sweep) at(value string) int {
	return slices.IndexFunc(s.setups, func(at *setup) bool { return at.Settings[s.key] == value })
}

// unset is the default of a limit that Muster chooses for itself, or does without.
const unset = "0"

// magnitude orders the values of one knob, which are all numbers or all durations.
// A limit that is unset stands where the most that it allows would.
func (c *Campaign) magnitude(key, value string) int64 {
	if value == unset && c.defaults[key] == unset {
		switch defaults := config.Default(); key {
		case probeLimit:
			return int64(defaults.SiteExplorer.Probes().Most)
		case stepLimit:
			return int64(defaults.StateController.Steps().Most)
		default:
			return math.MaxInt64
		}
	}
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		return n
	}
	d, _ := time.ParseDuration(value) // The engine formatted it, so it parses.
	return int64(d)
}

// overlay needs an under that is not nil.
func overlay(under, over bench.Settings) bench.Settings {
	all := maps.Clone(under)
	maps.Copy(all, over)
	return all
}

func (c *Campaign) newSetup(name string, stage Stage, hosts int, settings bench.Settings) (_ *setup, err error) {
	plan := c.plan
	s := &setup{name: name, repeats: plan.Repeats}
	s.Conditions = Conditions{Stage: stage, Engine: plan.Engine, Fleet: plan.Fleet, Limit: plan.Limit}
	s.Fleet.Hosts = hosts
	if stage == StageConfirm {
		s.repeats, s.Limit = plan.Confirm.Repeats, plan.Confirm.Limit
	}
	f := s.Fleet
	opts := bench.Options{
		Hosts: []int{hosts}, Changes: f.Changes, Repeats: 1, Replicas: 1, Limit: s.Limit.Duration, NoFloor: true,
		NoInspection: true, Progress: func(string, ...any) {},
		Fleet: sim.Options{
			Hosts: hosts, DPUs: f.DPUs, Racks: f.Racks, Seed: f.Seed, Latency: f.Latency.Duration,
			FactoryPasswords: f.FactoryPasswords, OldFirmware: f.OldFirmware, Proxy: runtime.GOOS != "linux",
			FlashTime: f.FlashTime.Duration, ResetTime: f.ResetTime.Duration, BootTime: f.BootTime.Duration,
		},
	}
	if err := opts.Validate(); err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	if plan.Engine == bench.EngineCycle {
		knobs, err := cmp.Or(plan.Preset, cycle.PresetScale).Knobs()
		if err != nil {
			return nil, fmt.Errorf("preset: %w", err)
		}
		opts.Cycle = &knobs
	}
	s.options, err = opts.With(settings)
	if err != nil {
		return nil, err
	}
	s.Settings, err = s.options.Settings()
	return s, err
}
