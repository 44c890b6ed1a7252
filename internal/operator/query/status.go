package query

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Counts reads the part of the status that is plain counts, and how much of each pool is used.
func (s Reader) Counts(ctx context.Context) (*client.Status, map[store.Pool]int64, error) {
	rows, err := s.Store.CountAll(ctx)
	if err != nil {
		return nil, nil, err
	}
	st := &client.Status{
		Phases: map[inventory.Phase]client.PhaseCounts{}, Expected: map[inventory.Kind]int64{}, Machines: map[inventory.Kind]client.MachineCounts{},
		Reasons: []client.ReasonCount{}, Alerts: []client.ReasonCount{}, Segments: []client.Usage{}, Pools: []client.Usage{}, Notes: []string{},
	}
	for _, phase := range inventory.Phases() {
		st.Phases[phase] = client.PhaseCounts{}
	}
	used := map[store.Pool]int64{}
	for _, row := range rows {
		addCount(st, row, used)
	}
	return st, used, nil
}

// Status reads the site's progress.
func (s Reader) Status(ctx context.Context) (*client.Status, error) {
	st, used, err := s.Counts(ctx)
	if err != nil {
		return nil, err
	}
	s.addAdvice(st)
	if err := s.addDHCP(ctx, st, used); err != nil {
		return nil, err
	}
	if err := s.addUsage(ctx, st, used); err != nil {
		return nil, err
	}
	if err := s.addPace(ctx, st); err != nil {
		return nil, err
	}
	s.addReplica(st)
	if err := s.addExamples(ctx, st); err != nil {
		return nil, err
	}
	if err := s.addEntryGaps(ctx, st); err != nil {
		return nil, err
	}
	unmatched, err := s.unmatchedSettings(ctx)
	if err != nil {
		return nil, err
	}
	st.Notes = append(st.Notes, unmatched...)
	if settings, hosts := s.Config.SiteExplorer, st.Expected[inventory.KindHost]; settings.MachinesCreatedPerRun > 0 {
		st.Notes = append(st.Notes, fmt.Sprintf("machines_created_per_run allows %d hosts per %s, so the %d expected take at least %s",
			settings.MachinesCreatedPerRun, settings.RunInterval.Duration, hosts, settings.CreationFloor(hosts)))
	}
	if st.ChangesPaused, err = store.ChangesPaused(ctx, s.Store.Queries); st.ChangesPaused {
		st.Notes = append(st.Notes, "all changes to hardware are paused: `muster resume` lets them go on")
	}
	return st, err
}

func addCount(st *client.Status, row db.CountAllRow, used map[store.Pool]int64) {
	count := client.ReasonCount{Reason: row.Reason, Count: row.N}
	switch row.Scope {
	case "progress":
		count.Phase, count.State = inventory.Phase(row.Name), reason.State(row.State)
		c := st.Phases[count.Phase]
		*countIn(&c, count.State) += row.N
		if st.Phases[count.Phase] = c; row.Reason != "" {
			st.Reasons = append(st.Reasons, count)
		}
	case "alerts":
		st.Alerts = append(st.Alerts, count)
	case "expected":
		st.Expected[inventory.Kind(row.Name)] += row.N
	case "machines":
		c := st.Machines[inventory.Kind(row.Name)]
		if c.Created += row.N; row.State == string(client.StateReady) {
			c.Ready += row.N
		}
		st.Machines[inventory.Kind(row.Name)] = c
	case "addresses":
		used[store.SegmentPool(row.Name)] += row.N
	case "pool_values":
		used[store.ValuePool(row.Name)] += row.N
	}
}

func countIn(c *client.PhaseCounts, state reason.State) *int64 {
	return map[reason.State]*int64{
		reason.StateDone: &c.Done, reason.StatePending: &c.Pending, reason.StateBlocked: &c.Blocked, reason.StateSkipped: &c.Skipped,
	}[state]
}

