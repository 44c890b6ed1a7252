package tune

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
)

type Options struct {
	// Dir takes the data, the report and the profile.
	Dir string
	// Version is that of Muster, for the record.
	Version string
	// Measure makes one run. If it is nil, the report covers only what has been run.
	Measure func(context.Context, bench.Options) (*bench.Result, error)
	// Progress is told of each run.
	Progress func(format string, args ...any)
}

// Run makes whatever runs the folder lacks, and writes the report. If it is interrupted or
// some runs fail, it still writes the report, and returns both the report and an error.
func (c *Campaign) Run(ctx context.Context, opts Options) (_ *Report, err error) {
	c.data, err = openData(opts.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.data.file.Close()) }()
	if opts.Measure != nil {
		// The winners are known only once every value has its runs.
		err = c.measure(ctx, opts, c.sweepSetups())
		if err == nil {
			err = c.measure(ctx, opts, c.report().confirming)
		}
	}
	report := c.report()
	return report, errors.Join(err, report.write(opts.Dir))
}

func (c *Campaign) sweepSetups() []*setup {
	all := []*setup{c.baseline}
	for _, s := range c.sweeps {
		all = append(all, slices.DeleteFunc(slices.Clone(s.setups), func(s *setup) bool { return s == c.baseline })...)
	}
	return all
}

// owed is how many more runs the setups need. A setup that met the time limit is not repeated,
// except for the baseline, whose runs give the spread.
func (c *Campaign) owed(setups ...*setup) (n int) {
	for _, s := range setups {
		runs, _ := c.data.runsOf(s)
		if s == c.baseline || !slices.ContainsFunc(runs, func(r *Run) bool { return r.Outcome != cycle.Finished }) {
			n += max(s.repeats-len(runs), 0)
		}
	}
	return n
}

// shuffled returns the runs in rounds, each in an order of its own, so that a drift in the
// machine's speed favours no value. A setup with more repeats than the others spreads them evenly.
func shuffled(setups []*setup, seed uint64) (order []*setup) {
	if len(setups) == 0 {
		return nil
	}
	rounds := make([][]*setup, setups[len(setups)-1].repeats)
	for _, s := range setups {
		for i := range s.repeats {
			rounds[i%len(rounds)] = append(rounds[i%len(rounds)], s)
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for _, round := range rounds {
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
	}
	return slices.Concat(rounds...)
}

// failuresInARow ends a stage: by then the fault lies with the machine, and not with a value.
const failuresInARow = 3

func (c *Campaign) measure(ctx context.Context, opts Options, setups []*setup) error {
	var (
		failures []error
		streak   int
		turns    = map[*setup]int{}
	)
	for _, s := range shuffled(setups, c.plan.Fleet.Seed) {
		made, _ := c.data.runsOf(s)
		turns[s]++
		if c.owed(s) == 0 || turns[s] <= len(made) {
			continue
		}
		run, left := newRun(s, opts.Version), c.owed(setups...)
		result, err := opts.Measure(ctx, s.options)
		if ctx.Err() != nil {
			return ctx.Err() // Ctrl-C reaches the servers too, so the result means nothing
		}
		if err != nil {
			run.Outcome, run.Error = Failed, err.Error()
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
			streak++
		} else {
			run.record(result)
			streak = 0
		}
		if err := c.data.add(run); err != nil {
			return err
		}
		opts.Progress("%s: %s. Runs left in this stage: up to %d.", s.name, run.describe(c.plan.Goal), left-1)
		if streak == failuresInARow {
			break
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d runs failed, and the same command tries them again; the last was %w",
			len(failures), failures[len(failures)-1])
	}
	return nil
}
