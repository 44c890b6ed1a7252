package dashboards

import (
	"fmt"
	"strings"
)

// query is a PromQL expression, and the name of each series that it gives.
type query struct{ legend, expr string }

// of selects one site's series. An empty namespace matches those that have none.
func of(metric string, matchers ...string) string {
	site := []string{`job="$job"`, `namespace="$namespace"`}
	return metric + "{" + strings.Join(append(site, matchers...), ", ") + "}"
}

func aggregate(op, by, expr string) string {
	if by == "" {
		return fmt.Sprintf("%s(%s)", op, expr)
	}
	return fmt.Sprintf("%s by (%s) (%s)", op, by, expr)
}

// figure reads what every replica reports alike. A sum would count it once for each.
func figure(by, metric string, matchers ...string) string {
	return aggregate("max", by, of(metric, matchers...))
}

// total adds up a figure's series within each replica first, so that all its parts are of one moment.
func total(metric string, matchers ...string) string {
	return aggregate("max", "", aggregate("sum", "instance", of(metric, matchers...)))
}

func rate(metric string, matchers ...string) string {
	return fmt.Sprintf("rate(%s[$__rate_interval])", of(metric, matchers...))
}

// perSecond adds up the replicas' counters. The rate comes first, so that a replica's restart does not show as a drop.
func perSecond(by, metric string, matchers ...string) string {
	return aggregate("sum", by, rate(metric, matchers...))
}

// ratio leaves a gap, not NaN, while the divisor is zero.
func ratio(dividend, divisor string) string { return fmt.Sprintf("%s / (%s > 0)", dividend, divisor) }

// nonZero keeps the many labels that have nothing to show out of the legend.
func nonZero(expr string) string { return expr + " > 0" }

// quantile leaves a gap, not NaN, while nothing is observed.
func quantile(q float64, histogram string) string {
	return fmt.Sprintf("histogram_quantile(%g, %s) >= 0", q, perSecond("phase, le", histogram+"_bucket"))
}

func mean(histogram string) string {
	return ratio(perSecond("phase", histogram+"_sum"), perSecond("phase", histogram+"_count"))
}

// fill is the used share of each segment or pool.
func fill(by, metric string) string {
	used, all := of(metric, `state="used"`), of(metric)
	return aggregate("max", by, fmt.Sprintf("%s / ignoring (state) (sum without (state) (%s) > 0)", used, all))
}

func by(label, expr string) query { return query{"{{" + label + "}}", expr} }
