package server

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/store"
)

const pingTimeout = 2 * time.Second

// ready is what /readyz says. Anyone may ask that, so its errors name no server and no path.
func (s *Service) ready(ctx context.Context) error {
	switch {
	case !s.started.Load():
		return errors.New("starting")
	case s.stopping.Load():
		return errors.New("stopping")
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if err := s.Site.Store.Ping(ctx); err != nil {
		for _, known := range []error{store.ErrReadOnly, store.ErrDiskFull, store.ErrNoStandby} {
			if errors.Is(err, known) {
				return known
			}
		}
		return errors.New("PostgreSQL does not answer")
	}
	// DHCP goes on without NATS. If a shared NATS failed every replica's probe, none would be sent a packet.
	if s.dhcpConn != nil && s.Site.Config.NATS.URL != "" {
		return nil
	}
	switch err := s.Site.Bus.Health(); {
	case errors.Is(err, bus.ErrNotConnected):
		return bus.ErrNotConnected
	case err != nil:
		return bus.ErrNoEvents
	}
	return nil
}
