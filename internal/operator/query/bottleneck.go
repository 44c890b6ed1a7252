package query

import (
	"cmp"
	"fmt"
	"slices"
	"time"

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
	// here counts this replica's jobs. If there are none here and work is queued, anywhere counts
	// the jobs of all replicas, up to the slots of one replica.
	here, anywhere int64
	// starved says that this replica lacks CPU.
	starved bool
}

// slotsOf returns the knob, if there is one, that bounds a replica's jobs in a phase.
func slotsOf(cfg *config.Config, phase inventory.Phase) (knob string, slots int64) {
	switch phase {
	case inventory.PhaseExploration:
		return "site_explorer.concurrent_explorations", int64(cfg.SiteExplorer.Probes().Most)
	case inventory.PhaseInit:
		return "state_controller.max_concurrency", int64(cfg.StateController.Steps().Most)
	default:
		return "", 0
	}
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

// suspect is a possible bottleneck. The highest rank wins, and then the most BMCs.
type suspect struct {
	client.Limit

	rank int
	bmcs int64
}

// Where a queue has formed, that is the bottleneck, however many BMCs take their own time elsewhere.
const (
	rankAbsent = iota
	rankOwnTime
	rankQueue
	rankSiteLimit
	rankStalled
)

// limitOf names the bottleneck of ingestion, or returns nil if nothing is pending.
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
	worst := slices.MaxFunc(suspects, func(a, b suspect) int {
		return cmp.Or(a.rank-b.rank, cmp.Compare(a.bmcs, b.bmcs))
	})
	return &worst.Limit
}

// suspectWait judges the BMCs that are pending for one reason.
// BMCs that wait for another BMC or stage are no bottleneck themselves.
func suspectWait(cfg *config.Config, r client.ReasonCount, l load) (suspect, bool) {
	is := func(rank int, cause client.LimitCause, knob, format string, args ...any) (suspect, bool) {
		detail := text.Count(r.Count, "BMC") + " " + fmt.Sprintf(format, args...)
		return suspect{client.Limit{Phase: r.Phase, Cause: cause, Knob: knob, Detail: detail}, rank, r.Count}, true
	}
	switch r.Reason {
	case reason.AwaitingHost, reason.AwaitingDPUs, reason.AwaitingPreingestion,
		reason.AwaitingReport, reason.AwaitingLogin:
		return suspect{}, false
	case reason.AwaitingDHCP:
		if !l.moving {
			return is(rankAbsent, client.LimitArrivals, "",
				"yet to ask for an address, and none has lately. No setting helps: check power, cables and relays.")
		}
		return is(rankOwnTime, client.LimitArrivals, "", "yet to get an address, as they come up. No setting helps, "+
			"unless muster_dhcp_packets_total shows overload: then raise dhcp.shards.")
	case reason.FirmwareQueue:
		const knob = "firmware_global.concurrency_limit"
		if cfg.Firmware.ConcurrencyLimit == 0 {
			return suspect{}, false // They were queued under earlier settings, and go on at their next turn.
		}
		return is(rankSiteLimit, client.LimitSetting, knob,
			"in line for firmware, which %d get at a time, site-wide. Raise %s.", cfg.Firmware.ConcurrencyLimit, knob)
	case reason.CreationBrake:
		const knob = "site_explorer.machines_created_per_run"
		return is(rankSiteLimit, client.LimitSetting, knob, "in line for creation, at %d hosts per %s, site-wide. "+
			"Raise or remove %s.", cfg.SiteExplorer.MachinesCreatedPerRun, cfg.SiteExplorer.RunInterval.Duration, knob)
	case reason.PowerQueue:
		const knob = "changes.power_on_interval"
		return is(rankSiteLimit, client.LimitSetting, knob, "in line to be powered on, one per rack every %s. "+
			"Lower %s, if the racks' supplies can take it.", cfg.Changes.PowerOnInterval.Duration, knob)
	case reason.FirmwareCanary:
		return is(rankOwnTime, client.LimitHardware, "",
			"waiting for an image to prove itself on others. That is the BMCs' own time, and no setting helps.")
	case reason.UploadQueue:
		const knob = "firmware_global.max_uploads"
		return is(rankSiteLimit, client.LimitSetting, knob, "in line for an image, which %d get at a time, "+
			"site-wide. Raise %s, if the network can take it.", cfg.Firmware.MaxUploads, knob)
	default:
		return is(rankOwnTime, client.LimitHardware, "",
			"at %s. That is the hardware's own time, and no setting helps.", r.Reason)
	}
}

// suspectStage judges the BMCs that wait for nothing but the stage.
func suspectStage(cfg *config.Config, phase inventory.Phase, active int64, l load) suspect {
	is := func(rank int, cause client.LimitCause, knob, format string, args ...any) suspect {
		detail := text.Count(active, "BMC") + " " + fmt.Sprintf(format, args...)
		return suspect{client.Limit{Phase: phase, Cause: cause, Knob: knob, Detail: detail}, rank, active}
	}
	knob, slots := slotsOf(cfg, phase)
	queued := l.overdue >= queuedAfter
	// Nine tenths count as full, since a slot is empty for a moment between two jobs.
	full := knob != "" && (l.here*10 >= slots*9 && active > l.here || l.anywhere >= slots)
	talksToBMCs := knob != "" || phase == inventory.PhasePreingestion
	switch {
	case l.overdue > stillAfter && !l.moving && l.here+l.anywhere == 0:
		return is(rankStalled, client.LimitStalled, "", "waiting for %s, and no replica takes them up. "+
			"Check that one is running with %s in its --roles, and read its log.", l.overdue.Round(time.Second), RoleOf[phase])
	case l.starved && (full || queued):
		return is(rankQueue, client.LimitCapacity, "", "to go, and Muster is short of CPU. No setting helps: "+
			"give it more cores, or add a replica on another machine.")
	case full && l.here > 0:
		return is(rankQueue, client.LimitSetting, knob,
			"to go, and all %d slots of a replica are taken. Raise %s, or add a replica.", slots, knob)
	case full:
		return is(rankQueue, client.LimitSetting, knob, "to go, and a queue for the slots. "+
			"If the replicas that run this phase have CPU to spare, raise %s; otherwise add one.", knob)
	case queued:
		return is(rankQueue, client.LimitCapacity, "", "to go, as fast as Muster and PostgreSQL can store them. "+
			"No setting helps: look at the CPU and disk of both.")
	case talksToBMCs && !l.starved:
		return is(rankOwnTime, client.LimitHardware, "",
			"in hand, with no queue. That is the BMCs' own time, and no setting helps.")
	default:
		return is(rankOwnTime, client.LimitCapacity, "", "in hand, with no queue. No setting helps.")
	}
}

// addBusFailure names NATS as what holds the site back. Rates from before its failure predict nothing.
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
