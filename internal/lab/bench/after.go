package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// slowReplies is how many replies' time a slow host gets: a few probes' worth.
	slowReplies    = 50
	scrapeInterval = 15 * time.Second
	// commitPoll is the resolution of a late host's time, and lateGap lets the service fall idle between two.
	commitPoll, lateGap = 2 * time.Millisecond, 100 * time.Millisecond
)

// awaitSlow notes when each slow host got in. One that never does is a finding, not a failure.
func (r *run) awaitSlow(ctx context.Context, result *Result) error {
	if r.Slow == 0 {
		return nil
	}
	wait := r.patience() + slowReplies*r.SlowLatency
	if r.Limit > 0 {
		wait = min(wait, r.Limit-time.Since(r.fleet.FirstPacket()))
	}
	r.Progress("Waiting up to %s for the slow hosts.", max(wait, 0).Round(time.Second))
	deadline := time.Now().Add(wait)
	for _, host := range r.cast.slow {
		group := withDPUs(host)
		ready, err := r.lastLeft(ctx, inventory.PhaseInit, group)
		for ; err == nil && ready == 0 && time.Now().Before(deadline); ready, err = r.lastLeft(ctx, inventory.PhaseInit, group) {
			if err := r.pause(ctx, pollInterval); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
		created, err := r.lastLeft(ctx, inventory.PhaseCreation, group)
		if err != nil {
			return err
		}
		// One that is half-way through init would fail the check.
		result.TimedOut = result.TimedOut || created != 0 && ready == 0
		if r.fleet.SetAside(created == 0, group...); created == 0 {
			host.SetFaults(sim.Faults{Hang: true}) // or it might get in while the rest is checked
		}
		result.Faults.SlowHosts = append(result.Faults.SlowHosts, SlowHost{host.MAC, created != 0, created})
	}
	return nil
}

// rest measures the finished site, once routine re-exploration is under way.
func (r *run) rest(ctx context.Context, result *Result) error {
	if r.Rest == 0 {
		return nil
	}
	if settings := r.cfg.SiteExplorer; settings.ExplorationsPerRun > 0 {
		// No report is probed again before it is that old, and the first ticks spend what has built up.
		wait := max(0, settings.RunInterval.Duration+5*time.Second-time.Since(r.fleet.FirstPacket()))
		r.Progress("Waiting %s for routine re-exploration to begin.", wait.Round(time.Second))
		if err := r.pause(ctx, wait); err != nil {
			return err
		}
	}
	r.Progress("Watching the site at rest for %s.", r.Rest)
	before, err := r.read(ctx)
	began, connections := time.Now(), r.fleet.Stats().Connections
	rest, after := new(Rest), before
	for at := time.Duration(0); at < r.Rest && err == nil; rest.Scrapes++ {
		at = min(at+scrapeInterval, r.Rest)
		if err = r.pause(ctx, at-time.Since(began)); err == nil {
			after, err = r.read(ctx)
		}
	}
	if err != nil {
		return err
	}
	rest.Seconds, rest.Probes, rest.Processes = time.Since(began).Seconds(), r.fleet.Stats().Connections-connections, after.since(before)
	for _, u := range rest.Processes {
		rest.CoreShare += u.CPUSeconds / rest.Seconds
	}
	result.Rest = rest
	return nil
}

// addLate lists the late hosts in the inventory, and then switches them on one by one.
func (r *run) addLate(ctx context.Context, result *Result) error {
	if r.Late == 0 {
		return nil
	}
	r.Progress("Adding %d hosts, one at a time.", r.Late)
	bmcs := withDPUs(r.cast.late...)
	r.fleet.SetAside(false, bmcs...)
	if err := r.importFleet(ctx); err != nil {
		return err
	}
	var seconds []float64
	for _, host := range r.cast.late {
		if err := r.pause(ctx, pace.Jitter(lateGap)); err != nil {
			return err
		}
		took, err := r.timeLate(ctx, host)
		if err != nil {
			return err
		}
		seconds = append(seconds, took.Seconds())
	}
	slices.Sort(seconds)
	result.Late = &Late{Hosts: r.Late, P50: nearestRank(seconds, 0.5), P99: nearestRank(seconds, 0.99), Max: seconds[len(seconds)-1]}
	return r.awaitReady(ctx, bmcs, func(phaseCounts) bool { return true })
}

// timeLate polls for the machine, since the time that the service stores comes before its commit.
func (r *run) timeLate(ctx context.Context, host *sim.BMC) (time.Duration, error) {
	group := withDPUs(host)
	for _, b := range group {
		b.Plug()
	}
	// probed is the last reply that surely came before the commit. A later one may be init's.
	var probed time.Time
	for began := time.Now(); time.Since(began) < r.patience(); {
		var (
			replied time.Time
			created bool
		)
		for _, b := range group {
			if at := b.LastReply(); at.After(replied) {
				replied = at
			}
		}
		if err := r.sql.QueryRow(ctx, `SELECT EXISTS (SELECT FROM machines WHERE bmc_mac = $1::text::macaddr)`, host.MAC.String()).Scan(&created); err != nil {
			return 0, err
		}
		if created {
			if probed.IsZero() {
				probed = began // this process stalled, and saw no reply in time
			}
			return time.Since(probed), nil
		}
		probed = replied
		if err := r.pause(ctx, commitPoll); err != nil {
			return 0, err
		}
	}
	return 0, fmt.Errorf("the late host %s was not created: %w", host.MAC, r.stuck(ctx, r.patience()))
}

func nearestRank(sorted []float64, quantile float64) float64 {
	return sorted[int(math.Ceil(quantile*float64(len(sorted))))-1]
}
