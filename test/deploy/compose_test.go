package deploy

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/poll"
)

// copyStack copies the tracked files, so that a developer's own secrets play no part.
func copyStack(t *testing.T) string {
	dir := t.TempDir()
	for name := range strings.Lines(succeed(t, command(top+"/deploy", "git", "ls-files", "compose", "helm"))) {
		name = strings.TrimSpace(name)
		path := filepath.Join(dir, name)
		harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		harness.Must(t, os.WriteFile(path, []byte(harness.ReadFile(t, top+"/deploy/"+name)), 0o644))
	}
	succeed(t, command(dir, "chmod", "-R", "a+rX", "."))
	return filepath.Join(dir, "compose")
}

func TestInitMakesSecretsOnce(t *testing.T) {
	t.Parallel()
	secrets := func(dir string) (all []string) {
		succeed(t, command(dir, "sh", "init.sh"))
		for _, name := range []string{"muster.key", "admin.token", "read.token"} {
			all = append(all, strings.TrimSpace(harness.ReadFile(t, dir+"/secrets/"+name)))
		}
		env := harness.ReadFile(t, dir+"/.env")
		wantText(t, env, "\nADMIN_TOKEN="+all[1]+"\n")
		for line := range strings.Lines(env) {
			if name, value, _ := strings.Cut(strings.TrimSpace(line), "="); strings.HasSuffix(name, "_PASSWORD") ||
				name == "NATS_TOKEN" {
				all = append(all, value)
			}
		}
		return all
	}
	one, other := t.TempDir(), t.TempDir()
	for _, dir := range []string{one, other} {
		harness.Must(t, os.WriteFile(dir+"/init.sh", []byte(harness.ReadFile(t, top+"/deploy/compose/init.sh")), 0o600))
	}
	harness.Must(t, os.WriteFile(one+"/.env", []byte("SIM_FLAGS=--racks 1"), 0o644))
	first := secrets(one)
	want(t, "a second run", secrets(one), first)
	wantText(t, harness.ReadFile(t, one+"/.env"), "SIM_FLAGS=--racks 1\n")

	harness.Must(t, os.Remove(one+"/secrets/admin.token"))
	again := secrets(one)
	want(t, "the admin token is new", again[1] != first[1], true)
	want(t, "its copies", strings.Count(harness.ReadFile(t, one+"/.env"), "ADMIN_TOKEN="), 1)
	again[1] = first[1]
	want(t, "the other secrets", again, first)

	distinct := map[string]bool{}
	for _, secret := range append(secrets(other), first...) {
		if len(secret) >= 64 {
			distinct[secret] = true
		}
	}
	want(t, "long and distinct secrets in two stacks", len(distinct), 12)
	for name, mode := range map[string]os.FileMode{".env": 0o600, "secrets": 0o700} {
		info, err := os.Stat(filepath.Join(one, name))
		harness.Must(t, err)
		want(t, "the mode of "+name, info.Mode().Perm(), mode)
	}
}

type stack struct {
	t       *testing.T
	dir     string
	program []string
	env     []string
}

func newStack(t *testing.T) *stack {
	s := &stack{t: t, dir: copyStack(t), program: []string{"docker", "compose"}}
	if command(".", "docker", "compose", "version").Run() != nil {
		s.program = []string{"docker-compose"}
	}
	s.program = append(s.program, "--project-name=muster-test-"+strings.ToLower(rand.Text()[:8]), "--profile=sim")
	return s
}

