// Package addresscheck gives out only addresses that no device is using.
//
// A Checker probes each segment's lowest free addresses ahead of need. Those that stay silent form a
// stock, from which addresses are allocated without a wait. Those that answer leave the pool until they
// fall silent. The stock is in memory only, so no check outlives a restart or travels in a backup.
//
// Begin with checker.go. segment.go refills the stock of stock.go, using probe.go and connect.go.
package addresscheck

import (
	"context"
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// Checked reports whether a segment's addresses are checked. Muster checks the addresses
// that it chooses itself, except on loopback, where every address answers.
func Checked(n config.Network) bool {
	return n.Allocation == config.Dynamic && !n.ExternalDHCP && !n.Prefix.Addr().IsLoopback()
}

// Checker allocates addresses. It holds the segments that are checked, by name.
type Checker map[string]*segment

// Start returns a Checker for the named segments, which checks addresses until ctx ends or stop is called.
func Start(ctx context.Context, env *worker.Env, names []string) (c Checker, stop func()) {
	unchecked := func(name string) bool { return !Checked(env.Config.Networks[name]) }
	names = slices.DeleteFunc(slices.Clone(names), unchecked)
	c = Checker{}
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	for _, name := range names {
		s := &segment{
			env: env, log: env.Log.With(zap.String("segment", name)), budget: processBudgets()[env.OnlyDHCP],
			name: name, network: env.Config.Networks[name],
			stock: &stock{idle: idleStock(len(names)), asked: pace.NewSignal()},
		}
		c[name] = s
		wg.Go(func() { s.keepStocked(ctx) })
		wg.Go(func() { s.watchOccupied(ctx) })
	}
	return c, func() {
		cancel()
		wg.Wait()
	}
}

// Allocate gives each MAC, none of which may have an address, one from the segment, and holds it until
// the given time. It never waits for a probe. MACs left out of the result found the segment full,
// unless checking is true: then it has free addresses that are still to be checked, or that another transaction holds.
func (c Checker) Allocate(
	ctx context.Context, tx *store.Tx, name string, macs []inventory.MAC, until time.Time,
) (given map[inventory.MAC]netip.Addr, checking bool, err error) {
	s := c[name]
	if s == nil || s.goesUnchecked() {
		return tx.Allocate(ctx, name, macs, until)
	}
	if len(macs) == 0 {
		return nil, false, nil
	}
	if choice, stocked := s.stock.ask(len(macs), time.Now()); stocked {
		given, err = tx.AllocateChosen(ctx, name, macs, choice, until)
	}
	if err != nil || len(given) == len(macs) {
		return given, false, err
	}
	s.stock.fellShort(time.Now())
	checking, err = tx.FreeExists(ctx, string(store.SegmentPool(name)))
	return given, checking, err
}

// Obstacle says why none of a segment's addresses can be checked, or is empty if they can.
func (c Checker) Obstacle(name string) string {
	s := c[name]
	if s == nil {
		return ""
	}
	if o := s.obstacle.Load(); o != nil && o.total {
		return o.text
	}
	return ""
}

// Lifetime returns how long a check of one of a segment's addresses counts, or zero if the segment is not checked.
func (c Checker) Lifetime(name string) time.Duration {
	if c[name] == nil {
		return 0
	}
	return goodFor
}

// Ready returns for how many MACs it is worth calling Allocate: they would get an address, or find the segment full.
func (c Checker) Ready(name string) int {
	s := c[name]
	if s == nil || s.goesUnchecked() {
		return math.MaxInt
	}
	return s.stock.ready(time.Now())
}
