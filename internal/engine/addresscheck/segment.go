package addresscheck

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
)

const (
	// tick is how soon a stock that has run low is refilled. Looking at it takes no I/O.
	tick       = 50 * time.Millisecond
	retryAfter = time.Second
)

// segment checks the addresses of one network.
type segment struct {
	env     *worker.Env
	log     *zap.Logger
	budget  *budget
	name    string
	network config.Network
	stock   *stock

	hadNoRoute atomic.Bool
	obstacle   atomic.Pointer[obstacle]
}

// goesUnchecked reports whether the segment does without checks, because this machine has no route to it.
// That is usual for the hosts' own networks. An underlay waits instead, since logins are sent to its addresses.
func (s *segment) goesUnchecked() bool {
	return s.network.Type != config.Underlay && s.hadNoRoute.Load() && !s.routed()
}

func (s *segment) describeNoRoute() string {
	effect := "its addresses are leased unchecked"
	if s.network.Type == config.Underlay {
		effect = "its addresses cannot be checked, and new clients wait"
	}
	return fmt.Sprintf("there is no route to segment %s (%s), so %s: add a route", s.name, s.network.Prefix, effect)
}

func (s *segment) routed() bool { return hasRoute(s.network.Prefix.Addr().Next()) }

// obstacle is what keeps a segment's checks from working. The zero value is none.
type obstacle struct {
	text string
	// total says that no address can be checked at all.
	total bool
}

// note shows an obstacle in the status, and logs it once.
func (s *segment) note(o obstacle) {
	s.env.Notes.Set("address checks in "+s.name, o.text)
	last := s.obstacle.Swap(&o)
	if o.text != "" && (last == nil || *last != o) {
		s.log.Warn(o.text)
	}
}

func (s *segment) keepStocked(ctx context.Context) {
	var rounds sync.WaitGroup
	defer rounds.Wait()
	trouble := pace.NewTrouble(s.log, "list the addresses to check")
	for wait := time.Duration(0); pace.Sleep(ctx, wait); {
		wait = tick
		n := s.stock.wanted(time.Now())
		if n == 0 {
			if s.stock.atRest(time.Now()) {
				s.awaitDemand(ctx)
				wait = 0
			}
			continue
		}
		routed := s.routed()
		hadNoRoute := s.hadNoRoute.Swap(!routed)
		if !routed {
			s.note(obstacle{text: s.describeNoRoute(), total: true})
		} else if hadNoRoute {
			s.note(obstacle{})
		}
		if !routed || !trouble.OK(ctx, s.refill(ctx, n, &rounds)) {
			wait = retryAfter
		}
	}
}

// awaitDemand spares a segment at rest its ticks. It waits for a second at most.
func (s *segment) awaitDemand(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-s.stock.asked:
	case <-pace.Beat(time.Second):
	}
}

// refill lists the n lowest free addresses, and starts rounds of probes for those that are due.
func (s *segment) refill(ctx context.Context, n int, rounds *sync.WaitGroup) error {
	listed, err := s.env.Store.LowestFree(ctx, s.name, n)
	if err != nil {
		return err
	}
	listedAt := time.Now()
	due := s.stock.update(listed, n, listedAt)
	attached := len(due) > 0 && isAttached(s.network.Prefix)
	for round := range slices.Chunk(due, s.budget.round) {
		// After a long wait for the budget, the rest may no longer be needed.
		if time.Since(listedAt) > listEvery {
			s.stock.postpone(round)
			continue
		}
		release, err := s.budget.acquire(ctx, len(round), attached)
		if err != nil {
			return err
		}
		rounds.Go(func() {
			defer release()
			s.check(ctx, round)
		})
	}
	return nil
}

