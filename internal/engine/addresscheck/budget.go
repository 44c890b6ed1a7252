package addresscheck

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	mostSockets = 8192
	// largestRound is how many addresses are probed together, and become ready together.
	largestRound = 256
	// resolveTime is how long the kernel keeps trying ARP for an address, during which its entry cannot be evicted.
	resolveTime = 3200 * time.Millisecond
	// stockNeighbourLimit is Linux's default for net.ipv4.neigh.default.gc_thresh3.
	stockNeighbourLimit = 1024
)

// budget keeps probes to an eighth of the process's open files, and a quarter of the kernel's neighbour
// table. Were that table to overflow, the machine could reach no new neighbour, not even its database.
type budget struct {
	round               int
	sockets, neighbours *semaphore.Weighted
}

// processBudget is shared by all checkers, because they share the open files and the neighbour table.
var processBudget = sync.OnceValue(func() *budget {
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // if this fails, the usual limit is assumed
	return newBudget(int(min(files.Cur/8, mostSockets)), neighbourLimit()/4)
})

func newBudget(sockets, neighbours int) *budget {
	sockets, neighbours = max(sockets, 1), max(neighbours, 1)
	return &budget{
		round:   min(largestRound, sockets, neighbours),
		sockets: semaphore.NewWeighted(int64(sockets)), neighbours: semaphore.NewWeighted(int64(neighbours)),
	}
}

// acquire waits until n addresses, at most a round, may be probed. Only a directly attached segment
// needs neighbour entries. They go back to the budget once the kernel has given up on them.
func (b *budget) acquire(ctx context.Context, n int, attached bool) (release func(), _ error) {
	var entries int64
	if attached {
		entries = int64(n)
		if err := b.neighbours.Acquire(ctx, entries); err != nil {
			return nil, err
		}
	}
	if err := b.sockets.Acquire(ctx, int64(n)); err != nil {
		b.neighbours.Release(entries)
		return nil, err
	}
	time.AfterFunc(resolveTime, func() { b.neighbours.Release(entries) })
	return func() { b.sockets.Release(int64(n)) }, nil
}

// isAttached reports whether this machine has an interface on the segment. In doubt it says yes.
func isAttached(segment netip.Prefix) bool {
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool {
		link, err := netip.ParsePrefix(a.String())
		return err == nil && link.Overlaps(segment)
	})
}
