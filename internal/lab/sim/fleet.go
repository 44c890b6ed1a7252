// Package sim simulates a site's BMCs: stateful Redfish services over HTTPS, behind a
// DHCP relay, all on loopback. It builds the hardware, so it knows the right answers, and
// it shares no parsing or pairing code with the service that it tests.
//
// Begin with [New] and [Fleet.Start]. handler.go follows a request to its answer, package
// model has the vendors' resources, and [Faults] lists what can be made to go wrong.
package sim

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/internal/lab/sim/relay"
	"github.com/muster/muster/pkg/inventory"
)

// Fleet is a simulated site. Its methods, and those of its BMCs, are safe for concurrent use.
type Fleet struct {
	opts   Options
	relay  *relay.Relay
	server *http.Server
	tls    *tls.Config
	// legacyTLS makes its RSA key on first use, since that is slow.
	legacyTLS func() *tls.Config

	// ctx ends at Close.
	ctx   context.Context
	stop  context.CancelFunc
	wg    sync.WaitGroup
	close func() error

	// mu guards the state of every BMC, since one action can touch a host and its DPUs.
	// It is held to decide an answer, never to render or send one.
	mu       sync.Mutex
	rand     *rand.Rand
	built    uint32
	bmcs     []*BMC
	byMAC    map[inventory.MAC]*BMC
	started  bool
	timers   map[*time.Timer]struct{}
	retired  Stats
	conns    gauge
	flashing gauge
	booting  gauge
	cabling
	// timeline is nil unless RecordRequests was called.
	timeline *timeline
}

// New builds the fleet and binds its sockets. It sends nothing.
func New(opts Options) (*Fleet, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	opts.Gateway = cmp.Or(opts.Gateway, DefaultGateway())
	f := &Fleet{
		opts:      opts,
		rand:      rand.New(rand.NewPCG(opts.Seed, 0)),
		byMAC:     map[inventory.MAC]*BMC{},
		timers:    map[*time.Timer]struct{}{},
		tls:       newTLS(),
		legacyTLS: sync.OnceValue(newLegacyTLS),
	}
	if err := f.build(); err != nil {
		return nil, err
	}

	scope := loopback.All
	if opts.Proxy {
		scope = loopback.One
	}
	l, err := loopback.ListenTCP(scope, opts.Port)
	if err != nil {
		return nil, fmt.Errorf("simulated BMCs: %w", err)
	}
	f.relay, err = relay.New(relay.Config{
		Scope: scope, Port: opts.RelayPort, Outstanding: opts.Outstanding, Retransmit: opts.Retransmit, Seed: opts.Seed,
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("simulated relay: %w", err), l.Close())
	}
	f.ctx, f.stop = context.WithCancel(context.Background())
	f.close = sync.OnceValue(f.shutDown)
	f.serve(l)
	return f, nil
}

func (f *Fleet) Port() uint16 { return f.opts.Port }

// RelayPort returns the UDP port on which the relay, and clients that renew, hear replies.
func (f *Fleet) RelayPort() uint16 { return f.relay.Port() }

// FirstPacket returns when the first DHCP packet was sent, or the zero time.
func (f *Fleet) FirstPacket() time.Time { return f.relay.FirstPacket() }

// Close stops the fleet. Its state can still be read.
func (f *Fleet) Close() error { return f.close() }

func (f *Fleet) shutDown() error {
	f.mu.Lock()
	f.stop()
	for t := range f.timers {
		t.Stop()
	}
	f.mu.Unlock()
	err := errors.Join(f.server.Close(), f.relay.Close())
	f.wg.Wait()
	return err
}

// Start makes everything that is plugged in ask the server for an address, in an order
// that the seed decides. The zero server means no DHCP. A later call only changes the server.
func (f *Fleet) Start(server netip.AddrPort) error {
	if !server.IsValid() {
		return nil
	}
	server = netip.AddrPortFrom(server.Addr().Unmap(), server.Port())
	if !isLoopback(server.Addr()) {
		return fmt.Errorf("DHCP server %s is outside 127.0.0.0/8", server)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.started {
		f.started = true
		for _, b := range f.shuffled(f.bmcs) {
			b.connect()
		}
	}
	f.relay.SetServer(server)
	return nil
}

// BMCs returns every BMC that is not excluded.
func (f *Fleet) BMCs() []*BMC {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.bmcs), func(b *BMC) bool { return b.excluded })
}

// SetExcluded leaves BMCs out of [Fleet.BMCs], [Fleet.Hosts] and the inventory, or puts them back.
// It is for hardware that should not be ingested yet. On the wire, nothing changes.
func (f *Fleet) SetExcluded(excluded bool, bmcs ...*BMC) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, b := range bmcs {
		b.excluded = excluded
	}
}

// Hosts returns the hosts' BMCs: Dell hosts, then compute trays, then the mixed racks', then replayed hosts.
func (f *Fleet) Hosts() []*BMC { return ofKind(f.BMCs(), inventory.KindHost) }

func ofKind(bmcs []*BMC, kind inventory.Kind) []*BMC {
	return slices.DeleteFunc(slices.Clone(bmcs), func(b *BMC) bool { return b.Kind != kind })
}

func (f *Fleet) shuffled(bmcs []*BMC) []*BMC {
	out := slices.Clone(bmcs)
	f.rand.Shuffle(len(out), func(i, j int) { out[i], out[j] = out[j], out[i] })
	return out
}

// after runs fn under the lock, which the caller holds: at once if d is 0.
func (f *Fleet) after(d time.Duration, fn func()) {
	if d <= 0 {
		fn()
		return
	}
	var t *time.Timer
	t = time.AfterFunc(d, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.timers, t)
		if f.ctx.Err() == nil {
			fn()
		}
	})
	f.timers[t] = struct{}{}
}

// Settled reports whether the fleet is at rest: no flash, restart, boot or DHCP exchange is under way.
func (f *Fleet) Settled() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.timers) == 0 && f.relay.Settled()
}
