package site

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/internal/reason"
)

const scrapeTimeout = 5 * time.Second

// Collector exports the site's figures. Every replica reports the same ones: take max(), not sum().
type Collector struct{ Site }

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	descUp       = gauge("muster_database_up", "Whether this scrape could read the site's figures.")
	descBacklog  = gauge("muster_phase_backlog", "BMCs pending in a phase.", "phase")
	descItems    = gauge("muster_phase_items", "BMCs in a phase, by state.", "phase", "state")
	descBlocked  = gauge("muster_blocked", "BMCs that are blocked, by reason.", "reason")
	descAlerts   = gauge("muster_alerts", "Alerts that stand, by reason.", "reason")
	descExpected = gauge("muster_expected", "Entries in the expected inventory.", "kind")
	descMachines = gauge("muster_machines", "Machines, switches and shelves, by state.", "kind", "state")
	descSegment  = gauge("muster_segment_addresses", "A segment's addresses, used and free.", "segment", "state")
	descPool     = gauge("muster_pool_values", "A pool's values, used and free.", "pool", "state")
	descOutbox   = gauge("muster_outbox_age_seconds", "Age of the oldest event that is not yet published.")
	descPaused   = gauge("muster_changes_paused", "Whether all changes to hardware are paused.")
)

// Describe sends nothing, which makes this an unchecked collector: what it has depends on the database.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect reads the figures from the database.
func (c Collector) Collect(out chan<- prometheus.Metric) {
	send := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	st, err := c.Status(ctx)
	if send(descUp, flag(err == nil)); err != nil {
		return
	}
	for phase, counts := range st.Phases {
		send(descBacklog, counts.Pending, string(phase))
		for _, state := range []reason.State{reason.StateDone, reason.StatePending, reason.StateBlocked, reason.StateSkipped} {
			send(descItems, *counts.of(state), string(phase), string(state))
		}
	}
	blocked := map[reason.Reason]int64{}
	for _, r := range st.Reasons {
		if r.State == reason.StateBlocked {
			blocked[r.Reason] += r.Count
		}
	}
	for _, why := range reason.All() {
		send(descBlocked, blocked[why], string(why))
	}
	for _, a := range st.Alerts {
		send(descAlerts, a.Count, string(a.Reason))
	}
	for kind, n := range st.Expected {
		send(descExpected, n, string(kind))
	}
	for kind, counts := range st.Machines {
		send(descMachines, counts.Created-counts.Ready, string(kind), string(StateCreated))
		send(descMachines, counts.Ready, string(kind), string(StateReady))
	}
	for desc, list := range map[*prometheus.Desc][]Usage{descSegment: st.Segments, descPool: st.Pools} {
		for _, u := range list {
			send(desc, u.Used, u.Name, "used")
			send(desc, max(u.Size-u.Used, 0), u.Name, "free")
		}
	}
	send(descPaused, flag(st.ChangesPaused))
	if age, err := c.Store.OutboxAge(ctx); err == nil {
		out <- prometheus.MustNewConstMetric(descOutbox, prometheus.GaugeValue, age)
	}
}

func flag(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
