package bench

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/muster/muster/internal/lab/sim"
)

// cast says which part each BMC plays in a run.
type cast struct {
	// healthy are the BMCs whose ingestion is timed. troubled are the rest of those that are on
	// from the start: the hanging and the slow, and all that share a host with one.
	healthy, troubled []*sim.BMC
	hanging           []*sim.BMC
	// slow and late are hosts' BMCs.
	slow, late []*sim.BMC
}

// newCast gives the fleet its faults, and sets the late hosts aside, unplugged.
func newCast(fleet *sim.Fleet, opts Options) (c cast, _ error) {
	c.late = fleet.Hosts()[opts.Fleet.Hosts:][:opts.Late]
	for _, b := range withDPUs(c.late...) {
		b.SetFaults(sim.Faults{Unplugged: true})
		fleet.SetAside(true, b)
	}
	hosts, bmcs := fleet.Hosts(), fleet.BMCs()
	if opts.Slow > len(hosts) {
		return c, fmt.Errorf("--slow is %d, and there are only %d hosts", opts.Slow, len(hosts))
	}
	troubled := map[*sim.BMC]bool{}
	mark := func(bmcs []*sim.BMC) {
		for _, b := range bmcs {
			troubled[b] = true
		}
	}
	c.slow = hosts[:opts.Slow]
	for _, b := range c.slow {
		b.SetFaults(sim.Faults{Latency: opts.SlowLatency})
	}
	mark(withDPUs(c.slow...))
	// No BMC of a slow host hangs, or it could never get in.
	others := slices.DeleteFunc(slices.Clone(bmcs), func(b *sim.BMC) bool { return troubled[b] })
	rand.New(rand.NewPCG(opts.Fleet.Seed, 1)).Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	c.hanging = others[:min(len(others), int(math.Round(opts.Hanging*float64(len(bmcs)))))]
	for _, b := range c.hanging {
		b.SetFaults(sim.Faults{Hang: true})
	}
	mark(c.hanging)
	for _, host := range hosts {
		if group := withDPUs(host); slices.ContainsFunc(group, func(b *sim.BMC) bool { return troubled[b] }) {
			mark(group)
		}
	}
	for _, b := range bmcs {
		if troubled[b] {
			c.troubled = append(c.troubled, b)
		} else {
			c.healthy = append(c.healthy, b)
		}
	}
	if len(c.healthy) == 0 {
		return c, errors.New("--hanging and --slow leave no healthy host to time")
	}
	return c, nil
}

func withDPUs(hosts ...*sim.BMC) (bmcs []*sim.BMC) {
	for _, host := range hosts {
		bmcs = append(append(bmcs, host), host.DPUs...)
	}
	return bmcs
}
