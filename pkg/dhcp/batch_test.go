package dhcp

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

const lostRelay = "127.9.0.1"

func TestALargeRoundOfChecksIsReleasedInParts(t *testing.T) {
	t.Parallel()
	w, now := newWaitingRoom(), time.Now()
	for i := range mostReleased + 1 {
		w.add(&exchange{request: &request{mac: inventory.MAC{2, 0, 0, 0, 0, byte(i)}, arrived: now}})
	}
	for _, want := range []int{mostReleased, 1} {
		if retry, _ := w.release(func(string) int { return 1000 }, now); len(retry) != want {
			t.Errorf("released %d packets, want %d", len(retry), want)
		}
	}
}

func TestCopiesThroughTwoRelaysDoNotEndABatch(t *testing.T) {
	t.Parallel()
	const clients = 3
	cfg := siteConfig(t)
	for name, relays := range map[string][]string{
		"both in the segment":      {oob, "127.64.0.2"},
		"the first in no segment":  {lostRelay, oob},
		"the second in no segment": {oob, lostRelay},
	} {
		queue := make(chan *request, clients*len(relays))
		for n := range clients {
			for _, relay := range relays {
				r := packet{kind: msgDiscover, giaddr: relay}.request(t)
				r.mac[5], r.arrived = byte(1+n), noon
				queue <- r
			}
		}
		batch, next := gather(cfg, <-queue, queue, noon, func(*request, outcome) {})
		if len(batch) != clients || next != nil {
			t.Errorf("%s: a batch of %d, want all %d clients", name, len(batch), clients)
		}
		for _, x := range batch {
			if x.segment.name != "oob" {
				t.Errorf("%s: the copy through %s was kept", name, x.relay)
			}
		}
	}
}

func TestABatchTakesEachMACOnce(t *testing.T) {
	t.Parallel()
	cfg, discover := siteConfig(t), packet{kind: msgDiscover, giaddr: oob}
	for name, c := range map[string]struct {
		second packet
		age    time.Duration
		want   outcome
	}{
		"a retransmission":     {discover, 0, duplicate},
		"a stale one":          {discover, 2 * staleAfter, overload},
		"the next message":     {packet{kind: msgRequest, giaddr: oob}, 0, ""},
		"for another server":   {packet{kind: msgRequest, giaddr: oob, server: "127.0.0.2"}, 0, otherServer},
		"via an unknown relay": {packet{kind: msgDiscover, giaddr: lostRelay}, 0, noSegment},
	} {
		first, second := discover.request(t), c.second.request(t)
		first.arrived, second.arrived = noon, noon.Add(-c.age)
		queue := make(chan *request, 1)
		queue <- second
		var leftOut *request
		var why outcome
		batch, next := gather(cfg, first, queue, noon, func(r *request, o outcome) { leftOut, why = r, o })
		if why != c.want || (leftOut == first) != (why == duplicate) || (next == second) != (why == "") || len(batch) != 1 {
			t.Errorf("%s: %q with a batch of %d, want %q", name, why, len(batch), c.want)
		}
	}
}

func TestAFloodKeepsNoKnownHardwareWaiting(t *testing.T) {
	t.Parallel()
	room, start := newWaitingRoom(), time.Now()
	arrive := func(n int, known bool) *exchange {
		r := &request{mac: inventory.MAC{2, 0, 0, 0, byte(n >> 8), byte(n)}, arrived: start.Add(time.Duration(n))}
		return &exchange{request: r, client: client{tracked: known}}
	}
	first := arrive(0, false)
	room.add(first)
	for n := 1; n < maxWaiting; n++ {
		room.add(arrive(n, false))
	}
	bmc := arrive(maxWaiting+1, true)
	if room.add(arrive(maxWaiting, false)) || !room.add(bmc) {
		t.Fatal("a full room must refuse a newcomer, and take known hardware")
	}
	retry, expired := room.release(func(string) int { return 2 }, start)
	if !slices.Equal(retry, []*exchange{bmc, first}) || len(expired) > 0 {
		t.Errorf("two addresses released %d packets, or the wrong ones, and %d expired", len(retry), len(expired))
	}
	retry, expired = room.release(func(string) int { return 0 }, start.Add(2*staleAfter))
	if len(retry) > 0 || len(expired) != maxWaiting-1 || len(room.byMAC) > 0 {
		t.Errorf("later, %d are retried, %d expired and %d left", len(retry), len(expired), len(room.byMAC))
	}
}
