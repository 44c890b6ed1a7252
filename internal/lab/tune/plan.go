// Package tune runs a campaign of benchmarks, one knob at a time against one baseline, and
// says which differences are larger than those between runs of the same settings.
//
// A Plan (plan.go) becomes a Campaign of setups (setup.go). Campaign.Run measures them, stores each run
// (data.go), judges the values (judge.go) and writes a Report.
package tune

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
)

// StandardPlan is the campaign that runs when no other is given.
//
//go:embed standard.toml
var StandardPlan []byte

// Goal is the time by which runs are compared.
type Goal string

const (
	GoalCreated Goal = "created"
	GoalReady   Goal = "ready"
)

func forGoal[T any](goal Goal, created, ready T) T {
	if goal == GoalCreated {
		return created
	}
	return ready
}

type Plan struct {
	Engine bench.Engine `toml:"engine"`
	Preset cycle.Preset `toml:"preset"`
	Goal   Goal         `toml:"goal"`
	// Repeats is the runs of each value. The baseline needs two or more, to show the spread.
	Repeats         int             `toml:"repeats"`
	BaselineRepeats int             `toml:"baseline_repeats"`
	Limit           config.Duration `toml:"limit"`

	Fleet    Fleet          `toml:"fleet"`
	Baseline map[string]any `toml:"baseline"`
	Knobs    []Knob         `toml:"knob"`
	// Confirm asks for fresh runs of the combined winners, at each of some sizes.
	Confirm struct {
		Hosts   []int           `toml:"hosts"`
		Repeats int             `toml:"repeats"`
		Limit   config.Duration `toml:"limit"`
		// Settings hold for every candidate, as a site's own firmware limit would.
		Settings map[string]any `toml:"settings"`
	} `toml:"confirm"`
}

// Fleet is the simulated site. Its fields are the flags of `muster bench`.
type Fleet struct {
	Hosts            int             `json:"hosts"             toml:"hosts"`
	DPUs             int             `json:"dpus"              toml:"dpus"`
	Racks            int             `json:"racks"             toml:"racks"`
	Seed             uint64          `json:"seed"              toml:"seed"`
	Latency          config.Duration `json:"latency"           toml:"latency"`
	Changes          bool            `json:"changes"           toml:"changes"`
	FactoryPasswords bool            `json:"factory_passwords" toml:"factory_passwords"`
	OldFirmware      float64         `json:"old_firmware"      toml:"old_firmware"`
	FlashTime        config.Duration `json:"flash_time"        toml:"flash_time"`
	ResetTime        config.Duration `json:"reset_time"        toml:"reset_time"`
	BootTime         config.Duration `json:"boot_time"         toml:"boot_time"`
}

// Knob is a setting and the values to try. Its default and the baseline's value are always tried too.
type Knob struct {
	Key    string `toml:"key"`
	Values []any  `toml:"values"`
}

// ParsePlan reads a plan's syntax. [New] checks its values.
func ParsePlan(name string, data []byte) (*Plan, error) {
	text, err := config.TOMLText(name, data)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Engine: bench.EngineEvent, Goal: GoalReady, Repeats: 3, Limit: config.Duration{Duration: 3 * time.Minute},
		Fleet: Fleet{Hosts: 1000, DPUs: 2, Seed: 1},
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(p)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var all []error
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			all = append(all, fmt.Errorf("%s:%d: %s: unknown key", name, line, strings.Join(e.Key(), ".")))
		}
		return nil, errors.Join(all...)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		if strings.HasPrefix(cause, "cannot ") { // The library's message names Go's types.
			cause = "this value is of the wrong kind: numbers, true and false take no quotes, and words and durations do"
		}
		return nil, fmt.Errorf("%s:%d: %s", name, line, cause)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p.BaselineRepeats = cmp.Or(p.BaselineRepeats, max(p.Repeats, 2))
	p.Confirm.Repeats, p.Confirm.Limit = cmp.Or(p.Confirm.Repeats, p.Repeats), cmp.Or(p.Confirm.Limit, p.Limit)
	return p, nil
}

// mostRepeats keeps a typo from filling memory with planned runs.
const mostRepeats = 1000

func (p *Plan) check() error {
	var errs []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	between := func(key string, n, least int) {
		check(n >= least && n <= mostRepeats, "%s is %d: want %d to %d", key, n, least, mostRepeats)
	}
	check(p.Engine == bench.EngineEvent || p.Engine == bench.EngineCycle, "engine is %q: want event or cycle", p.Engine)
	check(p.Preset == "" || p.Engine == bench.EngineCycle, `preset needs engine = "cycle"`)
	check(p.Goal == GoalCreated || p.Goal == GoalReady, "goal is %q: want created or ready", p.Goal)
	between("repeats", p.Repeats, 1)
	between("baseline_repeats", p.BaselineRepeats, 2)
	between("confirm.repeats", p.Confirm.Repeats, 1)
	check(min(p.Limit.Duration, p.Confirm.Limit.Duration) > 0, "a limit must be more than 0s")
	check(p.Fleet.Changes || !p.Fleet.FactoryPasswords, "fleet.factory_passwords needs fleet.changes")
	for _, hosts := range append([]int{p.Fleet.Hosts}, p.Confirm.Hosts...) {
		check(hosts > 0 || hosts == 0 && p.Fleet.Racks > 0,
			"there is nothing to ingest with %d hosts and %d racks", hosts, p.Fleet.Racks)
	}
	check(len(p.Knobs) > 0, "there is no [[knob]] to try")
	seen := map[string]bool{}
	for _, k := range p.Knobs {
		check(len(k.Values) > 0, "the knob %q has no values", k.Key)
		check(!seen[config.OwnKey(k.Key)], "the knob %q is listed twice", k.Key)
		seen[config.OwnKey(k.Key)] = true
	}
	return errors.Join(errs...)
}

// flatten turns tables, dotted keys and quoted keys alike into settings.
func flatten(into bench.Settings, prefix string, table map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := config.OwnKey(prefix + name)
		if inner, ok := table[name].(map[string]any); ok {
			if err := flatten(into, key+".", inner); err != nil {
				return err
			}
			continue
		}
		if into[key] != "" {
			return fmt.Errorf("%s is set twice", key)
		}
		var err error
		into[key], err = valueText(key, table[name])
		if err != nil {
			return err
		}
	}
	return nil
}

func valueText(key string, value any) (string, error) {
	if n, ok := value.(int64); ok {
		return fmt.Sprint(n), nil
	}
	if text, _ := value.(string); strings.TrimSpace(text) != "" {
		return text, nil
	}
	return "", fmt.Errorf(`%s cannot be %#v: want a whole number, or a duration such as "30s"`, key, value)
}
