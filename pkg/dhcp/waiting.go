package dhcp

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

const (
	// retryEvery is how often a shard with waiting packets sees whether they can be served.
	retryEvery = 25 * time.Millisecond
	// mostWaiting bounds each standing in a shard by itself, so that a flood crowds out only its own kind.
	mostWaiting = 4096
)

// waitingRoom holds the packets that a shard cannot answer yet, one for each MAC, so that they
// hold up no others. Those are mostly DISCOVERs of a burst that has outrun the checked addresses.
type waitingRoom struct {
	byMAC  map[inventory.MAC]*exchange
	counts [newcomer + 1]int
}

func newWaitingRoom() *waitingRoom { return &waitingRoom{byMAC: map[inventory.MAC]*exchange{}} }

// add reports whether there was room. The MAC must not be waiting already.
func (w *waitingRoom) add(x *exchange) bool {
	if w.counts[x.standing] == mostWaiting {
		return false
	}
	w.byMAC[x.mac] = x
	w.counts[x.standing]++
	return true
}

// remove returns the MAC's packet, or nil if it has none here.
func (w *waitingRoom) remove(mac inventory.MAC) *exchange {
	x := w.byMAC[mac]
	if x != nil {
		delete(w.byMAC, mac)
		w.counts[x.standing]--
	}
	return x
}

// release removes the packets that are worth another try, and those that are too old for one. Ready says
// how many of a segment's clients can be served. Known hardware comes first, and then whoever asked first.
func (w *waitingRoom) release(ready func(segment string) int, now time.Time) (retry, expired []*exchange) {
	places := map[string]int{}
	for _, x := range w.byMAC {
		if _, asked := places[x.segment.name]; !asked {
			places[x.segment.name] = ready(x.segment.name)
		}
		switch {
		case now.Sub(x.arrived) > stale:
			expired = append(expired, w.remove(x.mac))
		case x.current.IsValid() || places[x.segment.name] > 0:
			retry = append(retry, x)
		}
	}
	slices.SortFunc(retry, func(a, b *exchange) int {
		return cmp.Or(cmp.Compare(a.standing, b.standing), a.arrived.Compare(b.arrived))
	})
	chosen := retry[:0]
	for _, x := range retry {
		// A renewal names its own address, and needs none of the checked ones.
		if !x.current.IsValid() {
			if places[x.segment.name] == 0 {
				continue
			}
			places[x.segment.name]--
		}
		chosen = append(chosen, w.remove(x.mac))
	}
	return chosen, expired
}
