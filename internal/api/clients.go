package api

import (
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

var (
	errGuessing = errors.New("too many wrong tokens have come from this address")
	errTooFast  = fmt.Errorf("this client has sent more than %d requests a second", requestsPerSecond)
	errTooMany  = fmt.Errorf("this client already has %d requests under way", maxInFlight)
)

// clients limits what each address may ask. It forgets the address that has been quiet longest.
type clients struct {
	now func() time.Time

	mu     sync.Mutex
	recent *simplelru.LRU[netip.Addr, *clientBudgets]
}

// clientBudgets has a budget for each role, so that behind one proxy no one can spend the admin's.
type clientBudgets struct {
	guesses *rate.Limiter
	budgets [roleCount]budget
}

type budget struct {
	// requests is nil until the address has been let in with this role.
	requests *rate.Limiter
	inFlight int
}

func newClients(now func() time.Time) *clients {
	recent, _ := simplelru.NewLRU[netip.Addr, *clientBudgets](maxClients, nil) // it fails only on a size below 1
	return &clients{now: now, recent: recent}
}

// admit counts a request, which must call leave when it ends.
func (cs *clients) admit(from netip.Addr, who role, guessed bool) (leave func(), _ error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, ok := cs.recent.Get(from)
	if !ok {
		c = &clientBudgets{guesses: rate.NewLimiter(guessesPerSecond, guessBurst)}
		cs.recent.Add(from, c)
	}
	now, b := cs.now(), &c.budgets[who]
	if guessed && !c.guesses.AllowN(now, 1) {
		return nil, errGuessing
	}
	if b.requests == nil {
		// A right guess must look like a wrong guess. Only a token that the address has shown
		// before passes, so that a neighbour's guesses do not lock its holder out.
		if who != anonymous && c.guesses.TokensAt(now) < 1 {
			return nil, errGuessing
		}
		b.requests = rate.NewLimiter(requestsPerSecond, requestBurst)
	}
	switch {
	case b.inFlight == maxInFlight:
		return nil, errTooMany
	case !b.requests.AllowN(now, 1):
		return nil, errTooFast
	}
	b.inFlight++
	return func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		b.inFlight--
	}, nil
}

// origin returns a client's address, or for IPv6 its /64, all of which one machine can use.
func origin(remote string) netip.Addr {
	addrPort, _ := netip.ParseAddrPort(remote) // a TCP peer always has one
	addr := addrPort.Addr().Unmap()
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}
