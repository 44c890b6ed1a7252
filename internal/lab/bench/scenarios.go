package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// slowReplies is how many replies a slow host is given time for, which is enough for a few probes.
	slowReplies    = 50
	scrapeInterval = 15 * time.Second
	// commitPoll is the resolution of a late host's time, and lateGap lets the service fall idle between hosts.
	commitPoll, lateGap = 2 * time.Millisecond, 100 * time.Millisecond
)

// awaitSlow notes when each slow host was created. A host that never is counts as a result, not an error.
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
	for _, host := range r.groups.slow {
		group := withDPUs(host)
		var ready float64
		err := r.poll(ctx, func() (_ bool, err error) {
			ready, err = r.lastLeft(ctx, inventory.PhaseInit, group)
			return ready != 0 || !time.Now().Before(deadline), err
		})
		if err != nil {
			return err
		}
		created, err := r.lastLeft(ctx, inventory.PhaseCreation, group)
		if err != nil {
			return err
		}
		// A host that is half-way through init would fail the check.
		result.TimedOut = result.TimedOut || created != 0 && ready == 0
		r.fleet.SetExcluded(created == 0, group...)
		if created == 0 {
			host.SetFaults(sim.Faults{Hang: true}) // Otherwise it might be created during the check.
		}
		result.Faults.SlowHosts = append(result.Faults.SlowHosts, SlowHost{host.MAC, created != 0, created})
	}
	return nil
}

// awaitBadImage counts the BMCs that the bad image has reached, once it can reach no more.
func (r *run) awaitBadImage(ctx context.Context, result *Result) error {
	if r.Fleet.BadImage == "" {
		return nil
	}
	bad := &BadImage{Needed: len(r.groups.badImage)}
	deadline := time.Now().Add(r.patience())
	err := r.poll(ctx, func() (over bool, err error) {
		bad.Stopped, err = r.exists(ctx, `SELECT FROM rollouts WHERE stopped`)
		if err != nil {
			return false, err
		}
		flashing, err := r.exists(ctx, `SELECT FROM gate_slots WHERE gate LIKE 'image/%' AND holder IS NOT NULL`)
		bad.Reached = 0
		for _, b := range r.groups.badImage {
			bad.Reached += min(b.Stats().BadFlashes, 1)
		}
		over = bad.Reached == bad.Needed || bad.Stopped && !flashing
		if flashing {
			deadline = time.Now().Add(r.patience())
		}
		if err == nil && !over && time.Now().After(deadline) {
			err = r.stuck(ctx, r.patience())
		}
		return over, err
	})
	result.BadImage = bad
	return err
}

