package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const waitMetric, workMetric = "muster_phase_wait_seconds", "muster_phase_duration_seconds"

// scrapes holds the metrics of one or more processes. A name occurs once for each process.
type scrapes []*dto.MetricFamily

func (p *replica) scrape(ctx context.Context) (scrapes, error) {
	body, err := p.get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	return slices.Collect(maps.Values(families)), err
}

// readSettled waits briefly for what follows a commit: the metrics count it, and the relay publishes its events.
func (r *run) readSettled(ctx context.Context, phases phaseCounts) (now reading, _ error) {
	triesLeft := 10
	err := r.poll(ctx, func() (bool, error) {
		triesLeft--
		unpublished, err := r.exists(ctx, `SELECT FROM outbox`)
		if err != nil {
			return false, err
		}
		now, err = r.read(ctx)
		behind := slices.ContainsFunc(inventory.Phases(), func(phase inventory.Phase) bool {
			wait, work := now.metrics.histogram(waitMetric, phase), now.metrics.histogram(workMetric, phase)
			return min(wait.count, work.count) < phases[phase].Done
		})
		return !behind && !unpublished || triesLeft == 0, err
	})
	return now, err
}

// series returns every replica's series of a metric that have all the given label values.
func (s scrapes) series(name string, values ...string) (found []*dto.Metric) {
	for _, family := range s {
		for _, m := range family.GetMetric() {
			lacks := func(value string) bool {
				return !slices.ContainsFunc(m.GetLabel(), func(l *dto.LabelPair) bool { return l.GetValue() == value })
			}
			if family.GetName() == name && !slices.ContainsFunc(values, lacks) {
				found = append(found, m)
			}
		}
	}
	return found
}

func (s scrapes) sum(counter string, values ...string) (total float64) {
	for _, m := range s.series(counter, values...) {
		total += m.GetCounter().GetValue()
	}
	return total
}

func (s scrapes) errors() (map[inventory.Phase]PhaseErrors, map[redfish.Class]int64) {
	phases, classes := map[inventory.Phase]PhaseErrors{}, map[redfish.Class]int64{}
	for _, phase := range inventory.Phases() {
		phases[phase] = PhaseErrors{
			Blocked: int64(s.sum("muster_phase_completed_total", string(phase), "blocked")),
			Failed:  int64(s.sum("muster_work_failed_total", string(phase))),
		}
	}
	for _, m := range s.series("muster_redfish_errors_total") {
		if n := int64(m.GetCounter().GetValue()); n > 0 {
			classes[redfish.Class(m.GetLabel()[0].GetValue())] += n
		}
	}
	return phases, classes
}

// histogram is the sum over all replicas. atMost maps a bucket's bound to its cumulative count.
type histogram struct {
	count  int64
	sum    float64
	atMost map[float64]int64
}

func (s scrapes) histogram(name string, phase inventory.Phase) histogram {
	h := histogram{atMost: map[float64]int64{}}
	for _, m := range s.series(name, string(phase)) {
		h.count += int64(m.GetHistogram().GetSampleCount())
		h.sum += m.GetHistogram().GetSampleSum()
		for _, b := range m.GetHistogram().GetBucket() {
			if !math.IsInf(b.GetUpperBound(), 1) { // Only the text format lists the +Inf bucket.
				h.atMost[b.GetUpperBound()] += int64(b.GetCumulativeCount())
			}
		}
	}
	return h
}

// allows reports whether the buckets leave room for a quantile that is interpolated between two ranks.
func (h histogram) allows(quantile, value float64) bool {
	const rounding = 1e-6 // the database keeps microseconds
	rank := quantile*float64(h.count-1) + 1
	for bound, n := range h.atMost {
		if value < bound-rounding && float64(n) < math.Floor(rank) ||
			value > bound+rounding && float64(n) >= math.Ceil(rank) {
			return false
		}
	}
	return true
}

// agree compares the phases' histograms with what the database says of the same BMCs.
func (s scrapes) agree(phases []client.Timing, sums map[inventory.Phase]phaseSum) error {
	var errs []error
	fail := func(format string, args ...any) { errs = append(errs, fmt.Errorf(format, args...)) }
	for _, t := range phases {
		compare := func(name string, sum, p50, p99 float64) {
			const share, floor = 0.01, 0.001
			switch h := s.histogram(name, t.Phase); {
			case h.count != t.Done:
				fail("%s counts %d BMCs in %s, and the database %d", name, h.count, t.Phase, t.Done)
			case math.Abs(h.sum-sum) > share*sum+floor:
				fail("%s adds up to %.3f s in %s, and the database to %.3f s", name, h.sum, t.Phase, sum)
			case !h.allows(0.5, p50) || !h.allows(0.99, p99):
				fail("the buckets of %s in %s rule out a p50 of %.3f s with a p99 of %.3f s", name, t.Phase, p50, p99)
			}
		}
		compare(waitMetric, sums[t.Phase].wait, t.WaitP50, t.WaitP99)
		compare(workMetric, sums[t.Phase].work, t.WorkP50, t.WorkP99)
	}
	if len(errs) == 0 {
		return nil
	}
	return fmt.Errorf("the phases disagree with /metrics:\n%w", errors.Join(errs...))
}
