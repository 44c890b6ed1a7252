package api

import (
	"errors"
	"net/netip"
	"testing"
	"time"
)

// stillClients are clients whose time moves only when the test says.
type stillClients struct {
	*clients

	t     *testing.T
	clock time.Time
}

func newStillClients(t *testing.T) *stillClients {
	cs := &stillClients{t: t, clock: time.Now()}
	cs.clients = newClients(func() time.Time { return cs.clock })
	return cs
}

func (cs *stillClients) want(want error, times int, from string, who role, guessed bool) {
	cs.t.Helper()
	for i := range times {
		leave, err := cs.admit(origin(from), who, guessed)
		if !errors.Is(err, want) {
			cs.t.Fatalf("request %d from %s got %v, want %v", i+1, from, err, want)
		}
		if err == nil {
			leave()
		}
	}
}

const here, there = "127.0.0.1:1", "127.0.0.2:1"

func TestRateIsPerAddressAndRole(t *testing.T) {
	t.Parallel()
	cs := newStillClients(t)
	cs.want(nil, requestBurst, here, reader, false)
	cs.want(errTooFast, 1, "[::ffff:127.0.0.1]:2", reader, false)
	cs.want(nil, 1, here, admin, false)
	cs.want(nil, 1, there, reader, false)
	cs.clock = cs.clock.Add(time.Second)
	cs.want(nil, requestsPerSecond, here, reader, false)
	cs.want(errTooFast, 1, here, reader, false)

	cs.want(nil, requestBurst, "[2001:db8::1]:1", reader, false)
	cs.want(errTooFast, 1, "[2001:db8::2]:1", reader, false)
	cs.want(nil, 1, "[2001:db8:0:1::1]:1", reader, false)
}

func TestGuessingHidesARightGuessAndLocksNoHolderOut(t *testing.T) {
	t.Parallel()
	cs := newStillClients(t)
	cs.want(nil, 1, here, reader, false)
	cs.want(nil, guessBurst, here, anonymous, true)
	cs.want(errGuessing, 1, here, anonymous, true)
	cs.want(errGuessing, 1, here, admin, false)
	cs.want(nil, 1, here, reader, false)
	cs.want(nil, 1, here, anonymous, false)
	cs.want(nil, 1, there, admin, false)
	cs.clock = cs.clock.Add(time.Second)
	cs.want(nil, 1, here, admin, false)
}

func TestRequestsUnderWayAreBounded(t *testing.T) {
	t.Parallel()
	cs := newStillClients(t)
	var leave func()
	for range maxInFlight {
		leave, _ = cs.admit(origin(here), reader, false)
	}
	cs.want(errTooMany, 1, here, reader, false)
	leave()
	cs.want(nil, 1, here, reader, false)
}

func TestClientsAreForgotten(t *testing.T) {
	t.Parallel()
	cs := newStillClients(t)
	for i, addr := 0, netip.MustParseAddr("127.1.0.0"); i < 2*maxClients; i, addr = i+1, addr.Next() {
		cs.want(nil, 1, netip.AddrPortFrom(addr, 1).String(), anonymous, true)
	}
	if n := cs.recent.Len(); n != maxClients {
		t.Errorf("%d are remembered, want %d", n, maxClients)
	}
}
