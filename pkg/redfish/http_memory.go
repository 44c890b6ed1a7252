package redfish

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// errCrowded means that a client was refused memory, because other BMCs' replies had taken it.
var errCrowded = errors.New("too many large replies are being read at once")

// sharedMemory bounds what BMCs can make this process hold, however many clients it has.
var sharedMemory = newMemoryPool(sharedMemoryBytes, evictionAge)

// memoryPool hands out the memory that clients need beyond ownMemoryBytes. A weighted semaphore
// would not do, because a client asks for more while it holds some. Three rules keep the pool moving:
//
//   - The smallest need is served first, and a quarter of the pool is kept for small needs.
//   - One client at a time may overdraw the pool, so clients that each hold half a reply cannot deadlock.
//   - While clients wait, those that have held the most for too long are evicted.
type memoryPool struct {
	limit       int
	evictionAge time.Duration

	mu sync.Mutex
	// used is the sum of what the holders are charged. The overdrawn share is not among them.
	used      int
	holders   map[*memoryShare]bool
	overdrawn *memoryShare
	// waiters is sorted by need.
	waiters      []*memoryWaiter
	lastEviction time.Time
}

// memoryShare is one client's account with the pool.
type memoryShare struct {
	pool *memoryPool
	// charged changes under the pool's lock, and only during a call by the share's own client.
	charged int
	// since is when charged last rose from zero.
	since time.Time
	// lease ends when the share is evicted.
	lease context.Context
	evict context.CancelFunc
}

type memoryWaiter struct {
	share   *memoryShare
	need    int
	since   time.Time
	granted chan struct{}
}

func newMemoryPool(limit int, evictionAge time.Duration) *memoryPool {
	return &memoryPool{limit: limit, evictionAge: evictionAge, holders: map[*memoryShare]bool{}}
}

func (p *memoryPool) newShare() *memoryShare {
	s := &memoryShare{pool: p}
	s.lease, s.evict = context.WithCancel(context.Background())
	return s
}

func (s *memoryShare) evicted() bool { return s.lease.Err() != nil }

// renew lets an evicted share be used again, once its client has dropped what it held.
func (s *memoryShare) renew() {
	if !s.evicted() {
		return
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.lease, s.evict = context.WithCancel(context.Background())
}

// shrink gives back what the share holds beyond size.
func (s *memoryShare) shrink(size int) {
	need := max(size-ownMemoryBytes, 0)
	if need >= s.charged {
		return
	}
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.overdrawn == s && (need == 0 || p.used+need <= p.limit) {
		p.overdrawn, s.charged = nil, 0
	}
	p.charge(s, need)
	p.serveWaiters()
}

// grow waits until the share may hold size bytes. It returns errCrowded if the share is
// evicted, or if ctx ends first.
func (s *memoryShare) grow(ctx context.Context, size int) error {
	need := size - ownMemoryBytes
	if need <= s.charged {
		return nil
	}
	p := s.pool
	w := p.join(s, need)
	if w == nil {
		return nil
	}
	ticker := time.NewTicker(p.evictionAge / 8)
	defer ticker.Stop()
	for {
		select {
		case <-w.granted:
			return nil
		case now := <-ticker.C:
			p.makeRoom(now)
		case <-s.lease.Done():
			p.leave(w)
			return errCrowded
		case <-ctx.Done():
			p.leave(w)
			return errCrowded
		}
	}
}

// join charges the share at once and returns nil, or else puts it in line.
func (p *memoryPool) join(s *memoryShare, need int) *memoryWaiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.overdrawn == s || p.fits(s, need) {
		p.charge(s, need)
		return nil
	}
	w := &memoryWaiter{share: s, need: need, since: time.Now(), granted: make(chan struct{})}
	behindEquals, _ := slices.BinarySearchFunc(p.waiters, need+1, func(w *memoryWaiter, n int) int {
		return cmp.Compare(w.need, n)
	})
	p.waiters = slices.Insert(p.waiters, behindEquals, w)
	p.serveWaiters()
	return w
}

