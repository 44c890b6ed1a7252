package query

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func (s Reader) Status(ctx context.Context) (*client.Status, error) {
	rows, err := s.Store.CountAll(ctx)
	if err != nil {
		return nil, err
	}
	counts, used := tally(rows)
	s.addAdvice(counts)
	st := &statusReader{Reader: s, status: counts, used: used, counters: rows}
	// The notes appear in this order. addUsage needs addOccupied's count, and addReplica may withdraw the pace.
	for _, add := range []func(context.Context) error{
		st.addAwaitedSettings, st.addOccupied, st.addUnknownRelays, st.addUsage, st.addPace, st.addReplica,
		st.addExamples, st.addEntryGaps, st.addSettings, st.addRollouts,
	} {
		if err := add(ctx); err != nil {
			return nil, err
		}
	}
	return st.status, nil
}

type statusReader struct {
	Reader

	status *client.Status
	// used is how much of each pool is in use.
	used     map[store.Pool]int64
	counters []db.CountAllRow
}

func (s *statusReader) notef(format string, args ...any) {
	s.status.Notes = append(s.status.Notes, fmt.Sprintf(format, args...))
}

func (s *statusReader) addAwaitedSettings(context.Context) error {
	s.status.Notes = append(s.status.Notes, settingNotes(s.Config, s.status)...)
	return nil
}

// addSettings notes what the operator has set that slows ingestion, or that has no effect.
func (s *statusReader) addSettings(ctx context.Context) error {
	unmatched, err := s.unmatchedSettings(ctx)
	if err != nil {
		return err
	}
	s.status.Notes = append(s.status.Notes, unmatched...)
	if settings := s.Config.SiteExplorer; settings.MachinesCreatedPerRun > 0 {
		hosts := s.status.Expected[inventory.KindHost]
		s.notef("machines_created_per_run allows %d hosts per %s, so the %d expected take at least %s",
			settings.MachinesCreatedPerRun, settings.RunInterval.Duration, hosts, settings.CreationFloor(hosts))
	}
	s.status.ChangesPaused, err = store.ChangesPaused(ctx, s.Store.Queries)
	if s.status.ChangesPaused {
		s.notef("all changes to hardware are paused: `muster resume` lets them go on")
	}
	return err
}

// addUsage says how full each segment and pool is.
func (s *statusReader) addUsage(ctx context.Context) error {
	add := func(list *[]client.Usage, what, name string, pool store.Pool, spans []config.Span) error {
		u := client.Usage{Name: name, Size: config.Size(spans), Used: s.used[pool]}
		// Reserved addresses may lie outside the spans, so the count alone cannot say that none is free.
		if u.Used >= u.Size {
			free, err := s.Store.FreeExists(ctx, string(pool))
			if err != nil {
				return err
			}
			u.Full = !free
		}
		if u.Full {
			s.notef("%s %s is full: widen it in the configuration and restart Muster", what, name)
		}
		*list = append(*list, u)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config.Networks)) {
		spans := s.Config.Networks[name].Spans()
		if err := add(&s.status.Segments, "segment", name, store.SegmentPool(name), spans); err != nil {
			return err
		}
	}
	for _, name := range s.Config.DrawnPools() {
		if err := add(&s.status.Pools, "pool", name, store.ValuePool(name), s.Config.Pools[name].Spans()); err != nil {
			return err
		}
	}
	return nil
}