func (s *stack) command(line string) *exec.Cmd {
	cmd := command(s.dir, s.program[0], append(s.program[1:len(s.program):len(s.program)], strings.Fields(line)...)...)
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

func (s *stack) run(line string) string {
	s.t.Helper()
	return succeed(s.t, s.command(line))
}

func (s *stack) get(service string, port int, path string, into any) error {
	address := strings.TrimSpace(s.run(fmt.Sprint("port ", service, " ", port)))
	resp, err := http.Get("http://" + address + path)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(into)
}

// awaitQuery waits until Prometheus gives the one value.
func (s *stack) awaitQuery(query string, value int) {
	s.t.Helper()
	poll.NoError(s.t, func() error {
		var answer struct {
			Data struct{ Result []struct{ Value [2]any } }
		}
		err := s.get("prometheus", 9090, "/api/v1/query?query="+url.QueryEscape(query), &answer)
		if found := answer.Data.Result; err == nil && (len(found) != 1 || found[0].Value[1] != strconv.Itoa(value)) {
			return fmt.Errorf("%s is %v, want %d", query, found, value)
		}
		return err
	})
}

func (s *stack) wantReady(replica string, hosts, dpus int64) {
	s.t.Helper()
	s.run("exec -T " + replica + " muster wait --timeout 5m")
	machines := decode[client.Status](s.t, s.run("exec -T "+replica+" muster status -o json")).Machines
	want(s.t, "ready hosts and DPUs", [2]int64{machines[inventory.KindHost].Ready, machines[inventory.KindDPU].Ready},
		[2]int64{hosts, dpus})
	s.run("exec -T " + replica + " muster verify")
}

func TestComposeDefaultsAreClosed(t *testing.T) {
	needImage(t)
	s := newStack(t)
	wantText(t, refuse(t, s.command("config")), "run ./init.sh first")
	succeed(t, command(s.dir, "sh", "init.sh"))
	// Compose 1 and its successors print ports in different forms.
	text := s.run("config")
	published := max(strings.Count(text, "published:"), strings.Count(text, "/tcp")+strings.Count(text, "/udp"))
	want(t, "published ports", published, 4)
	want(t, "those on loopback", strings.Count(text, "host_ip: 127.0.0.1")+strings.Count(text, "- 127.0.0.1:"),
		published)
}

func TestComposeIngests(t *testing.T) {
	needImage(t)
	const (
		hosts, dpus = 100 + 18, 2 * (100 + 18)
		bmcs        = hosts + dpus + 9 + 8
		servers     = "prometheus muster-1 muster-2" // not Grafana, whose image cannot be built here
	)
	s := newStack(t)
	s.env = []string{
		"MUSTER_IMAGE=" + *imageFlag, "POSTGRES_IMAGE=muster-test-postgres", "NATS_IMAGE=muster-test-nats",
		"PROMETHEUS_IMAGE=muster-test-prometheus",
		"API_PUBLISH=127.0.0.1:", "DHCP_PUBLISH=127.0.0.1:", "PROMETHEUS_PUBLISH=127.0.0.1:",
		"SIM_FLAGS=--hosts 100 --racks 1",
	}
	succeed(t, command(s.dir, "sh", "init.sh"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.run("logs --no-color --tail=40"))
		}
		s.run("down --volumes")
	})
	s.run("up --detach sim " + servers)
	s.wantReady("muster-2", hosts, dpus)

	s.awaitQuery(`sum(up{job="muster"})`, 2)
	s.awaitQuery(`count(sum by (instance) (muster_redfish_requests_total) > 0)`, 2)
	s.awaitQuery(`count(sum by (instance) (muster_work_started_total{trigger="event"}) > 0)`, 2)
	s.awaitQuery(`max(muster_phase_items{phase="exploration",state="done"})`, bmcs)
	var rules struct{ Data struct{ Groups []any } }
	harness.Must(t, s.get("prometheus", 9090, "/api/v1/rules", &rules))
	want(t, "Prometheus has rules", len(rules.Data.Groups) > 0, true)
	err := s.get("network", 8080, "/api/v1/status", new(client.Status))
	if err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("without a token, the published API gives %v, want 401", err)
	}

	// One replica outlives the other, and the data outlives every container.
	s.run("stop muster-1")
	want(t, "the exit code after a stop",
		succeed(t, command(".", "docker", "wait", strings.TrimSpace(s.run("ps --all --quiet muster-1")))), "0\n")
	s.wantReady("muster-2", hosts, dpus)
	s.run("down")
	s.run("up --detach muster-1")
	s.wantReady("muster-1", hosts, dpus)
}
