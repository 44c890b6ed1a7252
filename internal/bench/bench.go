// Package bench measures ingestion: the real service in processes of its own, against the
// simulator in this one, over real UDP and TLS, on a fresh and durable database.
package bench

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/muster/muster/internal/sim"
	"github.com/muster/muster/internal/site"
)

// Options describes a benchmark.
type Options struct {
	// Binary is the muster executable.
	Binary string
	// Fleet is the shape of each run's fleet, and Hosts its sizes.
	Fleet sim.Options
	Hosts []int
	// Repeats is how many runs each size gets. The one with the median created time is reported.
	Repeats  int
	Replicas int
	// Database and NATS name servers to use in place of private ones.
	Database, NATS string
	// Environ holds MUSTER_* variables for the service.
	Environ []string
	// Progress is told of each step.
	Progress func(format string, args ...any)
}

// Report is a whole benchmark.
type Report struct {
	Runs []*Result `json:"runs"`
	// Exponent is k in created time ∝ endpoints^k, fitted across the sizes. 1 is linear.
	Exponent *float64 `json:"exponent,omitempty"`
}

// Result is one run that matched the simulator's truth.
type Result struct {
	Hosts     int   `json:"hosts"`
	Endpoints int   `json:"endpoints"`
	Machines  int64 `json:"machines"`

	CreatedSeconds float64 `json:"created_seconds"`
	ReadySeconds   float64 `json:"ready_seconds"`
	// FloorSeconds is what a bare client needs for one probe's requests to every BMC.
	FloorSeconds  float64 `json:"floor_seconds"`
	FloorRequests int     `json:"floor_requests"`
	// AllCreatedSeconds holds the created time of every repeat, sorted.
	AllCreatedSeconds []float64 `json:"all_created_seconds"`

	RedfishRequests int `json:"redfish_requests"`
	// DBRows is the rows read and written, by PostgreSQL's own statistics, the import included.
	DBRows int64 `json:"db_rows"`
	// PeakRSSBytes is that of the largest replica. It is known only on Linux.
	PeakRSSBytes int64         `json:"peak_rss_bytes"`
	Processes    []Usage       `json:"processes"`
	Phases       []site.Timing `json:"phases"`
	Curve        []Sample      `json:"-"`
}

// Usage is what one process took. A replica's includes its start, and NATS if that is embedded.
type Usage struct {
	Name         string  `json:"name"`
	CPUSeconds   float64 `json:"cpu_seconds"`
	PeakRSSBytes int64   `json:"peak_rss_bytes,omitempty"`
}

// Run measures each size in turn.
func Run(ctx context.Context, opts Options) (*Report, error) {
	report := new(Report)
	for _, hosts := range opts.Hosts {
		var results []*Result
		for i := range opts.Repeats {
			opts.Fleet.Hosts = hosts
			opts.Progress("Run %d of %d with %d hosts and %d racks.", i+1, opts.Repeats, hosts, opts.Fleet.Racks)
			result, err := measure(ctx, opts)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
		slices.SortFunc(results, func(a, b *Result) int { return cmp.Compare(a.CreatedSeconds, b.CreatedSeconds) })
		median := results[len(results)/2]
		for _, r := range results {
			median.AllCreatedSeconds = append(median.AllCreatedSeconds, r.CreatedSeconds)
		}
		report.Runs = append(report.Runs, median)
	}
	report.Exponent = exponent(report.Runs)
	return report, nil
}

// exponent fits a line to log time against log size. It is nil without two sizes.
func exponent(runs []*Result) *float64 {
	var n, sumX, sumY, sumXX, sumXY float64
	for _, r := range runs {
		x, y := math.Log(float64(r.Endpoints)), math.Log(r.CreatedSeconds)
		n, sumX, sumY, sumXX, sumXY = n+1, sumX+x, sumY+y, sumXX+x*x, sumXY+x*y
	}
	if !slices.ContainsFunc(runs, func(r *Result) bool { return r.Endpoints != runs[0].Endpoints }) {
		return nil
	}
	return new((n*sumXY - sumX*sumY) / (n*sumXX - sumX*sumX))
}
