package test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// Replies are decoded without the service's own types, so that a renamed field shows.
type jsonObject = map[string]any

var publicPhases = []string{"dhcp", "exploration", "preingestion", "identification", "creation", "init"}

func TestAPIDescribesAnIngestedSite(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 4, DPUs: 2})
	const name = "hall 2/rack-7/höst?1"
	host := s.Fleet.Hosts()[0]
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"] = "rack-" + b.Serial
		if b == host {
			e["metadata"] = jsonObject{"name": name}
		}
	})
	s.AwaitReady()

	t.Run("status", func(t *testing.T) {
		c := apiClient{t, s}
		c.do(200, "GET /healthz", "")
		c.do(200, "GET /readyz", "")
		phases := c.object(200, "GET /api/v1/status")["phases"].(jsonObject)
		for _, phase := range publicPhases {
			c.wantFields(phase, phases[phase].(jsonObject), jsonObject{"done": 12, "pending": 0, "blocked": 0})
		}
		if timings := c.list("/api/v1/timings?", "phase"); len(timings) != len(publicPhases) {
			t.Errorf("timings of %d phases, want all", len(timings))
		}
		c.wantFields("outstanding", c.object(200, "GET /api/v1/outstanding"), jsonObject{"total": 0, "items": []any{}})
	})

	t.Run("lists", func(t *testing.T) {
		c := apiClient{t, s}
		for _, limit := range []int{1, 4, 5, 500} {
			query := fmt.Sprint("?limit=", limit)
			endpoints, machines := c.list("/api/v1/endpoints"+query, "mac"), c.list("/api/v1/machines"+query, "bmc_mac")
			entries, racks := c.list("/api/v1/expected"+query, "bmc_mac"), c.list("/api/v1/racks"+query, "id")
			got := []int{len(endpoints), len(machines), len(entries), len(racks)}
			if !slices.Equal(got, []int{12, 12, 4, 4}) {
				t.Errorf("%s: %v endpoints, machines, entries and racks", query, got)
			}
			for _, b := range s.Fleet.BMCs() {
				mac := b.MAC.String()
				c.wantFields(mac, endpoints[mac],
					jsonObject{"ip": b.Addr(), "kind": b.Kind, "state": "ready", "reason": ""})
				c.wantFields(mac, machines[mac],
					jsonObject{"kind": b.Kind, "serial": b.Serial, "bmc_ip": b.Addr(), "state": "ready"})
				for _, dpu := range b.DPUs {
					c.wantFields(mac, machines[mac], jsonObject{"boot_mac": b.BootMAC})
					c.wantFields(mac+"'s DPU", machines[dpu.MAC.String()], jsonObject{"host_id": machines[mac]["id"]})
				}
			}
		}
		hosts := c.list("/api/v1/machines?kind=host&rack=rack-"+host.Serial, "bmc_mac")
		if len(hosts) != 1 || hosts[host.MAC.String()] == nil {
			t.Errorf("the rack's hosts are %v, want %s", hosts, host.MAC)
		}
		for _, path := range []string{
			"expected", "endpoints/" + host.MAC.String(), "machines/" + host.MAC.String(),
			"explain/" + host.MAC.String(),
		} {
			if strings.Contains(c.do(200, "GET /api/v1/"+path, ""), host.Password()) {
				t.Errorf("%s shows the password", path)
			}
		}
	})

	t.Run("explain", func(t *testing.T) {
		c := apiClient{t, s}
		machine := c.object(200, "GET /api/v1/machines/"+host.Serial)
		dpu := c.object(200, "GET /api/v1/machines/"+host.DPUs[0].Serial)
		for b, keys := range map[*sim.BMC][]any{
			host: {
				host.MAC, strings.ToUpper(strings.ReplaceAll(host.MAC.String(), ":", "-")), host.BootMAC, host.Addr(),
				machine["admin_ip"], host.Serial, strings.ToLower(host.Serial), host.ServiceTag, name, machine["id"],
			},
			host.DPUs[0]: {host.DPUs[0].MAC, host.DPUs[0].Serial, dpu["id"], dpu["loopback_ip"]},
		} {
			for _, key := range keys {
				x := c.object(200, "GET /api/v1/explain/"+url.PathEscape(fmt.Sprint(key)))
				c.wantFields(fmt.Sprint(key), x,
					jsonObject{"mac": b.MAC, "state": "ready", "reason": "", "detail": "", "action": ""})
				if timeline, _ := x["timeline"].([]any); len(timeline) < 2*len(publicPhases) {
					t.Errorf("%v has the timeline %v, want each phase entered and done", key, timeline)
				}
			}
		}
		typed := strings.ReplaceAll(url.PathEscape(name), "%2F", "/")
		c.wantFields(typed, c.object(200, "GET /api/v1/explain/"+typed), jsonObject{"mac": host.MAC})
	})

	t.Run("errors", func(t *testing.T) {
		c := apiClient{t, s}
		for request, status := range map[string]int{
			"GET explain/nothing": 404, "GET explain/%00%ff": 404, "GET explain/a/": 404, "GET explain/02:00:00:00:00:01": 404,
			"GET explain/" + strings.Repeat("x", 300): 422, "GET machines/127.0.0.9": 404, "GET endpoints/N%2FA": 404,
			"GET endpoints?cursor=x": 400, "GET machines?cursor=x": 400, "GET expected?cursor=x": 400, "GET endpoints?reason=%00": 400,
			"GET endpoints?limit=0": 422, "GET machines?limit=99999": 422, "GET machines?kind=x": 422, "GET outstanding?phase=x": 422,
			"POST endpoints/nothing/refresh": 404, "DELETE machines/nothing": 404, "POST expected": 400,
			"DELETE endpoints/" + host.Serial: 409, "POST endpoints/" + host.Serial + "/accept-certificate": 409,
		} {
			problem := c.object(status, strings.Replace(request, " ", " /api/v1/", 1))
			if detail, _ := problem["detail"].(string); detail == "" {
				t.Errorf("%s says nothing: %v", request, problem)
			}
		}
		c.do(404, "GET /api/v1/machines?rack=%00%ff", "")
		c.do(200, "GET /api/v1/racks?cursor=%00%ff", "")
		c.do(405, "PUT /api/v1/status", "")
		reply := c.do(422, "POST /api/v1/expected?name=site.json", "{\n[", "Content-Type", "application/json")
		if !strings.Contains(reply, "site.json: line 2") {
			t.Errorf("the refusal names no file and line: %s", reply)
		}
	})

	t.Run("OpenAPI", func(t *testing.T) {
		paths := apiClient{t, s}.object(200, "GET /openapi.json")["paths"].(jsonObject)
		for _, path := range []string{"status", "endpoints", "machines", "explain/{key}", "expected"} {
			if operations, _ := paths["/api/v1/"+path].(jsonObject); operations["get"] == nil {
				t.Errorf("GET %s is not described", path)
			}
		}
	})

	t.Run("metrics", func(t *testing.T) {
		want := []string{`muster_blocked{reason="dpu_not_found"} 0`}
		for _, phase := range publicPhases {
			for _, line := range []string{
				`duration_seconds_count{phase=%q} 12`, `wait_seconds_count{phase=%q} 12`,
				`completed_total{phase=%q,result="done"} 12`, `backlog{phase=%q} 0`,
			} {
				want = append(want, "muster_phase_"+fmt.Sprintf(line, phase))
			}
		}
		s.AwaitQuiet()
		text := apiClient{t, s}.do(200, "GET /metrics", "")
		for _, line := range want {
			if !strings.Contains(text, "\n"+line+"\n") {
				t.Errorf("no line %s", line)
			}
		}
		if label := regexp.MustCompile(`([0-9a-f]{2}:){5}|127\.64\.|` + host.Serial).FindString(text); label != "" {
			t.Errorf("a label names one machine: %s", label)
		}
	})
}

