package query

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Together they stay inside Prometheus's default limit of ten seconds.
const busTimeout, databaseTimeout = time.Second, 5 * time.Second

// Collector reads the site's figures at each scrape, from counters whose number does not grow with the fleet.
type Collector struct {
	site    Reader
	started func() bool
	racks   rackCache
}

// NewCollector returns a collector. Until the service has started, it reports only that the database is down.
func NewCollector(s Reader, started func() bool) *Collector {
	return &Collector{site: s, started: started}
}

// Describe sends nothing, which makes this an unchecked collector: what it has depends on the database.
func (*Collector) Describe(chan<- *prometheus.Desc) {}

// Collect leaves out what it cannot read, so that no figure is a guess.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	scrape := metrics.Scrape(out)
	if !c.started() {
		scrape.Flag(metrics.DatabaseUp, false)
		return
	}
	c.site.Store.ScrapePool(scrape)
	rackEvent := c.scrapeBus(scrape)
	err := c.scrapeDatabase(scrape, rackEvent)
	scrape.Flag(metrics.DatabaseUp, err == nil)
}

// scrapeBus returns the number of the last event that may have changed a rack, or 0.
func (c *Collector) scrapeBus(out metrics.Scrape) (rackEvent uint64) {
	ctx, cancel := context.WithTimeout(context.Background(), busTimeout)
	defer cancel()
	lag, err := c.site.Bus.Lag(ctx)
	out.Flag(metrics.NATSUp, err == nil)
	if err != nil {
		return 0
	}
	for phase, n := range lag {
		out.Value(metrics.ConsumerLag, float64(n), string(phase))
	}
	// After an error, the counts alone decide when the racks are read again.
	rackEvent, _ = c.site.Bus.Latest(ctx, inventory.ExpectedChanged, inventory.MachineReady)
	return rackEvent
}

func (c *Collector) scrapeDatabase(out metrics.Scrape, rackEvent uint64) error {
	ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
	defer cancel()
	st, err := c.site.Status(ctx)
	if err != nil {
		return err
	}
	scrapePhases(out, st)
	scrapeReasons(out, st)
	scrapeInventory(out, st)
	scrapeRollouts(out, st.Rollouts)
	counts, err := c.site.Store.CountAll(ctx)
	if err != nil {
		return err
	}
	otherLeaks, err := c.site.Store.LeaksBeyondVerdicts(ctx, string(reason.Leak), record.TallyWet)
	if err != nil {
		return err
	}
	scrapeVerdicts(out, counts, otherLeaks)
	if err := c.scrapeQueues(ctx, out, st); err != nil {
		return err
	}
	health, err := c.site.Store.SurveyHealth(ctx)
	if err != nil {
		return err
	}
	out.Flag(metrics.ChangesPaused, st.ChangesPaused)
	out.Count(metrics.RolloutsStopped, health.RolloutsStopped)
	out.Count(metrics.DatabaseRows, health.RowsRead, "read")
	out.Count(metrics.DatabaseRows, health.RowsWritten, "written")
	withoutMAC, err := c.site.Store.SurveyPendingRacks(ctx)
	if err != nil {
		return err
	}
	version := rackVersionOf(st, rackEvent, withoutMAC, time.Now())
	racks, ok := c.racks.get(version, time.Now, func() (rackTally, error) { return c.site.tallyRacks(ctx) })
	if ok {
		out.Count(metrics.Racks, racks.complete, "complete")
		out.Count(metrics.Racks, racks.incomplete, "incomplete")
	}
	return c.site.Store.Ping(ctx) // A standby gives all these figures, but cannot store a lease.
}

func (c *Collector) scrapeQueues(ctx context.Context, out metrics.Scrape, st *client.Status) error {
	age, err := c.site.Store.OutboxAge(ctx)
	if err != nil {
		return err
	}
	out.Value(metrics.OutboxAge, age)
	var busy []inventory.Phase
	for phase, counts := range st.Phases {
		if counts.Pending > 0 {
			busy = append(busy, phase)
		} else {
			out.Value(metrics.PhaseOverdue, 0, string(phase))
		}
	}
	if len(busy) == 0 {
		return nil
	}
	rows, err := c.site.Store.SurveyPaces(ctx, column.Strings(busy))
	for _, row := range rows {
		out.Value(metrics.PhaseOverdue, max(row.OverdueSeconds, 0), row.Name)
	}
	return err
}

