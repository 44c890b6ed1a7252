package addresscheck

import (
	"context"
	"net/netip"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store"
)

func listing(n int, since time.Time) (free []store.FreeAddress) {
	for i := range int64(n) {
		free = append(free, store.FreeAddress{IP: config.ValueAddr(127<<24 + i), Since: since})
	}
	return free
}

func noneInUse(netip.Addr) bool { return false }

func checkedStock(n int, now time.Time) *stock {
	s := &stock{idle: n}
	s.record(s.update(listing(n, now), n, now), noneInUse, now)
	return s
}

func TestOnlyAddressesWithAGoodCheckAreTaken(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s, free := &stock{idle: 4}, listing(4, now)
	due := s.update(free, 4, now)
	span := store.FreeSpan{Span: config.Span{First: 127 << 24, Last: 128 << 24}, Since: now}
	if got := s.take(span, 1, now); len(got) > 0 {
		t.Errorf("took %v before its probe ended", got)
	}
	s.record(due, func(ip netip.Addr) bool { return ip == free[0].IP }, now)
	if got := s.take(span, 1, now); len(got) != 1 || got[0] != config.AddrValue(free[1].IP) {
		t.Errorf("took %v, want the lowest silent address", got)
	}
	if got := s.take(store.FreeSpan{Span: span.Span, Since: now.Add(time.Second)}, 1, now); len(got) > 0 {
		t.Errorf("took %v, which has left the pool and come back since its check", got)
	}
	if got := s.take(span, 1, now.Add(goodFor)); len(got) > 0 {
		t.Errorf("took %v with a check that has lapsed", got)
	}
}

func TestAnIdleStockNeverLapses(t *testing.T) {
	t.Parallel()
	start := time.Now()
	s, probes := checkedStock(4, start), 0
	for now := start; now.Sub(start) < 10*recheckAfter; now = now.Add(time.Second) {
		var due []*candidate
		if n := s.wanted(now); n > 0 {
			due = s.update(listing(n, start), n, now)
		}
		if n := s.ready(now.Add(probeTime)); n != 4 {
			t.Fatalf("after %s, %d addresses are ready", now.Sub(start), n)
		}
		s.record(due, noneInUse, now)
		probes += len(due)
	}
	if probes > 4*10 {
		t.Errorf("it took %d probes", probes)
	}
}

func TestAnAddressThatLeftThePoolAndCameBackIsCheckedAgain(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s := checkedStock(1, now)
	due := s.update(listing(1, now.Add(time.Second)), 1, now)
	if n := s.ready(now); len(due) != 1 || n != 0 {
		t.Errorf("%d are due for a probe, and %d are ready", len(due), n)
	}
}

func TestTheStockGrowsWithDemandAndShrinksAfter(t *testing.T) {
	t.Parallel()
	now := time.Now()
	s := checkedStock(32, now)
	s.ask(3000, now)
	if n := s.wanted(now); n < 3000 {
		t.Errorf("a burst of 3000 has %d checked", n)
	}
	s.ask(1_000_000, now)
	if n := s.wanted(now); n != largestStock {
		t.Errorf("a flood has %d checked", n)
	}
	if n := s.wanted(now.Add(2 * time.Minute)); n != 32 {
		t.Errorf("afterwards it keeps %d checked", n)
	}
}

func TestOnlyAttachedSegmentsWaitForTheNeighbourTable(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(1000, 100)
		tryRound := func(attached bool) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			release, err := b.acquire(ctx, b.round, attached)
			if err == nil {
				release()
			}
			return err
		}
		first, second, routed := tryRound(true), tryRound(true), tryRound(false)
		if first != nil || second == nil || routed != nil {
			t.Errorf("the first round gets %v, the second %v, and one behind a router %v", first, second, routed)
		}
		time.Sleep(resolveTime)
		if err := tryRound(true); err != nil {
			t.Errorf("once ARP has given up: %v", err)
		}
	})
}

func TestTroubleOnThisMachineIsNotSilence(t *testing.T) {
	t.Parallel()
	for cause, want := range map[error]struct {
		how    answers
		failed bool
	}{
		syscall.ECONNREFUSED:  {how: refused},
		syscall.EHOSTUNREACH:  {},
		syscall.ETIMEDOUT:     {},
		syscall.EMFILE:        {failed: true},
		syscall.ENOBUFS:       {failed: true},
		syscall.EADDRNOTAVAIL: {failed: true},
	} {
		if how, err := meaningOf(os.NewSyscallError("connect", cause)); how != want.how || (err != nil) != want.failed {
			t.Errorf("%v means %q, with the error %v", cause, how, err)
		}
	}
}