// addExamples names a few BMCs for each reason. It looks only at the front of each reason's
// index, so a reason that occurs in several phases or states may lack examples in some.
func (s *statusReader) addExamples(ctx context.Context) error {
	const shown, read = 3, 6
	type group struct{ reason, phase, state string }
	var (
		groups  = map[group]*client.ReasonCount{}
		reasons []string
	)
	for _, list := range [][]client.ReasonCount{s.status.Reasons, s.status.Alerts} {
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

// addEntryGaps counts the entries that have no MAC and the machines that have no entry. The counters know
// of neither, so without them a site that lacks a tray would show as all ready.
func (s *statusReader) addEntryGaps(ctx context.Context) error {
	pending, err := s.Store.SurveyPendingKinds(ctx)
	if err != nil {
		return err
	}
	var withoutMAC int64
	for _, row := range pending {
		s.status.Expected[row.Kind] += row.N
		withoutMAC += row.N
	}
	if withoutMAC > 0 {
		s.notef("entries that have no MAC yet: %d; `muster expected compare` lists them", withoutMAC)
	}

	removed, err := s.Store.SurveyRemovedMachines(ctx, string(reason.EntryRemoved))
	s.status.Removed = map[inventory.Kind]client.MachineCounts{}
	for _, row := range removed {
		s.status.Removed[inventory.Kind(row.Kind)] = client.MachineCounts{Created: row.Created, Ready: row.Ready}
	}
	return err
}

// addReplica adds what the answering replica knows of its own machine, PostgreSQL and NATS.
func (s *statusReader) addReplica(context.Context) error {
	s.status.Notes = append(s.status.Notes, slices.Concat(s.Notes.All(), s.Store.Notes())...)
	if s.Bus == nil { // A benchmark reads a site without being one of its replicas.
		return nil
	}
	if err := s.Bus.Health(); err != nil {
		addBusFailure(s.status, err)
	}
	return nil
}

// addOccupied notes the addresses on which a device without a lease answers, and counts them as used.
func (s *statusReader) addOccupied(ctx context.Context) error {
	const shown = 10
	rows, err := s.Store.SurveyOccupied(ctx, shown)
	for _, row := range rows {
		if network, ok := s.Config.Networks[row.Segment]; !ok || !addresscheck.Checked(network) {
			continue
		}
		s.used[store.SegmentPool(row.Segment)] += row.Total
		list := strings.Join(column.Of(row.Lowest, netip.Addr.String), ", ")
		if row.Total > shown {
			list += fmt.Sprintf(" and %d more", row.Total-shown)
		}
		s.notef(
			"segment %s has addresses in use by devices without a lease, which are not leased while they answer: %s",
			row.Segment, list)
	}
	return err
}

// addUnknownRelays names the relays of the first BMCs that are blocked by an unknown relay.
func (s *statusReader) addUnknownRelays(ctx context.Context) error {
	const shown, read = 10, 1000
	isRelay := func(r client.ReasonCount) bool { return r.Reason == reason.UnknownRelay }
	if !slices.ContainsFunc(s.status.Reasons, isRelay) {
		return nil
	}
	rows, err := s.Store.SurveyDetails(ctx, reason.UnknownRelay, read)
	for _, row := range rows[:min(len(rows), shown)] {
		s.notef("%s, and at least %s asked through it: add its network to [networks]",
			row.Detail, text.Count(row.Total, "BMC"))
	}
	return err
}

// addPace adds the rates, the time left and the bottleneck. The rules are in pace.go and bottleneck.go.
func (s *statusReader) addPace(ctx context.Context) error {
	st := s.status
	flows := map[inventory.Phase]flow{}
	if slices.ContainsFunc(inventory.Phases(), func(p inventory.Phase) bool { return st.Phases[p].Pending > 0 }) {
		rows, err := s.Store.SurveyPaces(ctx, column.Strings(inventory.Phases()))
		if err != nil {
			return err
		}
		for _, row := range rows {
			f := flow{overdue: fromSeconds(row.OverdueSeconds)}
			for i, age := range row.Ages {
				f.samples = append(f.samples, sample{fromSeconds(age), row.Passed[i], row.Pending[i]})
			}
			flows[inventory.Phase(row.Name)] = f
		}
	}
	st.Pace = paceOf(st.Phases, flows)
	loads := map[inventory.Phase]load{}
	for _, phase := range inventory.Phases() {
		if st.Phases[phase].Pending > 0 || phase == inventory.PhaseExploration && awaitingProbes(st) > 0 {
			l, err := s.loadOf(ctx, phase, flows[phase])
			if err != nil {
				return err
			}
			loads[phase] = l
		}
	}
	st.Pace.Limit = limitOf(s.Config, st, loads)
	return nil
}

// loadOf takes this replica as a sample of all replicas, since they draw on one queue.
// If this replica has no work of the phase in hand, the claims in the database are counted instead.
func (s *statusReader) loadOf(ctx context.Context, phase inventory.Phase, f flow) (l load, err error) {
	counts := s.status.Phases[phase]
	l.overdue = f.overdue
	l.moving = f.moving(counts.Done+counts.Skipped, s.status.Pace.Phases[phase].Remaining)
	if phase == inventory.PhaseDHCP {
		return l, nil
	}
	var inFlight dto.Metric
	if err := s.Metrics.JobsInFlight.WithLabelValues(string(phase)).Write(&inFlight); err != nil {
		return l, err
	}
	l.here = int64(inFlight.GetGauge().GetValue())
	if l.here > 0 {
		l.starved = pace.SpareCPU() < 0
	} else if l.overdue >= queuedAfter {
		_, slots := slotsOf(s.Config, phase)
		l.anywhere, err = s.Store.SurveyClaims(ctx, phase, int32(max(min(slots, 1<<20), 1)))
	}
	return l, err
}
