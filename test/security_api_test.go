package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

const adminToken, readToken = "the-token-of-the-admin", "the-token-of-a-reader"

func secretFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// ask returns the answer's status and Retry-After. Unlike do, it is for any goroutine.
func (c apiClient) ask(request, body, token string) (status int, retryAfter string) {
	got, err := c.send(request, body, "Authorization", "Bearer "+token)
	if err != nil {
		c.t.Error(err)
	}
	return got.status, got.header.Get("Retry-After")
}

func TestSecurityTokensOnEveryRoute(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.API.TokenFile, s.Settings.API.ReadTokenFile = secretFile(t, adminToken), secretFile(t, readToken+"\n")
	s.Begin()
	s.AwaitReady()
	c, host := apiClient{t, s}, s.Fleet.Hosts()[0]
	// Every parameter of a path is given the host's MAC, so a SKU must have that name.
	sku := inventory.SKU{Name: host.MAC.String(), Parts: []inventory.SKUPart{{Kind: inventory.PartCPU, Count: 2}}}
	_, err := s.ImportSKUs(t.Context(), []inventory.SKU{sku}, false)
	s.Must(err)
	parameter, changes := regexp.MustCompile(`\{\w+\}`), 0
	for path, operations := range c.object(200, "GET /openapi.json")["paths"].(jsonObject) {
		for method := range operations.(jsonObject) {
			route := strings.ToUpper(method) + " " + path
			request := parameter.ReplaceAllString(route, host.MAC.String())
			c.do(401, request, "")
			if method != "get" {
				changes++
				c.do(403, request, `{"all": true}`, "Authorization", "Bearer "+readToken)
			} else if reply := c.do(200, request, "", "Authorization", "Bearer "+readToken); strings.Contains(reply,
				host.Password()) {
				t.Errorf("%s shows a reader the password", route)
			}
			// The admin gets past the guard, and a hostile key is no fault of the server's.
			if status, _ := c.ask(parameter.ReplaceAllString(route, "%00%1b%ff"), "", adminToken); status == 401 ||
				status == 403 || status >= 500 {
				t.Errorf("%s answers the admin with %d", route, status)
			}
		}
	}
	if changes < 12 {
		t.Errorf("only %d routes change or reveal anything", changes)
	}
	if !strings.Contains(c.do(200, "POST /api/v1/endpoints/"+host.Serial+"/reveal-login", "", "Authorization",
		"Bearer "+adminToken), host.Password()) {
		t.Error("the admin is not shown the password")
	}
	// No spelling of a path gets around the token.
	for _, path := range []string{"//api/v1/status", "/healthz/../api/v1/status", "/%61pi/v1/status"} {
		c.do(401, "GET "+path, "")
	}

	status, retryAfter := 401, ""
	for i := 0; status == 401 && i < 1000; i++ {
		status, retryAfter = c.ask("GET /api/v1/status", "", fmt.Sprint("guess-", i))
	}
	if status != 429 || retryAfter == "" {
		t.Errorf("guessing ends in %d with Retry-After %q", status, retryAfter)
	}
	c.do(200, "GET /api/v1/status", "", "Authorization", "Bearer "+adminToken)
}

func TestSecurityUnsoundSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	token := secretFile(t, adminToken)
	for want, files := range map[string][3]string{
		"admin's token":     {token, token},
		"is empty":          {token, secretFile(t, "\n")},
		"not one line":      {secretFile(t, "one\ntwo")},
		"api.tls_cert_file": {token, "", token},
	} {
		cfg := *s.Settings
		cfg.API.TokenFile, cfg.API.ReadTokenFile = files[0], files[1]
		cfg.API.TLSCertFile, cfg.API.TLSKeyFile = files[2], files[2]
		_, err := server.Start(t.Context(), &cfg, server.Options{Log: s.Logger})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func selfSigned(s *harness.Site) (certPEM, keyPEM string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.Must(err)
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.Must(err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	s.Must(err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestSecurityTLSIsTrustedAndRenewed(t *testing.T) {
	t.Parallel()
	s, sh := harness.New(t, sim.Options{}), harness.NewShell(t)
	core, logs := observer.New(zap.InfoLevel)
	s.Logger = zap.New(core)
	cert, key := selfSigned(s)
	api := &s.Settings.API
	api.TokenFile, api.TLSCertFile, api.TLSKeyFile = secretFile(t, adminToken), secretFile(t, cert), secretFile(t, key)
	s.Start(server.RoleAPI)
	sh.Set("MUSTER_TOKEN", adminToken)
	sh.Set("MUSTER_SERVER", s.Service.API)
	sh.Run(1, "status").Complains("https://")
	sh.Run(1, "status --server https://"+s.Service.API.String()).Complains("MUSTER_CA_FILE")
	sh.Set("MUSTER_CA_FILE", "ca.pem")
	sh.Run(2, "wait").Complains("MUSTER_CA_FILE")
	sh.Write("ca.pem", cert)
	sh.Run(0, "status").Prints("PHASE")

	// Only a handshake makes the service look at its files.
	replace := func(path, content, message string) {
		s.Must(os.WriteFile(path, []byte(content), 0o600))
		s.Await(message, func() bool {
			time.Sleep(500 * time.Millisecond)
			<-sh.Start("status").Ended
			return logs.FilterMessageSnippet(message).Len() > 0
		})
	}
	cert, key = selfSigned(s)
	replace(api.TLSCertFile, cert, "old certificate")
	sh.Run(0, "status")
	replace(api.TLSKeyFile, key, "renewed certificate")
	sh.Run(1, "status").Complains("not trusted")
	sh.Write("ca.pem", cert)
	sh.Run(0, "status")
	if n := logs.FilterMessage("API server").Len(); n > 0 {
		t.Errorf("%d failed handshakes are in the log", n)
	}
}

func TestSecurityRequestsLeaveThePipelineItsConnections(t *testing.T) {
	t.Parallel()
	r := newDHCPSite(t)
	r.Settings.Database.MaxConnections = 8
	r.Start(server.RoleDHCP)
	c, conn := apiClient{t, r.Site}, r.SQL()
	// Each of these requests waits for a table that DHCP does not use.
	harness.Exec(t, conn, "BEGIN; LOCK TABLE racks, pairing_facts")
	const each = 10
	requests := []string{"GET /api/v1/verify", "GET /api/v1/racks", "POST /api/v1/expected?replace=true"}
	var (
		wg              sync.WaitGroup
		refused, served atomic.Int32
	)
	for _, request := range requests {
		for range each {
			wg.Go(func() {
				switch status, retryAfter := c.ask(request, `{"expected_racks": []}`, ""); {
				case status == 429 && retryAfter != "":
					refused.Add(1)
				case status == 200:
					served.Add(1)
				default:
					t.Errorf("%s got %d with Retry-After %q", request, status, retryAfter)
				}
			})
		}
	}
	const lanes = 1 + 2 + 1
	r.Await("the rest are refused", func() bool { return refused.Load() >= 3*each-lanes })
	r.wantLease(dhcpMAC(1), dhcpOOB, "127.64.0.5")
	c.do(200, "GET /readyz", "")
	harness.Exec(t, conn, "ROLLBACK")
	wg.Wait()
	if served.Load() != lanes {
		t.Errorf("%d were served, want %d", served.Load(), lanes)
	}
}

func TestSecurityLimitsLetTheCLIThrough(t *testing.T) {
	t.Parallel()
	s, sh := harness.New(t, sim.Options{Hosts: 1}), harness.NewShell(t)
	s.Begin()
	s.AwaitReady()
	c, serial := apiClient{t, s}, s.Fleet.Hosts()[0].Serial
	for _, request := range []string{"POST /api/v1/expected", "POST /api/v1/machines/reprocess"} {
		for body, want := range map[string]string{
			strings.Repeat("[", 33): "deeper than 32", "[" + strings.Repeat("0,", 500_000): "more than 500000",
		} {
			if reply := c.do(422, request, body); !strings.Contains(reply, want) {
				t.Errorf("%s: got %s, want %q", request, reply, want)
			}
		}
	}

	// A proxy refuses the first request for each path, as a busy service would.
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Service.API.String()})
	var asked sync.Map
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := asked.LoadOrStore(r.URL.Path, true); again {
			proxy.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer busy.Close()
	wait := sh.Start("wait --server " + busy.URL)
	sh.Run(0, "machines reprocess --all --dry-run --server "+busy.URL).Prints("Would reprocess 1")
	wait.Exit(0).Prints("All 1 expected are ready")

	var result struct{ MACs []string }
	resume := sh.Run(0, fmt.Sprint("machines resume -o json --server ", s.Service.API, strings.Repeat(" "+serial, 200)))
	if err := json.Unmarshal([]byte(resume.Stdout.String()), &result); err != nil || len(result.MACs) != 200 {
		t.Errorf("%d of 200 keys were resumed (%v)", len(result.MACs), err)
	}
}