func scrapePhases(out metrics.Scrape, st *client.Status) {
	timeLeft := func(figure metrics.Figure, pace client.PhasePace, labels ...string) {
		if pace.SecondsLeft != nil {
			out.Value(figure, *pace.SecondsLeft, labels...)
		} else if pace.Remaining == 0 {
			out.Value(figure, 0, labels...)
		}
	}
	states := []reason.State{reason.StateDone, reason.StatePending, reason.StateBlocked, reason.StateSkipped}
	for phase, counts := range st.Phases {
		for _, state := range states {
			out.Count(metrics.PhaseItems, *countIn(&counts, state), string(phase), string(state))
		}
		runnable := counts.Pending
		for _, r := range st.Reasons {
			if r.Phase == phase && r.State == reason.StatePending {
				runnable -= r.Count
			}
		}
		out.Count(metrics.PhaseBacklog, counts.Pending, string(phase))
		out.Count(metrics.PhaseRunnable, runnable, string(phase))
		timeLeft(metrics.PhaseTimeLeft, st.Pace.Phases[phase], string(phase))
	}
	timeLeft(metrics.TimeLeft, st.Pace.Phases[inventory.PhaseInit])
}

// scrapeReasons sends zeros too, so that a line falls to the axis rather than ending.
func scrapeReasons(out metrics.Scrape, st *client.Status) {
	send := func(figure metrics.Figure, list []client.ReasonCount, state reason.State) {
		counts := map[reason.Reason]int64{}
		for _, r := range list {
			if r.State == state {
				counts[r.Reason] += r.Count
			}
		}
		for _, why := range reason.All() {
			out.Count(figure, counts[why], string(why))
		}
	}
	send(metrics.Blocked, st.Reasons, reason.StateBlocked)
	send(metrics.Waiting, st.Reasons, reason.StatePending)
	send(metrics.Alerts, st.Alerts, "")
}

func scrapeInventory(out metrics.Scrape, st *client.Status) {
	for _, kind := range client.Kinds() {
		if kind != inventory.KindDPU { // A DPU has no entry of its own.
			out.Count(metrics.Expected, st.Expected[kind], string(kind))
		}
		counts := st.Machines[kind]
		out.Count(metrics.Machines, counts.Created-counts.Ready, string(kind), string(client.StateCreated))
		out.Count(metrics.Machines, counts.Ready, string(kind), string(client.StateReady))
	}
	usages := map[metrics.Figure][]client.Usage{metrics.SegmentAddresses: st.Segments, metrics.PoolValues: st.Pools}
	for figure, list := range usages {
		for _, u := range list {
			out.Count(figure, u.Used, u.Name, "used")
			out.Count(figure, max(u.Size-u.Used, 0), u.Name, "free")
		}
	}
}

// After a survey, the next waits restFactor times as long as it took, within these bounds.
const (
	restFactor                = 100
	shortestRest, longestRest = 2 * time.Second, time.Minute
)

type rackTally struct{ complete, incomplete int64 }

// tallyRacks reads every expected entry that names a rack.
func (s Reader) tallyRacks(ctx context.Context) (tally rackTally, _ error) {
	count := func(r client.Rack) {
		if r.Complete {
			tally.complete++
		} else if r.Expected > 0 {
			tally.incomplete++
		}
	}
	err := eachItem(count, func(cursor string) (client.Page[client.Rack], error) { return s.Racks(ctx, cursor, 1000) })
	return tally, err
}

// rackVersion changes whenever the tally may have. The counts alone would miss an entry that moves to another rack.
type rackVersion struct {
	expected, ready int64
	event           uint64
	// recheck changes every minute on a site with failures. Counts do not show one BMC failing as another recovers.
	recheck  time.Time
	failures int64
	// withoutMAC digests the racks of the rows that have no MAC, whose import causes no event.
	withoutMAC string
}

func rackVersionOf(st *client.Status, event uint64, withoutMAC string, now time.Time) rackVersion {
	v := rackVersion{event: event, withoutMAC: withoutMAC}
	for _, n := range st.Expected {
		v.expected += n
	}
	for _, counts := range st.Machines {
		v.ready += counts.Ready
	}
	for _, counts := range st.Phases {
		v.failures += counts.Blocked
	}
	for _, alert := range st.Alerts {
		if slices.Contains(reason.UnreadAlerts, alert.Reason) {
			v.failures += alert.Count
		}
	}
	if v.failures > 0 {
		v.recheck = now.Truncate(longestRest)
	}
	return v
}

// rackCache repeats the survey of racks only after a change and a rest. The zero value is empty.
type rackCache struct {
	mu        sync.Mutex
	tally     rackTally
	version   rackVersion
	filled    bool
	restUntil time.Time
}

// get returns the last tally that succeeded, if any has.
func (c *rackCache) get(version rackVersion, now func() time.Time, survey func() (rackTally, error)) (rackTally, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if began := now(); (!c.filled || version != c.version) && !began.Before(c.restUntil) {
		if tally, err := survey(); err == nil {
			c.tally, c.version, c.filled = tally, version, true
		}
		ended := now()
		c.restUntil = ended.Add(min(max(restFactor*ended.Sub(began), shortestRest), longestRest))
	}
	return c.tally, c.filled
}
