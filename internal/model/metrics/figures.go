package metrics

import "github.com/prometheus/client_golang/prometheus"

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

func (s Scrape) Value(f Figure, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(f.desc, f.valueType, value, labels...)
}

func (s Scrape) Count(f Figure, n int64, labels ...string) { s.Value(f, float64(n), labels...) }

func (s Scrape) Flag(f Figure, set bool) {
	var value float64
	if set {
		value = 1
	}
	s.Value(f, value)
}

// What a replica says of its own connections.
var (
	DatabaseUp = figure(OfReplica, Gauge, "muster_database_up",
		"1 if this scrape could read the site's figures from PostgreSQL, and that is not read-only, else 0.")
	NATSUp      = figure(OfReplica, Gauge, "muster_nats_up", "1 if JetStream answered this scrape, else 0.")
	Connections = figure(OfReplica, Gauge, "muster_database_connections",
		"Open connections to PostgreSQL: busy or idle.", "state")
	ConnectionLimit = figure(OfReplica, Gauge, "muster_database_connections_limit",
		"The most connections that the replica opens: database.max_connections.")
	ConnectionWait = figure(OfReplica, Counter, "muster_database_connection_wait_seconds_total",
		"Time spent waiting for a connection because none was idle.")
)

// What PostgreSQL and JetStream say of the whole site.
var (
	PhaseItems = figure(OfSite, Gauge, "muster_phase_items", "BMCs in a phase: done, pending, blocked or skipped.",
		"phase", "state")
	PhaseBacklog  = figure(OfSite, Gauge, "muster_phase_backlog", "BMCs pending in a phase.", "phase")
	PhaseRunnable = figure(OfSite, Gauge, "muster_phase_runnable",
		"Pending BMCs that wait for nothing but Muster: not for power, hardware, a limit or another BMC.", "phase")
	PhaseOverdue = figure(OfSite, Gauge, "muster_phase_overdue_seconds",
		"How long the front of a phase's queue has been due. 0 when no BMC is pending in it.", "phase")
	PhaseTimeLeft = figure(OfSite, Gauge, "muster_phase_time_left_seconds",
		"Time until a phase is done, at its recent rate. Absent when there is no telling.", "phase")
	TimeLeft = figure(OfSite, Gauge, "muster_time_left_seconds",
		"Time until all that can move is ready. Absent when there is no telling.")

	Blocked = figure(OfSite, Gauge, "muster_blocked", "BMCs that are blocked, by reason.", "reason")
	Waiting = figure(OfSite, Gauge, "muster_waiting",
		"BMCs that are pending for a reason, and go on unaided once it passes.", "reason")
	Alerts = figure(OfSite, Gauge, "muster_alerts", "Alerts that stand, by reason. They hold no machine back.", "reason")

	Expected = figure(OfSite, Gauge, "muster_expected", "Entries in the expected inventory.", "kind")
	Machines = figure(OfSite, Gauge, "muster_machines",
		"Hosts, DPUs, switches and shelves: ready, or created and not yet ready.", "kind", "state")
	Racks = figure(OfSite, Gauge, "muster_racks",
		"Racks that have expected members: complete while all of those are ready and can be read, else incomplete.", "state")

	Verdicts = figure(OfSite, Gauge, "muster_verdicts",
		"Machines by their last verdict: accepted, rejected, unverified or pending.", "verdict")
	Findings = figure(OfSite, Gauge, "muster_findings",
		"Machines that have a finding of a check, by its severity: reject, unverified, note or waived.",
		"check", "severity")
	Leaks = figure(OfSite, Gauge, "muster_leaks",
		"Hosts and switches with a wet leak detector, waived or not, whether or not they are machines yet.")

	SegmentAddresses = figure(OfSite, Gauge, "muster_segment_addresses", "A segment's addresses: used or free.",
		"segment", "state")
	PoolValues = figure(OfSite, Gauge, "muster_pool_values", "A pool's values: used or free.", "pool", "state")

	ChangesPaused   = figure(OfSite, Gauge, "muster_changes_paused", "1 if all changes to hardware are paused, else 0.")
	RolloutsStopped = figure(OfSite, Gauge, "muster_rollouts_stopped",
		"Firmware images whose roll-out has stopped after failures.")
	RolloutBMCs = figure(OfSite, Gauge, "muster_rollout_bmcs",
		"BMCs for each firmware image: done, running, waiting or failed.", "id", "image", "state")
	RolloutTimeLeft = figure(OfSite, Gauge, "muster_rollout_time_left_seconds",
		"Time for the waves that remain of an image. Absent until a flash of it is timed, or while it is stopped.",
		"id", "image")

	OutboxAge   = figure(OfSite, Gauge, "muster_outbox_age_seconds", "Age of the oldest event that is not yet published.")
	ConsumerLag = figure(OfSite, Gauge, "muster_consumer_lag_events",
		"Events in JetStream that no replica has fetched for a phase. Absent until its stage has run.", "phase")
	DatabaseRows = figure(OfSite, Counter, "muster_database_rows_total",
		"Rows and index entries read, and rows written, by any client of Muster's database, as PostgreSQL counts them.",
		"operation")
)
