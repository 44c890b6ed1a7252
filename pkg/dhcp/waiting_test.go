package dhcp

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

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
