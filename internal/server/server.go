// Package server puts the parts together into a running Muster. Begin with Start, whose steps are in order:
// listen.go opens the sockets, connect.go reaches PostgreSQL and NATS, and roles.go runs the stages.
package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/util/heap"
	"github.com/muster/muster/internal/util/text"
)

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
	// API and DHCP are where it listens. DHCP is the zero value unless it has that role.
	API, DHCP netip.AddrPort

	started, stopping atomic.Bool
	dhcpConn          *net.UDPConn
	apiServer         *http.Server
	// closers run in reverse order once the service stops.
	closers []func()
	group   *errgroup.Group
}

// Start returns once the service is at work, however long PostgreSQL takes to answer.
// It runs until ctx ends or a stage cannot run; the caller must then Wait.
func Start(ctx context.Context, cfg *config.Config, opts Options) (_ *Service, err error) {
	heap.Widen()
	env := &worker.Env{Config: cfg, Metrics: metrics.New(), Log: opts.Log, Notes: new(worker.Notes)}
	s := &Service{Site: operator.NewSite(env)}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	env.Metrics.Registry.MustRegister(query.NewCollector(s.Site.Reader, s.started.Load))
	roles := rolesToRun(opts.Roles, cfg)
	env.OnlyDHCP = slices.Equal(roles, []Role{RoleDHCP})
	warn(env.Log, cfg.Warnings())
	warn(env.Log, fitOpenFiles(cfg, openFiles()))

	// Sockets come first, so that a port that is taken fails before a database is started.
	if slices.Contains(roles, RoleDHCP) {
		if err := s.listenDHCP(ctx, cfg); err != nil {
			return nil, err
		}
	}
	if err := s.serveAPI(ctx, cfg, opts.Version); err != nil {
		return nil, err
	}
	if err := s.connectPostgres(ctx, env); err != nil {
		return nil, err
	}
	if err := s.connectNATS(env); err != nil {
		return nil, err
	}
	// Requests under way finish before the database closes beneath them.
	s.onClose(func() { s.drainAPI(ctx) })
	s.started.Store(true)

	// The notes are not worth a failed start, should the database go away just now.
	if status, err := s.Site.Status(ctx); err == nil {
		warn(env.Log, status.Notes)
	}
	s.run(ctx, env, roles)
	env.Log.Info("started", zap.String("version", opts.Version), zap.Stringer("api", s.API), zap.Any("roles", roles))
	return s, nil
}

func (s *Service) onClose(closer func()) { s.closers = append(s.closers, closer) }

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

// NewLog returns a logger as the configuration asks. No line of it can bring a control character to a terminal.
func NewLog(cfg config.Log, to io.Writer) *zap.Logger {
	level, _ := zapcore.ParseLevel(cfg.Level) // The configuration's check allows only valid levels.
	fields := zap.NewProductionEncoderConfig()
	fields.EncodeTime, fields.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewConsoleEncoder(fields)
	if cfg.Format == "json" {
		encoder = zapcore.NewJSONEncoder(fields)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(text.Escaping(to))), level))
}

func warn(log *zap.Logger, warnings []string) {
	for _, warning := range warnings {
		log.Warn(warning)
	}
}
