package test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func observeSiteLog(s *harness.Site) *observer.ObservedLogs {
	core, logs := observer.New(zap.DebugLevel)
	s.Logger = zap.New(core)
	return logs
}

func rawAnswer(t *testing.T, s *harness.Site, method, path string) (status int, _ http.Header, body string) {
	t.Helper()
	got, err := apiClient{t, s}.send(method+" "+path, "")
	s.Must(err)
	return got.status, got.header, got.body
}

func runReveal(t *testing.T, s *harness.Site, args ...string) (code int, output string) {
	t.Helper()
	code, stdout, stderr := runCommand(t, s, append([]string{"credentials", "reveal"}, args...)...)
	return code, stdout + stderr
}

func everyTableAsText(t *testing.T, s *harness.Site) string {
	t.Helper()
	conn := s.SQL()
	column := func(query string) []string {
		rows, err := conn.Query(t.Context(), query)
		s.Must(err)
		values, err := pgx.CollectRows(rows, pgx.RowTo[string])
		s.Must(err)
		return values
	}
	var all []string
	for _, table := range column("SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()") {
		all = append(all, column("SELECT t::text FROM "+table+" t")...)
	}
	return strings.Join(all, "\n")
}

func TestNoPasswordIsStoredOrShown(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 1, FactoryPasswords: true}, rotateToSite)
	logs, hosts := observeSiteLog(s), s.Fleet.Hosts()
	const wrong = "Mistyped-Secret-9"
	hosts[2].SetPasswordLimits(1, 8)
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		if b == hosts[1] {
			e["bmc_password"] = wrong
		}
	})
	s.AwaitState(client.StateReady, hosts[0])
	s.AwaitReason(hosts[1], reason.Unauthorized)
	s.AwaitReason(hosts[2], reason.PasswordNotChanged)
	askForProbes(t, s, hosts[0].DPUs[0])

	passwords := []string{theSitePassword, wrong}
	paths := []string{"/metrics", "/api/v1/status", "/api/v1/expected", "/api/v1/endpoints", "/api/v1/machines", "/api/v1/outstanding",
		"/api/v1/machines/" + hosts[0].MAC.String()}
	for _, b := range s.Fleet.BMCs() {
		s.Await("it has been probed", func() bool { return b.Stats().Requests > 0 })
		passwords = append(passwords, b.FactoryPassword(), string(s.Key.Derive(b.MAC)))
		paths = append(paths, "/api/v1/endpoints/"+b.MAC.String(), "/api/v1/explain/"+b.MAC.String())
	}
	for _, host := range hosts {
		if code, output := runReveal(t, s, host.MAC.String()); code != 0 {
			t.Fatal(output)
		}
	}
	places := map[string]string{
		"the database": everyTableAsText(t, s), "the events": string(bytes.Join(streamBodies(t, s), nil)),
	}
	for _, line := range logs.All() {
		places["the log"] += fmt.Sprintln(line.Message, line.ContextMap())
	}
	for place, text := range places {
		if !strings.Contains(text, hosts[0].MAC.String()) {
			t.Fatalf("%s was not read", place)
		}
	}
	for _, path := range paths {
		var status int
		status, _, places[path] = rawAnswer(t, s, http.MethodGet, path)
		if status != http.StatusOK {
			t.Fatalf("%s: %d", path, status)
		}
	}
	for _, password := range passwords {
		encode := base64.RawStdEncoding.EncodeToString
		for _, form := range []string{
			password, hex.EncodeToString([]byte(password)), encode([]byte(password)),
			encode([]byte("root:" + password)),
		} {
			for place, text := range places {
				if strings.Contains(text, form) {
					t.Errorf("%s holds %q, as %q", place, password, form)
				}
			}
		}
	}
}

func TestRevealShowsALoginAndRecordsThatItDid(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2}, rotateToUnique)
	logs := observeSiteLog(s)
	rotated, absent := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	absent.SetFaults(sim.Faults{Unplugged: true})
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		if b == absent {
			e["bmc_password"] = "ends in a space "
		}
	})
	s.AwaitState(client.StateReady, rotated)

	want := client.RevealedLogin{
		MAC: rotated.MAC, Username: rotated.Username, Password: rotated.Password(), Source: "unique", Working: true,
	}
	check := func(key string) {
		t.Helper()
		var got client.RevealedLogin
		if code, output := runReveal(t, s, key, "-o", "json"); code != 0 ||
			json.Unmarshal([]byte(output), &got) != nil || got != want {
			t.Errorf("exit %d with %s, want %+v", code, output, want)
		}
	}
	check(rotated.Serial)
	if code, output := runReveal(t, s, absent.MAC.String()); code != 0 ||
		!strings.Contains(output, `"ends in a space "`) {
		t.Errorf("exit %d with %s, want the entry's password", code, output)
	}
	if code, output := runReveal(t, s, "02:00:00:00:00:99"); code != 1 || !strings.Contains(output, "no login") {
		t.Errorf("exit %d with %s, want a refusal", code, output)
	}
	path := "/api/v1/endpoints/" + rotated.MAC.String() + "/reveal-login"
	if status, header, _ := rawAnswer(t, s, http.MethodPost, path); status != http.StatusOK ||
		header.Get("Cache-Control") != "no-store" {
		t.Errorf("POST: %d, %v", status, header)
	}
	if status, _, _ := rawAnswer(t, s, http.MethodGet, path); status != http.StatusMethodNotAllowed {
		t.Errorf("GET: %d", status)
	}
	lines := logs.FilterMessageSnippet("revealed").All()
	if n := timelineCount(s, rotated, "login_revealed"); n != 2 || len(lines) != 3 {
		t.Fatalf("%d lines of history and %d of log, want 2 and 3", n, len(lines))
	}
	if client := fmt.Sprint(lines[0].ContextMap()["client"]); !strings.HasPrefix(client, "127.0.0.1:") {
		t.Errorf("the client is %q", client)
	}

	// The password outlives the entry, the machine and the endpoint.
	rotated.SetFaults(sim.Faults{Unplugged: true})
	s.ImportFleet(func(b *sim.BMC, e harness.Entry) {
		if b == rotated {
			clear(e)
		}
	})
	_, err := s.DeleteMachine(t.Context(), rotated.MAC.String(), true)
	s.Must(err)
	check(rotated.MAC.String())
}

func TestAWrongOrMissingKeyStopsStartUp(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start()
	s.ImportFleet()
	s.Stop()
	dir := t.TempDir()
	s.Must(secrets.Generate(filepath.Join(dir, "other")))
	s.Must(os.WriteFile(filepath.Join(dir, "short"), []byte("secret"), 0o600))
	for name, want := range map[string]string{
		"other": "is not the one that sealed", "short": "want 32 or more", "absent": "credentials.key_file",
	} {
		cfg := *s.Settings
		cfg.Credentials.KeyFile = filepath.Join(dir, name)
		ctx, cancel := context.WithCancel(t.Context())
		running, err := server.Start(ctx, &cfg, server.Options{Roles: []server.Role{server.RoleAPI}, Log: s.Logger})
		cancel()
		if err == nil {
			s.Must(running.Wait())
		}
		if err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), cfg.Credentials.KeyFile) {
			t.Errorf("%s: got %v, want %q and the file's name", name, err, want)
		}
	}
	s.Start() // the right key still works
}
