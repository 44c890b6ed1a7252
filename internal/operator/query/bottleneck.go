package query

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// queuedAfter is how long work must have been due to count as queueing. A batch takes less.
const queuedAfter = 2 * time.Second

// load is how hard a phase is driven.
type load struct {
	// overdue is how long the front of its queue has waited, site-wide.
	overdue time.Duration
	// moving says that some BMC has passed it lately.
	moving bool
	// here counts this replica's conversations. anywhere counts all, up to one replica's slots, if there is a queue and none here.
	here, anywhere int64
	// starved says that this replica lacks CPU.
	starved bool
}

// slotsOf returns the knob, if there is one, that bounds a replica's conversations in a phase.
func slotsOf(cfg *config.Config, phase inventory.Phase) (knob string, slots int64) {
	switch phase {
	case inventory.PhaseExploration:
		return "site_explorer.concurrent_explorations", int64(cfg.SiteExplorer.ConcurrentExplorations)
	case inventory.PhaseInit:
		return "state_controller.max_concurrency", int64(cfg.StateController.MaxConcurrency)
	default:
		return "", 0
	}
}

// loads takes this replica as a sample of all, since they draw on one queue.
// If it has no part in a phase, the claims in the database stand in.
func (s Reader) loads(ctx context.Context, st *client.Status, flows map[inventory.Phase]flow) (_ map[inventory.Phase]load, err error) {
	loads := map[inventory.Phase]load{}
	for _, phase := range inventory.Phases() {
		c := st.Phases[phase]
		if c.Pending == 0 && (phase != inventory.PhaseExploration || awaitingProbes(st) == 0) {
			continue
		}
		l := load{overdue: flows[phase].overdue, moving: flows[phase].moving(c.Done+c.Skipped, st.Pace.Phases[phase].Remaining)}
		if loads[phase] = l; phase == inventory.PhaseDHCP {
			continue
		}
		var inFlight dto.Metric
		if err := s.Metrics.JobsInFlight.WithLabelValues(string(phase)).Write(&inFlight); err != nil {
			return nil, err
		}
		if l.here = int64(inFlight.GetGauge().GetValue()); l.here > 0 {
			l.starved = lacksCPU()
		} else if _, slots := slotsOf(s.Config, phase); l.overdue >= queuedAfter {
			if l.anywhere, err = s.Store.SurveyClaims(ctx, phase, int32(max(min(slots, 1<<20), 1))); err != nil {
				return nil, err
			}
		}
		loads[phase] = l
	}
	return loads, nil
}

// awaitingProbes counts the BMCs of later phases that wait for the explorer.
func awaitingProbes(st *client.Status) (n int64) {
	for _, r := range st.Reasons {
		if r.Reason == reason.AwaitingReport || r.Reason == reason.AwaitingLogin {
			n += r.Count
		}
	}
	return n
}

// lacksCPU reports whether many goroutines wait for a core, whichever process has the cores.
func lacksCPU() bool {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(runnable)
	return runnable[0].Value.Kind() == metrics.KindUint64 && runnable[0].Value.Uint64() > uint64(8*runtime.GOMAXPROCS(0))
}

// suspect is a limit that may be the one. A higher rank wins, and then more BMCs.
type suspect struct {
	client.Limit

	rank int
	bmcs int64
}

// Where a line has formed, that is the limit, however many BMCs take their own time elsewhere.
const (
	rankAbsent = iota
	rankOwnTime
	rankQueue
	rankGate
	rankStalled
)

func limitOf(cfg *config.Config, st *client.Status, loads map[inventory.Phase]load) *client.Limit {
	var suspects []suspect
	for _, phase := range inventory.Phases() {
		// active are the BMCs that the stage is at work on, or has yet to take up.
		active := st.Phases[phase].Pending
		for _, r := range st.Reasons {
			if r.Phase != phase || r.State != reason.StatePending || r.Reason == reason.Configuring {
				continue
			}
			active -= r.Count
			if s, ok := suspectWait(cfg, r, loads[phase]); ok {
				suspects = append(suspects, s)
			}
		}
		if phase == inventory.PhaseExploration {
			active += awaitingProbes(st)
		}
		if active > 0 && phase != inventory.PhaseDHCP {
			suspects = append(suspects, suspectStage(cfg, phase, active, loads[phase]))
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	return new(slices.MaxFunc(suspects, func(a, b suspect) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.bmcs, b.bmcs)) }).Limit)
}

