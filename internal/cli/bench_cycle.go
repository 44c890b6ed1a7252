package cli

import (
	"errors"
	"fmt"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
)

func chooseBenchEngine(opts *bench.Options, engine bench.Engine, preset cycle.Preset, presetGiven bool) error {
	switch {
	case engine == bench.EngineEvent && presetGiven:
		return errors.New("--preset needs --engine cycle")
	case engine == bench.EngineEvent:
		return nil
	case engine != bench.EngineCycle:
		return fmt.Errorf("--engine is %q: want event or cycle", engine)
	}
	knobs, err := preset.Knobs()
	if err != nil {
		return fmt.Errorf("--preset: %w", err)
	}
	opts.Cycle = &knobs
	return nil
}

func describeBenchCycles(p *printer, r *cycle.Result) {
	p.line("The cycle engine is a model. Its work was done and timed; its idle waits were skipped, and added to its clock.")
	p.line("Times are on that clock: %.1f s real and %.1f s skipped, in %d cycles.", r.RealSeconds, r.SkippedSeconds, len(r.Cycles))
	switch r.Outcome {
	case cycle.Finished:
		p.line("It created %d hosts, at %.0f an hour.", r.HostsCreated, r.HostsPerHour)
	case cycle.Capped:
		p.line("Capped: the limit on real time came first. It had created %d hosts, at %.0f an hour. The result is not checked.", r.HostsCreated, r.HostsPerHour)
	case cycle.Stalled:
		p.line("Stalled: BMCs had stopped finishing phases, with %d hosts created. The result is not checked.", r.HostsCreated)
	}
	p.line("")
	p.header("STEP,ALL CYCLES,LONGEST")
	for _, step := range cycle.Steps() {
		var all, longest float64
		for _, c := range r.Cycles {
			all, longest = all+c.StepSeconds[step], max(longest, c.StepSeconds[step])
		}
		p.row(step, fmt.Sprintf("%.2f s", all), fmt.Sprintf("%.2f s", longest))
	}
	p.line("")
}
