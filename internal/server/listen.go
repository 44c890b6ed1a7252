package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/api"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/store"
)

// drainRequests is how long API requests may go on at shutdown.
const drainRequests = 2 * time.Second

// shortToken is the length below which a token may be guessed.
const shortToken = 16

// serveAPI starts to answer requests. Until the service has started, most are refused.
func (s *Service) serveAPI(ctx context.Context, cfg *config.Config, version string) (err error) {
	log := s.Site.Log
	opts := api.Options{Version: version, Started: s.started.Load, Ready: s.ready}
	opts.Token, err = readToken("api.token_file", cfg.API.TokenFile, log)
	if err != nil {
		return err
	}
	opts.ReadToken, err = readToken("api.read_token_file", cfg.API.ReadTokenFile, log)
	if err != nil {
		return err
	}
	if opts.ReadToken != "" && opts.ReadToken == opts.Token {
		return errors.New("api.read_token_file: it holds the admin's token; give it another")
	}
	var secure *tls.Config
	if cfg.API.TLSCertFile != "" {
		secure, err = api.TLS(cfg.API.TLSCertFile, cfg.API.TLSKeyFile, log)
		if err != nil {
			return err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.API.Listen)
	if err != nil {
		return fmt.Errorf("api.listen: %w", err)
	}
	s.API = listener.Addr().(*net.TCPAddr).AddrPort()
	// The bound address is what counts, since a resolver may take "localhost" anywhere.
	switch exposed := !s.API.Addr().IsLoopback(); {
	case exposed && opts.Token == "":
		_ = listener.Close()
		return fmt.Errorf("api.listen: %s can be reached from other machines, so api.token_file is required", s.API)
	case secure != nil:
		listener = tls.NewListener(listener, secure)
	case exposed:
		log.Warn("tokens and BMC logins cross the network in clear: set api.tls_cert_file, unless a proxy adds TLS")
	}
	s.apiServer = api.NewServer(api.New(s.Site, opts), openFiles()/8, log)
	go func() { _ = s.apiServer.Serve(listener) }() // It ends only when it is closed.
	s.onClose(func() { _ = s.apiServer.Close() })
	log.Info("the status page is at " + pageURL(s.API, secure != nil))
	return nil
}

// drainAPI lets the requests under way finish, even though ctx has ended.
func (s *Service) drainAPI(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainRequests)
	defer cancel()
	if err := s.apiServer.Shutdown(ctx); err != nil {
		_ = s.apiServer.Close()
	}
}

// pageURL names this machine where the listener takes every address, since a browser cannot open 0.0.0.0.
func pageURL(listen netip.AddrPort, secure bool) string {
	u := url.URL{Scheme: "http", Host: listen.String(), Path: "/"}
	if secure {
		u.Scheme = "https"
	}
	if listen.Addr().IsUnspecified() {
		name, _ := os.Hostname() // empty on an error
		u.Host = net.JoinHostPort(cmp.Or(name, "localhost"), strconv.Itoa(int(listen.Port())))
	}
	return u.String()
}

func readToken(key, path string, log *zap.Logger) (string, error) {
	if path == "" {
		return "", nil
	}
	content, err := os.ReadFile(path)
	token := strings.TrimSpace(string(content))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", key, err)
	case token == "":
		return "", fmt.Errorf("%s: %s is empty", key, path)
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", fmt.Errorf("%s: %s is not one line of text, as from `openssl rand -hex 32`", key, path)
	case len(token) < shortToken:
		log.Warn(key + " holds a token that is short enough to guess: make one with `openssl rand -hex 32`")
	}
	return token, nil
}

func (s *Service) listenDHCP(ctx context.Context, cfg *config.Config) error {
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp4", cfg.DHCP.Listen)
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("dhcp.listen: %w (a port below 1024 needs root or CAP_NET_BIND_SERVICE)", err)
	}
	if err != nil {
		return fmt.Errorf("dhcp.listen: %w", err)
	}
	s.onClose(func() { _ = conn.Close() })
	s.dhcpConn = conn.(*net.UDPConn)
	s.DHCP = s.dhcpConn.LocalAddr().(*net.UDPAddr).AddrPort()
	return nil
}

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
