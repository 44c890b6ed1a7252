package tune

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// figure has three significant digits, and no exponent.
func figure(x float64) string {
	if x <= 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

func duration(seconds float64) string {
	switch {
	case seconds >= 3*3600:
		return figure(seconds/3600) + " h"
	case seconds >= 600:
		return figure(seconds/60) + " min"
	default:
		return figure(seconds) + " s"
	}
}

func (s Summary) Count() string {
	if s.FailedRuns > 0 {
		return fmt.Sprintf("%d, and %d failed", s.Runs, s.FailedRuns)
	}
	return strconv.Itoa(s.Runs)
}

// Time is the time to a goal, or why there is none.
func (s Summary) Time(goal Goal) string {
	seconds := forGoal(goal, s.CreatedSeconds, s.ReadySeconds)
	if seconds == 0 {
		return string(s.Outcome)
	}
	return duration(seconds)
}

// Against is the rate, as a multiple of another's.
func (s Summary) Against(other Summary) string {
	if s.Runs == 0 || other.Rate == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", s.Rate/other.Rate)
}

func (c Confirmation) Name() string { return strings.Join(column.Strings(c.Candidates), " = ") }

// Lag is Behind as a percentage, if it is known.
func (c Confirmation) Lag() string {
	if c.Rate == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100*c.Behind)
}

func (f Fleet) describe() string {
	s := fmt.Sprintf("%s with %s each", text.Count(f.Hosts, "host"), text.Count(f.DPUs, "DPU"))
	if f.Racks > 0 {
		s += " and " + text.Count(f.Racks, "rack")
	}
	s += fmt.Sprintf(", %s for each Redfish request", f.Latency)
	if f.FactoryPasswords {
		s += ", factory passwords"
	}
	s += fmt.Sprintf(", and old firmware on %.3g%% of BMCs. ", 100*f.OldFirmware)
	if !f.Changes {
		return s + "Changes to hardware are off."
	}
	return s + fmt.Sprintf("Every change to hardware is on: a flash takes %s, a BMC's restart %s and a boot %s.",
		f.FlashTime, f.ResetTime, f.BootTime)
}

func listSettings(settings bench.Settings) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		all = append(all, fmt.Sprintf("`%s = %s`", key, settings[key]))
	}
	return cmp.Or(strings.Join(all, ", "), "none")
}

type page struct{ bytes.Buffer }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *page) row(cells ...string) { p.line("| %s |", strings.Join(cells, " | ")) }

// header aligns all but the first two columns to the right.
func (p *page) header(cells ...string) {
	p.row(cells...)
	p.line("|---|---|%s", strings.Repeat("---:|", len(cells)-2))
}

func (r *Report) markdown() []byte {
	var p page
	r.introduce(&p)
	p.line("\n## Recommendation\n\nThe default stands unless a value is faster by %.0f%% or more.\n", 100*leastGain)
	p.header("Knob", "Default", "Recommended")
	for _, knob := range r.Knobs {
		p.row("`"+knob.Key+"`", knob.Label(knob.Default), knob.Label(knob.Recommended))
	}
	if len(r.Confirmations) > 0 {
		p.line("\n## Confirmation\n")
		p.header(append([]string{"Hosts", "Configuration", "Behind the best"}, r.columns()...)...)
		for _, c := range r.Confirmations {
			p.row(append([]string{strconv.Itoa(c.Hosts), c.Name(), c.Lag()}, r.cells(c.Summary)...)...)
		}
		p.line("")
		for _, c := range r.Confirmations {
			if c.Hosts == r.Confirmations[0].Hosts {
				p.line("- Settings of the %s: %s.", c.Name(), listSettings(c.Settings))
			}
		}
	}
	for _, knob := range r.Knobs {
		p.line("\n## `%s`\n\n![The rate at each value](%s)\n", knob.Key, knob.chartFile())
		p.header(append([]string{"Value", "Effect", "× baseline"}, r.columns()...)...)
		for _, v := range knob.Values {
			verdict := []string{knob.Label(v.Value), string(v.Effect), v.Against(r.Baseline)}
			p.row(append(verdict, r.cells(v.Summary)...)...)
		}
		for _, v := range knob.Values {
			for _, lowered := range v.Lowered {
				p.line("\nAt %s, the service warned: %s.", v.Value, lowered)
			}
		}
	}
	return p.Bytes()
}

func (r *Report) introduce(p *page) {
	c := r.campaign
	p.line("# Knob campaign on the %s engine\n\n`muster tune` wrote this page from [%s](%[2]s).\n", r.Engine, dataFile)
	if r.RunsOwed > 0 {
		p.line("**It is not complete:** it lacks %s. The same command goes on with it.\n", text.Count(r.RunsOwed, "run"))
	}
	p.line("- The fleet is simulated: %s", r.Fleet.describe())
	if r.Engine == bench.EngineCycle {
		p.line("- The engine is a model, and its defaults are the `%s` preset. "+
			"Times are on its clock, which includes the waits that it skipped.", cmp.Or(c.plan.Preset, cycle.PresetScale))
	}
	p.line("- The baseline's settings, beyond the defaults: %s.", listSettings(c.given))
	sources := map[string]bool{}
	for _, s := range append(c.sweepSetups(), r.confirming...) {
		runs, _ := c.data.runsOf(s)
		for _, run := range runs {
			sources[run.Version+" on "+run.Machine] = true
		}
	}
	if len(sources) > 0 {
		p.line("- Measured by %s.", strings.Join(slices.Sorted(maps.Keys(sources)), "; "))
	}
	p.line("- A run ends after %s of real time. "+
		"It is then capped, or stalled if no BMC finished a phase in the second half.", c.plan.Limit)
	p.line("- Runs are compared by their rate: BMCs %s a second. "+
		"Figures are medians; errors are sums. A phase's column is BMCs a second.", r.Goal)
	if b := r.Baseline; b.Rate > 0 {
		p.line("- The baseline's spread is %.1f%%. A difference within that, or within the value's own spread, is no effect.",
			100*b.spread()/b.Rate)
	}
}

func (r *Report) columns() []string {
	names := []string{"Runs", "Created", "Ready", "Rate"}
	for _, phase := range inventory.Phases() {
		names = append(names, "`"+string(phase)+"`")
	}
	names = append(names, "Redfish errors", "Internal errors", "PostgreSQL's CPU")
	if r.Engine == bench.EngineCycle {
		names = append(names, "Cycles", "Longest cycle")
	}
	return names
}

func (r *Report) cells(s Summary) []string {
	if s.Runs == 0 {
		return append([]string{s.Count()}, make([]string, len(r.columns())-1)...)
	}
	cells := []string{s.Count(), s.Time(GoalCreated), s.Time(GoalReady), figure(s.Rate)}
	for _, phase := range inventory.Phases() {
		cells = append(cells, figure(s.PhaseRates[phase]))
	}
	cells = append(cells, fmt.Sprint(s.RedfishErrors), fmt.Sprint(s.InternalErrors), duration(s.PostgresCPUSeconds))
	if r.Engine == bench.EngineCycle {
		of := func(figure func(*Cycles) float64) float64 {
			return median(figures(s.runs, func(r *Run) float64 { return figure(cmp.Or(r.Cycles, new(Cycles))) }))
		}
		cells = append(cells, fmt.Sprintf("%.0f", of(func(c *Cycles) float64 { return float64(len(c.FirstProbes)) })),
			duration(of(func(c *Cycles) float64 { return c.LongestSeconds })))
	}
	return cells
}