// check probes one round, and takes the addresses that answer out of the pool.
func (s *segment) check(ctx context.Context, round []*candidate) {
	ips := column.Of(round, func(c *candidate) netip.Addr { return c.IP })
	began := time.Now()
	inUse, ok := s.probe(ctx, ips)
	if !ok {
		pace.Sleep(ctx, retryAfter)
		s.stock.postpone(round)
		return
	}
	s.stock.record(round, inUse, began)
	var answered []store.FreeAddress
	for _, c := range round {
		if inUse(c.IP) {
			answered = append(answered, c.FreeAddress)
		}
	}
	if len(answered) == 0 {
		return
	}
	// Should this fail, the addresses are listed and probed again. They are not leased meanwhile.
	var occupied []netip.Addr
	err := s.env.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) (err error) {
		occupied, err = tx.RecordOccupied(ctx, s.name, answered)
		return err
	})
	if err == nil && len(occupied) > 0 {
		s.log.Warn("devices without a lease use these addresses, so they are not leased",
			zap.Stringers("addresses", occupied))
	}
}

// probe returns a test for the addresses that are in use, if the probes were sent. It shows any obstacle in the status.
func (s *segment) probe(ctx context.Context, ips []netip.Addr) (inUse func(netip.Addr) bool, sent bool) {
	// No device can have the control address. Whatever answers for it is a firewall or a
	// proxy, which would answer in the same way for every other address.
	control := s.network.Prefix.Addr()
	heard, err := probe(ctx, ips, control, s.env.Config.SiteExplorer.OverrideTargetPort)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err // without the address, which would make each round's failure look new
		}
		const format = "the addresses of segment %s cannot be checked, so new clients wait: %v"
		s.note(obstacle{text: fmt.Sprintf(format, s.name, err), total: true})
	case heard[control] != 0:
		text := fmt.Sprintf("something %s for %s, the network address of segment %s, so such answers cannot show "+
			"that an address is in use: let Muster through the firewall or proxy", heard[control], control, s.name)
		s.note(obstacle{text: text})
	default:
		s.note(obstacle{})
	}
	return func(ip netip.Addr) bool { return heard[ip]&^heard[control] != 0 }, err == nil
}

// silencesToVacate is how many checks in a row must get no answer before an occupied address is free again.
const silencesToVacate = 10

// watchOccupied returns occupied addresses to the pool once their devices have gone.
func (s *segment) watchOccupied(ctx context.Context) {
	// The checks are spread over ten minutes, in which a BMC can restart, or over a shorter lease.
	interval := min(s.env.Config.DHCP.LeaseTime.Duration, 10*time.Minute) / silencesToVacate
	pace.Every(ctx, max(interval/4, tick), s.log, "check the occupied addresses", func(ctx context.Context) error {
		for s.routed() {
			ips, err := s.env.Store.OccupiedClaim(ctx, s.name, interval.Seconds(), int32(s.budget.round))
			if err != nil || len(ips) == 0 {
				return err
			}
			if err := s.recheck(ctx, ips); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *segment) recheck(ctx context.Context, ips []netip.Addr) error {
	release, err := s.budget.acquire(ctx, len(ips), isAttached(s.network.Prefix))
	if err != nil {
		return err
	}
	inUse, ok := s.probe(ctx, ips)
	release()
	if !ok {
		return nil
	}
	answered := slices.DeleteFunc(slices.Clone(ips), func(ip netip.Addr) bool { return !inUse(ip) })
	var vacated []netip.Addr
	err = s.env.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		rows, err := tx.OccupiedCountSilences(ctx, answered, ips)
		var gone []netip.Addr
		for _, row := range rows {
			if row.Silences >= silencesToVacate {
				gone = append(gone, row.IP)
			}
		}
		if err != nil || len(gone) == 0 {
			return err
		}
		vacated, err = tx.Vacate(ctx, s.env.Config, gone)
		return err
	})
	if err == nil && len(vacated) > 0 {
		s.log.Info("these addresses no longer answer, and are free again", zap.Stringers("addresses", vacated))
	}
	return err
}
