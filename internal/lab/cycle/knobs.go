package cycle

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Knobs are the model's settings. Each interval runs from start to start.
type Knobs struct {
	// RunInterval is that of the explorer's cycle, and the next five are its limits.
	RunInterval            time.Duration
	ConcurrentExplorations int
	// ExplorationsPerRun is one budget for first probes and routine ones.
	ExplorationsPerRun int
	// MachinesCreatedPerRun counts a host and its DPUs as one.
	MachinesCreatedPerRun, SwitchesCreatedPerRun, ShelvesCreatedPerRun int
	CreationConcurrency                                                int

	// A pass of preingestion gives each endpoint one step, PreingestionConcurrency at a time.
	PreingestionInterval    time.Duration
	PreingestionConcurrency int

	// An iteration of the state controller handles each managed host, MaxConcurrency at a time.
	IterationTime  time.Duration
	MaxConcurrency int
}

type Preset string

const (
	PresetMay       Preset = "may"
	PresetScale     Preset = "scale"
	PresetTuned     Preset = "tuned"
	PresetUnlimited Preset = "unlimited"
)

var presets = []Preset{PresetMay, PresetScale, PresetTuned, PresetUnlimited}

// noCap is more than any fleet has.
const noCap = math.MaxInt32

func (p Preset) Knobs() (Knobs, error) {
	k := Knobs{
		RunInterval: 120 * time.Second, ConcurrentExplorations: 30, ExplorationsPerRun: 90,
		MachinesCreatedPerRun: 4, SwitchesCreatedPerRun: 9, ShelvesCreatedPerRun: 1, CreationConcurrency: 1,
		PreingestionInterval: 30 * time.Second, PreingestionConcurrency: 16,
		IterationTime: 30 * time.Second, MaxConcurrency: 10,
	}
	switch p {
	case PresetMay:
	case PresetScale:
		k.ConcurrentExplorations, k.ExplorationsPerRun, k.MachinesCreatedPerRun = 100, 120, 40
	case PresetTuned:
		k.RunInterval, k.ConcurrentExplorations, k.ExplorationsPerRun = 30*time.Second, 300, 2000
		k.MachinesCreatedPerRun, k.SwitchesCreatedPerRun, k.ShelvesCreatedPerRun = 1000, 1000, 1000
		k.CreationConcurrency, k.MaxConcurrency = 4, 100
	case PresetUnlimited:
		// Each conversation needs a socket, so concurrency is the service's default rather than none.
		k = Knobs{
			ConcurrentExplorations: 1024, ExplorationsPerRun: noCap, CreationConcurrency: 4,
			MachinesCreatedPerRun: noCap, SwitchesCreatedPerRun: noCap, ShelvesCreatedPerRun: noCap,
			PreingestionConcurrency: 256, MaxConcurrency: 256,
		}
	default:
		return Knobs{}, fmt.Errorf("%q is not a preset: want one of %v", p, presets)
	}
	return k, nil
}

// byName points at each knob, which is a count or an interval.
func (k *Knobs) byName() map[string]any {
	return map[string]any{
		"site_explorer.concurrent_explorations":       &k.ConcurrentExplorations,
		"site_explorer.explorations_per_run":          &k.ExplorationsPerRun,
		"site_explorer.machines_created_per_run":      &k.MachinesCreatedPerRun,
		"site_explorer.switches_created_per_run":      &k.SwitchesCreatedPerRun,
		"site_explorer.power_shelves_created_per_run": &k.ShelvesCreatedPerRun,
		"site_explorer.machine_creation_concurrency":  &k.CreationConcurrency,
		"firmware_global.concurrency_limit":           &k.PreingestionConcurrency,
		"state_controller.max_concurrency":            &k.MaxConcurrency,
		"site_explorer.run_interval":                  &k.RunInterval,
		"firmware_global.run_interval":                &k.PreingestionInterval,
		"state_controller.iteration_time":             &k.IterationTime,
	}
}

// Settings returns each knob by its name, in the form that Set takes.
func (k *Knobs) Settings() map[string]string {
	all := map[string]string{}
	for key, knob := range k.byName() {
		all[key] = fmt.Sprint(reflect.ValueOf(knob).Elem())
	}
	return all
}

// longestInterval keeps the clock far from overflow.
const longestInterval = 24 * time.Hour

func (k *Knobs) Set(key, value string) error {
	switch knob := k.byName()[key].(type) {
	case *int:
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < 1 {
			return fmt.Errorf("%s is %q: want a number from 1 to %d, since in the cycle engine 0 would mean none",
				key, value, noCap)
		}
		*knob = int(n)
	case *time.Duration:
		d, err := time.ParseDuration(value)
		if err != nil || d < 0 || d > longestInterval {
			return fmt.Errorf("%s is %q: want a duration from 0s to 24h, such as 30s", key, value)
		}
		*knob = d
	default:
		names := slices.Sorted(maps.Keys(k.byName()))
		return fmt.Errorf("%q is no knob of the cycle engine: want one of %s", key, strings.Join(names, ", "))
	}
	return nil
}
