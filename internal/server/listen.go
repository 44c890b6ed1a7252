package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/api"
	"github.com/muster/muster/internal/config"
)

// shortToken is the length below which a token may be guessed.
const shortToken = 16

func (s *Service) serveAPI(ctx context.Context, cfg *config.Config, version string) (_ *http.Server, err error) {
	log := s.Site.Log
	opts := api.Options{Version: version, Started: s.started.Load, Ready: s.ready}
	if opts.Token, err = readToken("api.token_file", cfg.API.TokenFile, log); err != nil {
		return nil, err
	}
	if opts.ReadToken, err = readToken("api.read_token_file", cfg.API.ReadTokenFile, log); err != nil {
		return nil, err
	}
	if opts.ReadToken != "" && opts.ReadToken == opts.Token {
		return nil, errors.New("api.read_token_file: it holds the admin's token; give it another")
	}
	var secure *tls.Config
	if cfg.API.TLSCertFile != "" {
		if secure, err = api.TLS(cfg.API.TLSCertFile, cfg.API.TLSKeyFile, log); err != nil {
			return nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.API.Listen)
	if err != nil {
		return nil, fmt.Errorf("api.listen: %w", err)
	}
	s.API = listener.Addr().(*net.TCPAddr).AddrPort()
	switch exposed := !s.API.Addr().IsLoopback(); {
	case exposed && opts.Token == "": // the resolver may take localhost anywhere
		_ = listener.Close()
		return nil, fmt.Errorf("api.listen: %s can be reached from other machines, so api.token_file is required", s.API)
	case secure != nil:
		listener = tls.NewListener(listener, secure)
	case exposed:
		log.Warn("tokens and BMC logins cross the network in clear: set api.tls_cert_file, unless a proxy adds TLS")
	}
	server := api.NewServer(api.New(s.Site, opts), openFiles()/8, log)
	go func() { _ = server.Serve(listener) }() // it ends only when told to
	s.closers = append(s.closers, func() { _ = server.Close() })
	log.Info("the status page is at " + pageURL(s.API, secure != nil))
	return server, nil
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
	switch token := strings.TrimSpace(string(content)); {
	case err != nil:
		return "", fmt.Errorf("%s: %w", key, err)
	case token == "":
		return "", fmt.Errorf("%s: %s is empty", key, path)
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", fmt.Errorf("%s: %s is not one line of text, as from `openssl rand -hex 32`", key, path)
	default:
		if len(token) < shortToken {
			log.Warn(key + " holds a token that is short enough to guess: make one with `openssl rand -hex 32`")
		}
		return token, nil
	}
}