// addExamples names a few BMCs for each reason. It looks only at the front of each reason's
// index, so a reason that stands in several phases or states may lack examples in some.
func (s Reader) addExamples(ctx context.Context, st *client.Status) error {
	const shown, read = 3, 6
	type group struct{ reason, phase, state string }
	var (
		groups  = map[group]*client.ReasonCount{}
		reasons []string
	)
	for _, list := range [][]client.ReasonCount{st.Reasons, st.Alerts} {
		for i, r := range list {
			if r.State != reason.StateSkipped {
				groups[group{string(r.Reason), string(r.Phase), string(r.State)}] = &list[i]
				reasons = append(reasons, string(r.Reason))
			}
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	slices.Sort(reasons)
	rows, err := s.Store.SurveyExamples(ctx, slices.Compact(reasons), read)
	for _, row := range rows {
		if r := groups[group{row.Label, row.Stage, row.State}]; r != nil && len(r.Examples) < shown {
			r.Examples = append(r.Examples, row.MAC)
		}
	}
	return err
}

func (s Reader) addUsage(ctx context.Context, st *client.Status, used map[store.Pool]int64) error {
	add := func(list *[]client.Usage, what, name string, pool store.Pool, spans []config.Span) error {
		u := client.Usage{Name: name, Size: config.Size(spans), Used: used[pool]}
		// Reserved addresses may lie outside the spans, so the count alone cannot say that none is free.
		if u.Used >= u.Size {
			free, err := s.Store.FreeExists(ctx, string(pool))
			if err != nil {
				return err
			}
			if u.Full = !free; u.Full {
				st.Notes = append(st.Notes, fmt.Sprintf("%s %s is full: widen it in the configuration and restart Muster", what, name))
			}
		}
		*list = append(*list, u)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config.Networks)) {
		if err := add(&st.Segments, "segment", name, store.SegmentPool(name), s.Config.Networks[name].Spans()); err != nil {
			return err
		}
	}
	for _, name := range s.Config.DrawnPools() {
		if err := add(&st.Pools, "pool", name, store.ValuePool(name), s.Config.Pools[name].Spans()); err != nil {
			return err
		}
	}
	return nil
}

// addEntryGaps counts the entries that have no MAC and the machines that have no entry. The counters know
// of neither, so without them a site that lacks a tray would show as all ready.
func (s Reader) addEntryGaps(ctx context.Context, st *client.Status) error {
	pending, err := s.Store.SurveyPendingKinds(ctx)
	if err != nil {
		return err
	}
	var withoutMAC int64
	for _, row := range pending {
		st.Expected[row.Kind] += row.N
		withoutMAC += row.N
	}
	if withoutMAC > 0 {
		note := fmt.Sprintf("entries that have no MAC yet: %d; `muster expected compare` lists them", withoutMAC)
		st.Notes = append(st.Notes, note)
	}

	removed, err := s.Store.SurveyRemovedMachines(ctx, string(reason.EntryRemoved))
	st.Removed = map[inventory.Kind]client.MachineCounts{}
	for _, row := range removed {
		st.Removed[inventory.Kind(row.Kind)] = client.MachineCounts{Created: row.Created, Ready: row.Ready}
	}
	return err
}

// addReplica adds what the replica that answers knows of its own machine and servers.
// It must follow addPace, whose estimate it may withdraw.
func (s Reader) addReplica(st *client.Status) {
	st.Notes = append(st.Notes, s.Notes.All()...)
	st.Notes = append(st.Notes, s.Store.Notes()...)
	if s.Bus == nil { // a benchmark reads a site without being a replica of it
		return
	}
	if err := s.Bus.Health(); err != nil {
		addBusFailure(st, err)
	}
}

// addBusFailure names NATS as what holds the site back. Rates from before its failure foretell nothing.
func addBusFailure(st *client.Status, err error) {
	const effect = "Events wait in the outbox, and each stage finds its work 5 s late."
	detail := err.Error() + ". " + effect
	st.Notes = append(st.Notes, detail)
	st.Pace.SecondsLeft = nil
	for phase, pace := range st.Pace.Phases {
		pace.SecondsLeft = nil
		st.Pace.Phases[phase] = pace
	}
	if limit := st.Pace.Limit; limit != nil && limit.Cause != client.LimitStalled {
		st.Pace.Limit = &client.Limit{Phase: limit.Phase, Cause: client.LimitStalled, Detail: detail}
	}
}
