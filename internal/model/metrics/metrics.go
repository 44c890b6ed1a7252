// Package metrics defines every metric: the instruments that each process counts with, in metrics.go,
// and the figures that are read at each scrape, in figures.go.
package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/muster/muster/pkg/inventory"
)

// Metrics is one process's registry and instruments.
type Metrics struct {
	Registry *prometheus.Registry

	PhaseDuration  *prometheus.HistogramVec
	PhaseWait      *prometheus.HistogramVec
	PhaseCompleted *prometheus.CounterVec

	WorkStarted  *prometheus.CounterVec
	WorkFailed   *prometheus.CounterVec
	JobsInFlight *prometheus.GaugeVec
	BatchSize    *prometheus.HistogramVec

	DHCPPackets     *prometheus.CounterVec
	RedfishRequests prometheus.Counter
	RedfishErrors   *prometheus.CounterVec
	EventsPublished prometheus.Counter
	Statements      prometheus.Counter

	instruments []Definition
}

// New returns instruments on a registry of their own.
func New() *Metrics {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(r)
	var defined []Definition
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		defined = append(defined, Definition{name, help, Counter, OfReplica, labels})
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		defined = append(defined, Definition{name, help, Gauge, OfReplica, labels})
		return auto.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	perPhase := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		defined = append(defined, Definition{name, help, Histogram, OfReplica, []string{"phase"}})
		return auto.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"phase"})
	}
	seconds := prometheus.ExponentialBuckets(0.001, 2, 24) // 1 ms to 2.3 h
	m := &Metrics{
		Registry: r,
		PhaseDuration: perPhase("muster_phase_duration_seconds",
			"Time from the start of work on a BMC in a phase until it is done, retries and waits for other BMCs included.",
			seconds),
		PhaseWait: perPhase("muster_phase_wait_seconds", "Time from a BMC's entering a phase until work on it starts.",
			seconds),
		PhaseCompleted: counter("muster_phase_completed_total", "BMCs that became done, blocked or skipped in a phase.",
			"phase", "result"),

		WorkStarted: counter("muster_work_started_total",
			"Runs of a stage on a key, by what started them: event, timer, or sweep for an event that never came.",
			"phase", "trigger"),
		WorkFailed:   counter("muster_work_failed_total", "Runs that failed inside Muster and were put off.", "phase"),
		JobsInFlight: gauge("muster_jobs_in_flight", "Conversations with BMCs under way.", "phase"),
		BatchSize:    perPhase("muster_batch_size", "Keys in each transaction.", prometheus.ExponentialBuckets(1, 2, 11)),

		DHCPPackets:     counter("muster_dhcp_packets_total", "DHCP packets received, by what became of them.", "outcome"),
		RedfishRequests: counter("muster_redfish_requests_total", "Requests sent to BMCs.").WithLabelValues(),
		RedfishErrors: counter("muster_redfish_errors_total",
			"Conversations with BMCs that failed, by class of error and the BMC's vendor.", "class", "vendor"),
		EventsPublished: counter("muster_events_published_total", "Events that JetStream acknowledged.").WithLabelValues(),
		Statements:      counter("muster_database_statements_total", "Statements sent to PostgreSQL.").WithLabelValues(),
	}
	m.instruments = defined
	// A series that starts at zero gives rate() its first increase.
	for _, phase := range inventory.Phases() {
		m.PhaseDuration.WithLabelValues(string(phase))
		m.PhaseWait.WithLabelValues(string(phase))
		m.BatchSize.WithLabelValues(string(phase))
		for _, result := range []string{"done", "blocked", "skipped"} {
			m.PhaseCompleted.WithLabelValues(string(phase), result)
		}
	}
	return m
}

// Type is a metric's type in Prometheus.
type Type string

const (
	Counter   Type = "counter"
	Gauge     Type = "gauge"
	Histogram Type = "histogram"
)

// Scope says whom a metric describes, and so how the replicas' values combine.
type Scope int

// A site's figure is the same on every replica.
const (
	OfReplica Scope = iota
	OfSite
)

// Definition is what the manual says of a metric.
type Definition struct {
	Name, Help string
	Type       Type
	Scope      Scope
	Labels     []string
}

// Reference returns every metric of Muster's own.
func Reference() []Definition { return slices.Concat(New().instruments, figures) }
