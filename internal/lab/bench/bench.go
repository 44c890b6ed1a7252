// Package bench measures ingestion: the real service in processes of its own, against the
// simulator in this process, over real UDP and TLS, on a fresh and durable database.
// Begin with Run, and then read Measure in run.go, which lists the steps of one run.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/util/column"
)

type Options struct {
	// Fleet is the shape of each run's fleet, and Hosts its sizes.
	Fleet sim.Options
	Hosts []int
	// Changes turns on every change to hardware.
	Changes bool
	// Repeats is how many runs each size gets. The run with the median created time is reported.
	Repeats  int
	Replicas int
	// Cycle, if set, has the cycle engine take the place of every role but DHCP.
	Cycle *cycle.Knobs
	// Database and NATS name servers to use in place of private servers.
	Database, NATS string
	// SeparateNATS runs the private NATS in its own process. With several replicas it always does.
	SeparateNATS bool
	// Environ holds MUSTER_* variables for the service; see With.
	Environ []string

	// Hanging is the share of BMCs that take connections and never answer.
	Hanging float64
	// Slow is how many hosts' BMCs need SlowLatency for each reply.
	Slow        int
	SlowLatency time.Duration
	// Rest is how long the finished site is watched.
	Rest time.Duration
	// Late is how many more hosts then join it, one at a time.
	Late int

	// Limit, unless 0, ends an ingestion that long after its first packet. Its result is then marked TimedOut.
	Limit time.Duration
	// NoInspection runs the service without the inspector role.
	NoInspection bool
	// NoFloor leaves out the wire floors.
	NoFloor bool
	// Progress is told of each step.
	Progress func(format string, args ...any)
}

// Validate reports options that cannot work, by their flags.
func (o Options) Validate() error {
	switch {
	case o.Repeats < 1 || o.Replicas < 1:
		return errors.New("--repeats and --replicas are at least 1")
	case o.Cycle != nil && (o.Replicas > 1 || o.Slow > 0 || o.Late > 0 || o.Rest > 0):
		return errors.New("--replicas, --slow, --late and --rest are for the event engine only")
	case o.SeparateNATS && o.NATS != "":
		return errors.New("give --nats or --separate-nats, not both")
	case !o.Changes && (o.Fleet.FactoryPasswords || o.Fleet.WrongMode > 0):
		return errors.New("--factory-passwords and --wrong-mode need --changes: such hardware cannot be ingested unchanged")
	case o.Fleet.BadImage != "" && (!o.Changes || o.Fleet.OldFirmware == 0 || o.Cycle != nil):
		return errors.New("--bad-image needs --changes, --old-firmware and the event engine")
	case !(o.Hanging >= 0 && o.Hanging < 1):
		return fmt.Errorf("--hanging is %v: want a share below 1, as in 0.05", o.Hanging)
	case min(o.Slow, o.Late) < 0 || min(o.SlowLatency, o.Rest, o.Limit) < 0:
		return errors.New("--slow, --slow-latency, --late-hosts, --rest and --limit cannot be negative")
	case o.Rest > 0 && runtime.GOOS != "linux":
		return errors.New("--rest needs Linux, to read PostgreSQL's CPU time")
	}
	for _, hosts := range o.Hosts {
		if hosts < 0 || hosts == 0 && !o.Fleet.HasRacks() {
			return errors.New("there is nothing to ingest: give --hosts or --racks")
		}
		o.Fleet.Hosts = hosts + o.Late
		if err := o.Fleet.Validate(); err != nil {
			return err
		}
	}
	_, err := config.Parse("--set", []byte(demo.Settings), o.Environ)
	return err
}

// Run measures each size in turn. The options must have passed Validate.
func Run(ctx context.Context, opts Options) (*Report, error) {
	report := &Report{Engine: EngineEvent}
	if opts.Cycle != nil {
		report.Engine = EngineCycle
	}
	for _, hosts := range opts.Hosts {
		opts.Fleet.Hosts = hosts
		var results []*Result
		for i := range opts.Repeats {
			opts.Progress("Run %d of %d with %d hosts and %d racks.", i+1, opts.Repeats, hosts, opts.Fleet.Racks)
			result, err := Measure(ctx, opts)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
		if opts.Repeats > 1 {
			report.Repeats = append(report.Repeats, results...)
		}
		report.Runs = append(report.Runs, median(results))
	}
	finished := slices.DeleteFunc(slices.Clone(report.Runs), func(r *Result) bool { return r.CreatedSeconds == 0 })
	report.Exponent = exponent(finished)
	return report, nil
}

// median counts a run that never got every machine created as the slowest.
func median(results []*Result) *Result {
	slices.SortFunc(results, func(a, b *Result) int {
		return cmp.Compare(cmp.Or(a.CreatedSeconds, math.Inf(1)), cmp.Or(b.CreatedSeconds, math.Inf(1)))
	})
	middle := *results[len(results)/2]
	middle.AllCreatedSeconds = column.Of(results, func(r *Result) float64 { return r.CreatedSeconds })
	return &middle
}

// exponent fits a line to log time against log size. It is nil without two sizes.
func exponent(runs []*Result) *float64 {
	n := float64(len(runs))
	var sumX, sumY, sumXX, sumXY float64
	for _, r := range runs {
		x, y := math.Log(float64(r.Endpoints)), math.Log(r.CreatedSeconds)
		sumX, sumY, sumXX, sumXY = sumX+x, sumY+y, sumXX+x*x, sumXY+x*y
	}
	if !slices.ContainsFunc(runs, func(r *Result) bool { return r.Endpoints != runs[0].Endpoints }) {
		return nil
	}
	return new((n*sumXY - sumX*sumY) / (n*sumXX - sumX*sumX))
}