func TestAPIExplainsWhatIsHeldBack(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 1})
	c, hosts := apiClient{t, s}, s.Fleet.Hosts()
	hosts[0].DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	s.Start(server.RoleDHCP, server.RoleExplorer, server.RolePreingest, server.RoleIdentify)
	s.ImportFleet()
	s.PowerOn()
	s.AwaitState(client.StateIdentified, hosts[1:]...)
	s.AwaitReason(hosts[0], reason.DPUNotFound)

	// The missing DPU has no endpoint, so its serial leads to the host that lists it.
	x := c.object(200, "GET /api/v1/explain/"+hosts[0].DPUs[0].Serial)
	c.wantFields("the host", x,
		jsonObject{"mac": hosts[0].MAC, "state": "blocked", "reason": "dpu_not_found", "root_cause": "dpu_not_found"})
	want := "`muster expected set " + hosts[0].MAC.String() + " --dpu-count 0`"
	if !strings.Contains(x["action"].(string), want) {
		t.Errorf("the action is %q, want %s in it", x["action"], want)
	}
	action := c.object(200, "GET /api/v1/explain/"+hosts[1].Serial)["action"].(string)
	if !strings.Contains(action, "creator in its --roles") {
		t.Errorf("with no creator running, the action is %q", action)
	}
	text := c.do(200, "GET /metrics", "")
	if !strings.Contains(text, `muster_blocked{reason="dpu_not_found"} 1`) ||
		!strings.Contains(text, `muster_phase_backlog{phase="creation"} 4`) {
		t.Error("the metrics do not show one blocked and four waiting")
	}

	// A BMC with one reason in two phases must not end a page early.
	s.Stop()
	harness.Exec(t, s.SQL(),
		"UPDATE progress SET state = 'blocked', reason = 'paused' WHERE phase IN ('preingestion', 'identification')")
	s.Start(server.RoleAPI)
	if paused := c.list("/api/v1/endpoints?reason=paused&limit=2", "mac"); len(paused) != 5 {
		t.Errorf("%d are listed as paused, want 5", len(paused))
	}
}

