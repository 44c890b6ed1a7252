// Package server puts the parts together into a running Muster.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/util/heap"
)

// drainRequests is how long API requests may go on at shutdown.
const drainRequests = 2 * time.Second

// Options is what the command line adds to the configuration.
type Options struct {
	// Roles are the stages to run; none means all.
	Roles   []Role
	Version string
	Log     *zap.Logger
}

// Service is a running replica.
type Service struct {
	// Site answers in-process what the API answers over HTTP.
	Site operator.Site
	// API and DHCP are where it listens. DHCP is invalid unless it has that role.
	API, DHCP netip.AddrPort

	started, stopping atomic.Bool
	dhcpConn          *net.UDPConn
	closers           []func()
	group             *errgroup.Group
}

// Start returns once the service is at work, however long PostgreSQL takes to answer.
// It runs until ctx ends or a stage cannot run; the caller must then Wait.
func Start(ctx context.Context, cfg *config.Config, opts Options) (_ *Service, err error) {
	heap.Widen()
	env := &worker.Env{Config: cfg, Metrics: metrics.New(), Log: opts.Log, Notes: new(worker.Notes)}
	s := &Service{Site: operator.NewSite(env)}
	env.Metrics.Registry.MustRegister(query.NewCollector(s.Site.Reader, s.started.Load))
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	roles := slices.DeleteFunc(Roles(), func(r Role) bool {
		return len(opts.Roles) > 0 && !slices.Contains(opts.Roles, r) || r == RoleDHCP && !cfg.DHCP.Enabled
	})
	for _, warning := range slices.Concat(cfg.Warnings(), fitOpenFiles(cfg, openFiles())) {
		env.Log.Warn(warning)
	}
	// Sockets come first: a port that is taken should not cost a database's start.
	if slices.Contains(roles, RoleDHCP) {
		if err := s.listenDHCP(ctx, cfg); err != nil {
			return nil, err
		}
	}
	server, err := s.serveAPI(ctx, cfg, opts.Version)
	if err != nil {
		return nil, err
	}
	if err := s.connect(ctx, env); err != nil {
		return nil, err
	}
	// Requests under way finish before the database closes beneath them.
	s.closers = append(s.closers, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainRequests)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	})
	s.started.Store(true)
	// The notes are not worth a failed start, should the database go away just now.
	if status, err := s.Site.Status(ctx); err == nil {
		for _, note := range status.Notes {
			env.Log.Warn(note)
		}
	}
	s.run(ctx, env, roles)
	env.Log.Info("started", zap.String("version", opts.Version), zap.Stringer("api", s.API), zap.Any("roles", roles))
	return s, nil
}

// Wait returns once the stages have drained and the embedded servers have stopped.
func (s *Service) Wait() error {
	defer s.close()
	return s.group.Wait()
}

func (s *Service) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

func (s *Service) listenDHCP(ctx context.Context, cfg *config.Config) error {
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp4", cfg.DHCP.Listen)
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("dhcp.listen: %w (a port below 1024 needs root or CAP_NET_BIND_SERVICE)", err)
	}
	if err != nil {
		return fmt.Errorf("dhcp.listen: %w", err)
	}
	s.closers = append(s.closers, func() { _ = conn.Close() })
	s.dhcpConn = conn.(*net.UDPConn)
	s.DHCP = s.dhcpConn.LocalAddr().(*net.UDPAddr).AddrPort()
	return nil
}
