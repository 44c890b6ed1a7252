package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

// Type is a metric's type in Prometheus.
type Type string

// The types.
const (
	Counter   Type = "counter"
	Gauge     Type = "gauge"
	Histogram Type = "histogram"
)

// Scope says whom a metric describes, and so how the replicas' values combine.
type Scope int

// The scopes. A site's figure is the same on every replica.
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

// Figure is a metric that is read at each scrape.
type Figure struct {
	desc      *prometheus.Desc
	valueType prometheus.ValueType
}

var figures []Definition

// figure keeps each figure beside its definition, so that the manual can lack none.
func figure(scope Scope, t Type, name, help string, labels ...string) Figure {
	figures = append(figures, Definition{name, help, t, scope, labels})
	f := Figure{prometheus.NewDesc(name, help, labels, nil), prometheus.GaugeValue}
	if t == Counter {
		f.valueType = prometheus.CounterValue
	}
	return f
}

// Scrape takes the figures of one scrape.
type Scrape chan<- prometheus.Metric

// Value sends one series.
func (s Scrape) Value(f Figure, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(f.desc, f.valueType, value, labels...)
}

// Count is Value for a whole number.
func (s Scrape) Count(f Figure, n int64, labels ...string) { s.Value(f, float64(n), labels...) }

// Flag is Value for 1 or 0.
func (s Scrape) Flag(f Figure, set bool) {
	var value float64
	if set {
		value = 1
	}
	s.Value(f, value)
}