func TestAPICountsAHostOutstandingUntilItsDPUsAreReady(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 2})
	s.Begin()
	s.AwaitReady()
	s.Restart(server.RoleAPI)
	dpu := s.Fleet.Hosts()[0].DPUs[1]
	harness.Exec(t, s.SQL(), "UPDATE progress SET state = 'pending', left_at = NULL WHERE phase = 'init' AND mac = $1",
		dpu.MAC.String())
	left, err := s.Outstanding(t.Context(), "init", 10)
	if err != nil || left.Total != 1 || left.Items[0].MAC != dpu.MAC {
		t.Errorf("outstanding: %+v (%v), want %s", left, err, dpu.MAC)
	}
}

func TestAPIGuards(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start(server.RoleAPI)
	c := apiClient{t, s}
	const (
		status = "GET /api/v1/status"
		write  = "POST /api/v1/expected"
		file   = `{"expected_machines": [{"bmc_mac_address": "02:00:00:00:00:01", "bmc_username": "root", "bmc_password": "secret", "chassis_serial_number": "SER1"}]}`
	)
	for _, host := range []string{"localhost", "LOCALHOST:1", "127.0.0.1:1", "[::1]:1"} {
		c.do(200, status, "", "Host", host)
	}
	for _, request := range []string{status, write, "GET /metrics", "GET /openapi.json"} {
		c.do(403, request, file, "Host", "muster.example")
		c.do(403, request, file, "Host", "127.0.0.1.example")
	}
	c.do(403, write, file, "Origin", "http://page.example")
	c.do(403, write, file, "Origin", "null")
	c.do(403, write, file, "Sec-Fetch-Site", "cross-site")
	c.do(403, write, file, "Sec-Fetch-Site", "same-site")

	s.Settings.API.TokenFile = filepath.Join(t.TempDir(), "token")
	s.Must(os.WriteFile(s.Settings.API.TokenFile, []byte("the-right-token\n"), 0o600))
	s.Restart(server.RoleAPI)
	for _, wrong := range []string{"", "Bearer", "Bearer the-right", "Basic the-right-token", "the-right-token"} {
		c.do(401, status, "", "Authorization", wrong)
		c.do(401, write, file, "Authorization", wrong)
	}
	for _, open := range []string{"/healthz", "/metrics"} {
		c.do(200, "GET "+open, "", "Host", "muster.example")
	}
	if len(s.Now().Expected) != 0 {
		t.Error("a refused request changed the inventory")
	}
	c.do(200, status, "", "Authorization", "bearer the-right-token", "Host", "muster.example")
	c.do(200, write, file, "Authorization", "Bearer the-right-token", "Origin", "http://"+s.Service.API.String())

	sh := harness.NewShell(t)
	sh.Run(1, "status --server "+s.Service.API.String()).Complains("MUSTER_TOKEN")
	sh.Set("MUSTER_TOKEN", "the-right-token")
	sh.Run(0, "expected list --server "+s.Service.API.String()).Prints("02:00:00:00:00:01")
}
