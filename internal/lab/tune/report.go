package tune

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/util/column"
)

type Report struct {
	Engine bench.Engine `json:"engine"`
	Goal   Goal         `json:"goal"`
	Fleet  Fleet        `json:"fleet"`
	// RunsOwed is 0 once the campaign is complete. Until then, the rest is provisional.
	RunsOwed int `json:"runs_owed"`

	Baseline Summary      `json:"baseline"`
	Knobs    []KnobReport `json:"knobs"`
	// Profile holds the recommended values that are not the defaults.
	Profile       bench.Settings `json:"profile"`
	Confirmations []Confirmation `json:"confirmations"`

	campaign   *Campaign
	confirming []*setup
}

// KnobReport is one knob's values, in ascending order.
type KnobReport struct {
	Key         string  `json:"key"`
	Default     string  `json:"default"`
	Fastest     string  `json:"fastest"`
	Recommended string  `json:"recommended"`
	Values      []Value `json:"values"`
}

// Label is one of the knob's values as a reader should see it.
func (k KnobReport) Label(value string) string {
	if value == unset && k.Default == unset {
		return "unset"
	}
	return value
}

// Value is the runs with one value of a knob.
type Value struct {
	Value  string `json:"value"`
	Effect Effect `json:"effect"`
	Summary
}

// Candidate names a whole configuration.
type Candidate string

// Every candidate also has the plan's confirm.settings.
const (
	CandidateDefaults Candidate = "defaults"
	CandidateProfile  Candidate = "profile"
	// CandidateFastest has each knob's fastest value, even if its lead was within the spread.
	CandidateFastest Candidate = "fastest values"
)

const (
	firmwareLimit = "firmware_global.concurrency_limit"
	creationLimit = "site_explorer.machines_created_per_run"
	probeLimit    = "site_explorer.concurrent_explorations"
	stepLimit     = "state_controller.max_concurrency"
)

// Confirmation is the runs of one configuration at one size.
type Confirmation struct {
	Hosts int `json:"hosts"`
	// Candidates is more than one where they have the same settings.
	Candidates []Candidate    `json:"candidates"`
	Settings   bench.Settings `json:"settings"`
	// Behind is how much longer it takes than the best at its size, as a share.
	Behind float64 `json:"behind"`
	Summary
}

func (c *Campaign) report() *Report {
	plan := c.plan
	report := &Report{
		Engine: plan.Engine, Goal: plan.Goal, Fleet: plan.Fleet, RunsOwed: c.owed(c.sweepSetups()...),
		Baseline: c.summarise(c.baseline),
		Profile:  bench.Settings{}, Confirmations: []Confirmation{}, campaign: c,
	}
	// The winners were measured beside the baseline's other settings, so the profile keeps those.
	waits := bench.Settings{}
	for key := range c.given {
		switch value := c.baseline.Settings[key]; {
		case slices.ContainsFunc(c.sweeps, func(s sweep) bool { return s.key == key }), value == c.defaults[key]:
		case c.isBrake(key):
		case c.tunable(key):
			report.Profile[key] = value
		default:
			waits[key] = value
		}
	}
	fastest := maps.Clone(report.Profile)
	for _, s := range c.sweeps {
		knob := c.judge(s, report.Baseline)
		report.Knobs = append(report.Knobs, knob)
		if knob.Recommended != knob.Default {
			report.Profile[knob.Key] = knob.Recommended
		}
		if knob.Fastest != knob.Default {
			fastest[knob.Key] = knob.Fastest
		}
	}
	if report.RunsOwed > 0 {
		return report
	}
	for _, hosts := range slices.Compact(slices.Sorted(slices.Values(plan.Confirm.Hosts))) {
		c.confirm(report, hosts, waits, map[Candidate]bench.Settings{
			CandidateDefaults: {}, CandidateProfile: report.Profile, CandidateFastest: fastest,
		})
	}
	report.RunsOwed = c.owed(report.confirming...)
	return report
}

func (c *Campaign) judge(s sweep, baseline Summary) KnobReport {
	knob := KnobReport{Key: s.key, Default: c.defaults[s.key]}
	for _, at := range s.setups {
		v := Value{Value: at.Settings[s.key], Effect: Baseline, Summary: c.summarise(at)}
		if at != c.baseline {
			v.Effect = compare(v.Summary, baseline, 0)
		}
		knob.Values = append(knob.Values, v)
	}
	summaries := column.Of(knob.Values, func(v Value) Summary { return v.Summary })
	fastest, recommended := choose(summaries, s.at(knob.Default), baseline.spread())
	if c.isBrake(s.key) {
		fastest = s.at(knob.Default)
		recommended = fastest
	}
	knob.Fastest, knob.Recommended = knob.Values[fastest].Value, knob.Values[recommended].Value
	return knob
}

// confirm adds the candidates at one size. The baseline's waits for hardware hold for all of them.
func (c *Campaign) confirm(report *Report, hosts int, waits bench.Settings, candidates map[Candidate]bench.Settings) {
	var all []Confirmation
	var best float64
	for _, name := range []Candidate{CandidateDefaults, CandidateProfile, CandidateFastest} {
		settings := overlay(candidates[name], c.held)
		same := func(other Confirmation) bool { return maps.Equal(other.Settings, settings) }
		if i := slices.IndexFunc(all, same); i >= 0 {
			all[i].Candidates = append(all[i].Candidates, name)
			continue
		}
		s, err := c.newSetup(fmt.Sprintf("the %s at %d hosts", name, hosts), StageConfirm, hosts, overlay(waits, settings))
		if err != nil {
			panic(err) // New has checked the size and each value, and no knob's range depends on another
		}
		summary := c.summarise(s)
		all = append(all, Confirmation{Hosts: hosts, Candidates: []Candidate{name}, Settings: settings, Summary: summary})
		best = max(best, summary.Rate)
		report.confirming = append(report.confirming, s)
	}
	for _, confirmation := range all {
		if confirmation.Rate > 0 {
			confirmation.Behind = best/confirmation.Rate - 1
		}
		report.Confirmations = append(report.Confirmations, confirmation)
	}
}

// The files that a report is written to, beside a chart for each knob.
const (
	ReportFile  = "report.md"
	ProfileFile = "profile.toml"
)

func (r *Report) write(dir string) error {
	write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o644) }
	err := errors.Join(write(ReportFile, r.markdown()), write(ProfileFile, r.profile()))
	for _, knob := range r.Knobs {
		err = errors.Join(err, write(knob.chartFile(), r.chart(knob)))
	}
	return err
}

// profile is a file that the configuration's `profile` key can name.
func (r *Report) profile() []byte {
	var p page
	p.line("# What `muster tune` recommends. A knob that is not here is best left at its default.")
	if r.Engine == bench.EngineCycle {
		p.line("# These are knobs of the cycle engine, which is a model: do not give them to `muster serve`.")
	}
	if r.RunsOwed > 0 {
		p.line("# The campaign is not complete, so this is provisional.")
	}
	var current string
	for _, key := range slices.Sorted(maps.Keys(r.Profile)) {
		table, name, _ := strings.Cut(key, ".")
		if table != current {
			current = table
			p.line("\n[%s]", table)
		}
		value := r.Profile[key]
		if _, err := strconv.Atoi(value); err != nil {
			value = strconv.Quote(value)
		}
		p.line("%s = %s", name, value)
	}
	return p.Bytes()
}
