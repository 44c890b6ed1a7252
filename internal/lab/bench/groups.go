package bench

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/muster/muster/internal/lab/sim"
)

// groups sorts the BMCs by their part in a run.
type groups struct {
	// healthy are the BMCs whose ingestion is timed. impaired are the other BMCs that are on
	// from the start: the hanging, the slow, and all that share a host with them.
	healthy, impaired []*sim.BMC
	hanging           []*sim.BMC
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
	others := slices.DeleteFunc(slices.Clone(bmcs), func(b *sim.BMC) bool { return impaired[b] })
	random := rand.New(rand.NewPCG(opts.Fleet.Seed, 1))
	random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	g.hanging = others[:min(len(others), int(math.Round(opts.Hanging*float64(len(bmcs)))))]
	for _, b := range g.hanging {
		b.SetFaults(sim.Faults{Hang: true})
	}
	impair(g.hanging)
	for _, host := range hosts {
		if group := withDPUs(host); slices.ContainsFunc(group, func(b *sim.BMC) bool { return impaired[b] }) {
			impair(group)
		}
	}
	for _, b := range bmcs {
		if impaired[b] {
			g.impaired = append(g.impaired, b)
		} else {
			g.healthy = append(g.healthy, b)
		}
	}
	if len(g.healthy) == 0 {
		return g, errors.New("--hanging and --slow leave no healthy host to time")
	}
	return g, nil
}

func withDPUs(hosts ...*sim.BMC) (bmcs []*sim.BMC) {
	for _, host := range hosts {
		bmcs = append(append(bmcs, host), host.DPUs...)
	}
	return bmcs
}
