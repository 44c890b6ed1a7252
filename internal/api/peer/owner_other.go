//go:build !linux

package peer

import (
	"context"
	"net/netip"
)

// socketOwner runs the lsof that is part of macOS, which has no public call for the owner of a TCP socket.
func socketOwner(ctx context.Context, from, to netip.AddrPort) (UID, error) {
	return askLsof(ctx, "/usr/sbin/lsof", from, to)
}
