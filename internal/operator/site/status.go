package site

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// counts reads the part of the status that is plain counts, and how much of each pool is used.
func (s Site) counts(ctx context.Context) (*Status, map[store.Pool]int64, error) {
	rows, err := s.Store.CountAll(ctx)
	if err != nil {
		return nil, nil, err
	}
	st := &Status{
		Phases: map[inventory.Phase]PhaseCounts{}, Expected: map[inventory.Kind]int64{}, Machines: map[inventory.Kind]MachineCounts{},
		Reasons: []ReasonCount{}, Alerts: []ReasonCount{}, Segments: []Usage{}, Pools: []Usage{}, Notes: []string{},
	}
	for _, phase := range inventory.Phases() {
		st.Phases[phase] = PhaseCounts{}
	}
	used := map[store.Pool]int64{}
	for _, row := range rows {
		addCount(st, row, used)
	}
	return st, used, nil
}

// Status reads the site's progress.
func (s Site) Status(ctx context.Context) (*Status, error) {
	st, used, err := s.counts(ctx)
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

func addCount(st *Status, row db.CountAllRow, used map[store.Pool]int64) {
	count := ReasonCount{Reason: row.Reason, Count: row.N}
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
		if c.Created += row.N; row.State == string(StateReady) {
			c.Ready += row.N
		}
		st.Machines[inventory.Kind(row.Name)] = c
	case "addresses":
		used[store.SegmentPool(row.Name)] += row.N
	case "pool_values":
		used[store.ValuePool(row.Name)] += row.N
	}
}

func countIn(c *PhaseCounts, state reason.State) *int64 {
	return map[reason.State]*int64{
		reason.StateDone: &c.Done, reason.StatePending: &c.Pending, reason.StateBlocked: &c.Blocked, reason.StateSkipped: &c.Skipped,
	}[state]
}

func (s Site) addAdvice(st *Status) {
	unread := st.Phases[inventory.PhaseExploration].Pending
	for _, list := range [][]ReasonCount{st.Reasons, st.Alerts} {
		for i := range list {
			r := &list[i]
			r.Meaning, r.Routine = r.Reason.Meaning(), r.Reason.Routine()
			r.NextStep = s.forSettings(r.Reason, r.Reason.NextStepForAll())
			r.Action = s.forSettings(r.Reason, r.Reason.NextStep(reason.Subject{})).String()
			// A host and its DPUs are seldom read at the same moment.
			if unread > 0 && (r.Reason == reason.DPUNotFound || r.Reason == reason.DPUUnclaimed) {
				r.NextStep.Text = "While BMCs are still being read, this mostly clears by itself. " + r.NextStep.Text
			}
		}
	}
}

// addExamples names a few BMCs for each reason. It looks only at the front of each reason's
// index, so a reason that stands in several phases or states may lack examples in some.
func (s Site) addExamples(ctx context.Context, st *Status) error {
	const shown, read = 3, 6
	type group struct{ reason, phase, state string }
	var (
		groups  = map[group]*ReasonCount{}
		reasons []string
	)
	for _, list := range [][]ReasonCount{st.Reasons, st.Alerts} {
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
		if r := groups[group{row.Label, row.Stage, row.Standing}]; r != nil && len(r.Examples) < shown {
			r.Examples = append(r.Examples, row.MAC)
		}
	}
	return err
}

func (s Site) addUsage(ctx context.Context, st *Status, used map[store.Pool]int64) error {
	add := func(list *[]Usage, what, name string, pool store.Pool, spans []config.Span) error {
		u := Usage{Name: name, Size: config.Size(spans), Used: used[pool]}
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