// suspectWait judges the BMCs that are pending for one reason. Those that wait for another BMC or stage are no limit themselves.
func suspectWait(cfg *config.Config, r client.ReasonCount, l load) (suspect, bool) {
	is := func(rank int, cause client.LimitCause, knob, format string, args ...any) (suspect, bool) {
		return suspect{client.Limit{r.Phase, cause, knob, text.Count(r.Count, "BMC") + " " + fmt.Sprintf(format, args...)}, rank, r.Count}, true
	}
	switch r.Reason {
	case reason.AwaitingHost, reason.AwaitingDPUs, reason.AwaitingPreingestion, reason.AwaitingReport, reason.AwaitingLogin:
		return suspect{}, false
	case reason.AwaitingDHCP:
		if !l.moving {
			return is(rankAbsent, client.LimitArrivals, "", "yet to ask for an address, and none has lately. No setting helps: check power, cables and relays.")
		}
		return is(rankOwnTime, client.LimitArrivals, "", "yet to get an address, as they come up. No setting helps, unless muster_dhcp_packets_total shows overload: then raise dhcp.shards.")
	case reason.FirmwareQueue:
		const knob = "firmware_global.concurrency_limit"
		return is(rankGate, client.LimitSetting, knob, "in line for firmware, which %d get at a time, site-wide. Raise %s.", cfg.Firmware.ConcurrencyLimit, knob)
	case reason.CreationBrake:
		const knob = "site_explorer.machines_created_per_run"
		return is(rankGate, client.LimitSetting, knob, "in line for creation, at %d hosts per %s, site-wide. Raise or remove %s.",
			cfg.SiteExplorer.MachinesCreatedPerRun, cfg.SiteExplorer.RunInterval.Duration, knob)
	case reason.PowerQueue:
		const knob = "changes.power_on_interval"
		return is(rankGate, client.LimitSetting, knob, "in line to be powered on, one per rack every %s. Lower %s, if the racks' supplies can take it.",
			cfg.Changes.PowerOnInterval.Duration, knob)
	case reason.FirmwareCanary:
		return is(rankOwnTime, client.LimitHardware, "", "waiting for an image to prove itself on the first few. That is the BMCs' own time, and no setting helps.")
	default:
		return is(rankOwnTime, client.LimitHardware, "", "at %s. That is the hardware's own time, and no setting helps.", r.Reason)
	}
}

// suspectStage judges the BMCs that wait for nothing but the stage.
func suspectStage(cfg *config.Config, phase inventory.Phase, active int64, l load) suspect {
	is := func(rank int, cause client.LimitCause, knob, format string, args ...any) suspect {
		return suspect{client.Limit{phase, cause, knob, text.Count(active, "BMC") + " " + fmt.Sprintf(format, args...)}, rank, active}
	}
	knob, slots := slotsOf(cfg, phase)
	queued := l.overdue >= queuedAfter
	// A slot is empty for a moment between two jobs.
	full := knob != "" && (l.here*10 >= slots*9 && active > l.here || l.anywhere >= slots)
	talks := knob != "" || phase == inventory.PhasePreingestion
	switch {
	case l.overdue > stillAfter && !l.moving && l.here+l.anywhere == 0:
		return is(rankStalled, client.LimitStalled, "", "waiting for %s, and no replica takes them up. Check that one is running with %s in its --roles, and read its log.",
			l.overdue.Round(time.Second), RoleOf[phase])
	case l.starved && (full || queued):
		return is(rankQueue, client.LimitCapacity, "", "to go, and Muster is short of CPU. No setting helps: give it more cores, or add a replica on another machine.")
	case full && l.here > 0:
		return is(rankQueue, client.LimitSetting, knob, "to go, and all %d slots of a replica are taken. Raise %s, or add a replica.", slots, knob)
	case full:
		return is(rankQueue, client.LimitSetting, knob, "to go, and a queue for the slots. If the replicas that run this phase have CPU to spare, raise %s; otherwise add one.", knob)
	case queued:
		return is(rankQueue, client.LimitCapacity, "", "to go, as fast as Muster and PostgreSQL can store them. No setting helps: look at the CPU and disk of both.")
	case talks && !l.starved:
		return is(rankOwnTime, client.LimitHardware, "", "in hand, with no queue. That is the BMCs' own time, and no setting helps.")
	default:
		return is(rankOwnTime, client.LimitCapacity, "", "in hand, with no queue. No setting helps.")
	}
}
