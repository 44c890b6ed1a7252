// Package freeport finds a loopback port for a process that is yet to start.
package freeport

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync/atomic"
)

// Range is the ports from First to Last. It should lie below 32768, where the kernel's ephemeral
// ports begin. Otherwise another socket could be given a port between its choice and its use.
type Range struct{ First, Last uint16 }

var (
	// The start is random, so that two processes seldom try the same ports.
	start = rand.Uint32N(1 << 16)
	tries atomic.Uint32
)

// Pick returns an address that is free for TCP and UDP. It takes the ports in turn, so none is repeated soon.
func (r Range) Pick(ctx context.Context) (netip.AddrPort, error) {
	var lc net.ListenConfig
	size := uint32(r.Last-r.First) + 1
	for range size {
		address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), r.First+uint16((start+tries.Add(1))%size))
		if tcp, err := lc.Listen(ctx, "tcp", address.String()); err == nil && tcp.Close() == nil {
			if udp, err := lc.ListenPacket(ctx, "udp", address.String()); err == nil && udp.Close() == nil {
				return address, nil
			}
		}
	}
	return netip.AddrPort{}, fmt.Errorf("no port from %d to %d is free on 127.0.0.1", r.First, r.Last)
}