func (p *memoryPool) leave(w *memoryWaiter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removeWaiter(w)
}

func (p *memoryPool) removeWaiter(w *memoryWaiter) {
	if i := slices.Index(p.waiters, w); i >= 0 {
		p.waiters = slices.Delete(p.waiters, i, i+1)
	}
}

func (p *memoryPool) fits(s *memoryShare, need int) bool {
	limit := p.limit
	if need > smallNeedBytes {
		limit -= limit / 4
	}
	return p.used-s.charged+need <= limit
}

func (p *memoryPool) charge(s *memoryShare, need int) {
	was := s.charged
	s.charged = need
	if p.overdrawn == s {
		return
	}
	p.used += need - was
	switch {
	case need == 0:
		delete(p.holders, s)
	case was == 0:
		p.holders[s], s.since = true, time.Now()
	}
}

// serveWaiters grants what fits. The overdraft goes to the longest wait, so no need is too large to be served.
func (p *memoryPool) serveWaiters() {
	for len(p.waiters) > 0 {
		w := p.waiters[0]
		if !p.fits(w.share, w.need) {
			if p.overdrawn != nil {
				return
			}
			w = slices.MinFunc(p.waiters, func(a, b *memoryWaiter) int { return a.since.Compare(b.since) })
			p.charge(w.share, 0)
			p.overdrawn = w.share
		}
		p.charge(w.share, w.need)
		p.removeWaiter(w)
		close(w.granted)
	}
}

// makeRoom evicts for the waiters' sake, largest holder first. A holder of less than the
// average is never evicted, so an ordinary BMC may be as slow as it likes.
func (p *memoryPool) makeRoom(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.lastEviction) < p.evictionAge/8 {
		return
	}
	p.lastEviction = now
	wanted := 0
	for _, w := range p.waiters {
		wanted += w.need - w.share.charged
	}
	wanted = min(wanted, p.limit/2)

	var candidates []*memoryShare
	for s := range p.holders {
		if !s.evicted() && now.Sub(s.since) >= p.evictionAge && s.charged >= p.used/len(p.holders) {
			candidates = append(candidates, s)
		}
	}
	slices.SortFunc(candidates, func(a, b *memoryShare) int { return cmp.Compare(b.charged, a.charged) })
	for _, s := range candidates {
		if wanted <= 0 {
			return
		}
		s.evict()
		wanted -= s.charged
	}
}

// footprint estimates the memory that a BMC's data takes in one client, and keeps the
// client's share of the pool at that size.
type footprint struct {
	share *memoryShare
	// connection is for the certificates of the open connection.
	connection int
	// replies is for the replies that have not been released.
	replies int
	// decoded is for the values that the current call has taken out of its replies.
	decoded int
}

func (f *footprint) total() int { return f.connection + f.replies + f.decoded }

// hasRoom reports whether extra more bytes may be held without asking the pool.
func (f *footprint) hasRoom(extra int) bool { return f.total()+extra <= ownMemoryBytes+f.share.charged }

// reserve waits until extra more bytes may be held.
func (f *footprint) reserve(ctx context.Context, extra int) error {
	return f.share.grow(ctx, f.total()+extra)
}

// settle gives back whatever was reserved and is not held.
func (f *footprint) settle() { f.share.shrink(f.total()) }

// hold counts a reply, for which room has been reserved.
func (f *footprint) hold(r *reply) {
	r.footprint = f
	f.replies += r.size
}

// release counts only what was decoded from a reply, in place of the reply itself.
func (f *footprint) release(r *reply) {
	f.replies = max(f.replies-r.size, 0) // a reply may outlive the call that counted it
	f.decoded += min(r.doc.copied, len(r.doc.data)) + r.members*bytesPerMember
	f.settle()
}

// restart begins a new call, which inherits only the kept reply, if there is one.
func (f *footprint) restart(kept *reply) {
	f.replies, f.decoded = 0, 0
	if kept != nil {
		f.replies = kept.size
	}
	f.settle()
	f.share.renew()
}
