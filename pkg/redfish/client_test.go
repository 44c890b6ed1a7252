package redfish_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/pkg/redfish"
)

func TestSilentBMCTimesOutAndClosedPortIsRefused(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	c := redfish.NewClient(redfish.Config{Address: listener.Addr().String(), RequestTimeout: 20 * time.Millisecond})
	_, err = c.Root(t.Context())
	wantClass(t, err, redfish.ClassTimeout)

	must(t, listener.Close())
	_, err = redfish.NewClient(redfish.Config{Address: listener.Addr().String()}).Root(t.Context())
	wantClass(t, err, redfish.ClassRefused)
}

func TestCancelledProbeLeavesNothing(t *testing.T) {
	b := newHost(t)
	ctx, cancel := context.WithCancel(t.Context())
	b.on("GET /Chassis", func(w http.ResponseWriter, r *http.Request) bool {
		cancel()
		return hang(w, r)
	})
	c := b.loggedIn()
	if _, err := c.Explore(ctx); !errors.Is(classed(t, err, redfish.ClassTimeout), context.Canceled) {
		t.Errorf("%v does not wrap the context's error", err)
	}
	equal(t, "sessions opened", len(b.changes()), 0)
	equal(t, "login", c.LoginState(), redfish.LoginAccepted)
}

func TestLegacyTLSNeedsItsSetting(t *testing.T) {
	for name, old := range map[string]func(*tls.Config){
		"RSA key exchange": func(c *tls.Config) {
			c.MaxVersion, c.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}
		},
		"TLS 1.0": func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS10, tls.VersionTLS10 },
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t, old)
			_, err := b.tryExplore()
			if !strings.Contains(classed(t, err, redfish.ClassLegacyTLS).Error(), "site_explorer.allow_legacy_tls") {
				t.Errorf("%q does not name the setting", err)
			}
			equal(t, "requests", b.reads(""), 0)
			equal(t, "serial", b.explore(func(c *redfish.Config) { c.LegacyTLS = true }).Serial, "HOST-0001")
		})
	}
}

func TestCertificatePolicy(t *testing.T) {
	b := newHost(t)
	sum := sha256.Sum256(b.server.Certificate().Raw)
	actual := hex.EncodeToString(sum[:])
	for _, policy := range []func(*redfish.Config){
		func(c *redfish.Config) { c.Pinned = strings.Repeat("0", 64) },
		func(c *redfish.Config) { c.RootCAs = x509.NewCertPool() },
	} {
		c := b.client(policy)
		wantClass(t, c.Login(t.Context(), goodLogin), redfish.ClassCertificate)
		equal(t, "certificate", c.Certificate(), actual)
		equal(t, "requests", c.Requests(), 0)
		equal(t, "login", c.LoginState(), redfish.LoginNotSent)
	}
	b.loggedIn(func(c *redfish.Config) {
		c.Pinned, c.RootCAs = actual, x509.NewCertPool()
		c.RootCAs.AddCert(b.server.Certificate())
	})
}

func TestRedialWantsTheSameCertificate(t *testing.T) {
	public, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, key)
	must(t, err)
	var other atomic.Pointer[tls.Config]
	b := newHost(t, func(c *tls.Config) {
		c.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return other.Load(), nil }
	})
	c := b.loggedIn()
	other.Store(&tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}})
	b.server.CloseClientConnections()
	_, err = c.Explore(t.Context())
	wantClass(t, err, redfish.ClassCertificate)
	equal(t, "logins", b.logins(), 1)
}

func TestRedialsWhenTheBMCCloses(t *testing.T) {
	b := newHost(t)
	want := b.explore()
	b.on("GET /Systems/s", inTurn(hangUp))
	equal(t, "report after a hang-up", b.explore(), want)
	b.on("*", func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Connection", "close")
		return false
	})
	equal(t, "report with one request per connection", b.explore(), want)
}

func TestProxyAndCallbacks(t *testing.T) {
	b := newHost(t)
	replies := 0
	c := b.loggedIn(func(c *redfish.Config) {
		c.Address, c.Proxy, c.OnReply = "127.9.9.9:443", b.address(), func() { replies++ }
	})
	named := b.requests(func(s seen) bool { return s.host == "127.9.9.9:443" && s.header.Get("Forwarded") == "host=127.9.9.9" })
	equal(t, "counts", []int{len(named), c.Requests(), replies}, []int{2, 2, 3})
}

func TestNotRedfish(t *testing.T) {
	for name, root := range map[string]route{
		"404": answer(404, ""), "web page": answer(200, "<html>"), "other JSON": answer(200, `{"ok":true}`),
		"endless redirect": answer(302, "", "Location", v1),
	} {
		t.Run(name, func(t *testing.T) {
			b := newHost(t)
			b.on("*", root)
			wantClass(t, b.client().Login(t.Context(), goodLogin), redfish.ClassNotRedfish)
			equal(t, "logins", b.logins(), 0)
		})
	}
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	_, err := redfish.NewClient(redfish.Config{Address: plain.Listener.Addr().String()}).Root(t.Context())
	wantClass(t, err, redfish.ClassNotRedfish)
}