// rest measures the finished site, once routine re-exploration is under way.
func (r *run) rest(ctx context.Context, result *Result) error {
	if r.Rest == 0 {
		return nil
	}
	if settings := r.cfg.SiteExplorer; settings.ExplorationsPerRun > 0 {
		// A BMC is probed again only once its report is run_interval old. The extra seconds let the backlog clear.
		wait := max(0, settings.RunInterval.Duration+5*time.Second-time.Since(r.fleet.FirstPacket()))
		r.Progress("Waiting %s for routine re-exploration to begin.", wait.Round(time.Second))
		if err := r.pause(ctx, wait); err != nil {
			return err
		}
	}
	r.Progress("Watching the site at rest for %s.", r.Rest)
	before, err := r.read(ctx)
	if err != nil {
		return err
	}
	began, connections := time.Now(), r.fleet.Stats().Connections
	rest, after := new(Rest), before
	for at := time.Duration(0); at < r.Rest; rest.Scrapes++ {
		at = min(at+scrapeInterval, r.Rest)
		if err := r.pause(ctx, at-time.Since(began)); err != nil {
			return err
		}
		after, err = r.read(ctx)
		if err != nil {
			return err
		}
	}
	rest.Seconds, rest.Processes = time.Since(began).Seconds(), after.since(before)
	rest.Probes = r.fleet.Stats().Connections - connections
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
	bmcs := withDPUs(r.groups.late...)
	r.fleet.SetExcluded(false, bmcs...)
	if err := r.importFleet(ctx); err != nil {
		return err
	}
	var seconds []float64
	for _, host := range r.groups.late {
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
	quantile := func(q float64) float64 { return seconds[int(math.Ceil(q*float64(len(seconds))))-1] } // by nearest rank
	result.Late = &Late{Hosts: r.Late, P50: quantile(0.5), P99: quantile(0.99), Max: slices.Max(seconds)}
	return r.awaitReady(ctx, bmcs, func(phaseCounts) bool { return true })
}

// timeLate polls for the machine, since the time that the service stores comes before its commit.
func (r *run) timeLate(ctx context.Context, host *sim.BMC) (time.Duration, error) {
	group := withDPUs(host)
	for _, b := range group {
		b.Plug()
	}
	// probed is the last reply that surely came before the commit. A later reply may belong to init.
	var probed time.Time
	for began := time.Now(); time.Since(began) < r.patience(); {
		replied := slices.MaxFunc(column.Of(group, (*sim.BMC).LastReply), time.Time.Compare)
		created, err := r.exists(ctx, `SELECT FROM machines WHERE bmc_mac = $1::text::macaddr`, host.MAC.String())
		if err != nil {
			return 0, err
		}
		if created {
			if probed.IsZero() {
				probed = began // This process stalled, and saw no reply in time.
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

// groups sorts the BMCs by their part in a run.
type groups struct {
	// healthy are the BMCs whose ingestion is timed. impaired are the other BMCs that are on
	// from the start: the hanging, the slow, those that need the bad image, and all that share a host with them.
	healthy, impaired []*sim.BMC
	hanging, badImage []*sim.BMC
	// slow and late are hosts' BMCs.
	slow, late []*sim.BMC
}

// newGroups gives the fleet its faults, and unplugs and excludes the late hosts.
func newGroups(fleet *sim.Fleet, opts Options) (g groups, _ error) {
	g.late = fleet.Hosts()[opts.Fleet.Hosts:][:opts.Late]
	for _, b := range withDPUs(g.late...) {
		b.SetFaults(sim.Faults{Unplugged: true})
		fleet.SetExcluded(true, b)
	}
	hosts, bmcs := fleet.Hosts(), fleet.BMCs()
	if opts.Slow > len(hosts) {
		return g, fmt.Errorf("--slow is %d, and there are only %d hosts", opts.Slow, len(hosts))
	}
	impaired := map[*sim.BMC]bool{}
	isImpaired := func(b *sim.BMC) bool { return impaired[b] }
	impair := func(bmcs []*sim.BMC) {
		for _, b := range bmcs {
			impaired[b] = true
		}
	}
	g.slow = hosts[:opts.Slow]
	for _, b := range g.slow {
		b.SetFaults(sim.Faults{Latency: opts.SlowLatency})
	}
	impair(withDPUs(g.slow...))
	// No BMC of a slow host hangs, or the host could never be created.
	others := slices.DeleteFunc(slices.Clone(bmcs), isImpaired)
	random := rand.New(rand.NewPCG(opts.Fleet.Seed, 1))
	random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	g.hanging = others[:min(len(others), int(math.Round(opts.Hanging*float64(len(bmcs)))))]
	for _, b := range g.hanging {
		b.SetFaults(sim.Faults{Hang: true})
	}
	impair(g.hanging)
	g.badImage = slices.DeleteFunc(slices.Clone(bmcs), func(b *sim.BMC) bool { return !b.NeedsBadImage() })
	impair(g.badImage)
	for _, host := range hosts {
		if group := withDPUs(host); slices.ContainsFunc(group, isImpaired) {
			impair(group)
		}
	}
	g.impaired, g.healthy = slices.Collect(maps.Keys(impaired)), slices.DeleteFunc(bmcs, isImpaired)
	if len(g.healthy) == 0 {
		return g, errors.New("--hanging, --slow and --bad-image leave no healthy host to time")
	}
	return g, nil
}

func withDPUs(hosts ...*sim.BMC) (bmcs []*sim.BMC) {
	for _, host := range hosts {
		bmcs = append(append(bmcs, host), host.DPUs...)
	}
	return bmcs
}
