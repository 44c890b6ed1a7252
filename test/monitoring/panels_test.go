package monitoring

import (
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

type target struct{ Expr, LegendFormat string }

// committedPanels returns each panel's queries by its title, as Grafana sends them for a site outside Kubernetes.
func committedPanels(t *testing.T) map[string][]target {
	t.Helper()
	variables := strings.NewReplacer("$job", "muster", "$namespace", "", "$__rate_interval", "1m")
	paths, err := filepath.Glob(chart + "dashboards/*.json")
	harness.Must(t, err)
	if len(paths) != 4 {
		t.Fatalf("the dashboards are %v", paths)
	}
	panels := map[string][]target{}
	for _, path := range paths {
		var dashboard struct {
			Panels []struct {
				Title   string
				Targets []target
			}
		}
		harness.Must(t, json.Unmarshal([]byte(variables.Replace(harness.ReadFile(t, path))), &dashboard))
		for _, p := range dashboard.Panels {
			panels[p.Title] = append(panels[p.Title], p.Targets...)
		}
	}
	return panels
}

var legendLabel = regexp.MustCompile(`\{\{\w+\}\}`)

func (q target) legend(labels model.Metric) string {
	return legendLabel.ReplaceAllStringFunc(q.LegendFormat, func(name string) string {
		return string(labels[model.LabelName(strings.Trim(name, "{}"))])
	})
}

// figures holds what panels show, by title and then by legend.
type figures map[string]map[string]float64

func (f figures) add(title, legend string, n int64) {
	if f[title] == nil {
		f[title] = map[string]float64{}
	}
	f[title][legend] += float64(n)
}

// fromAPI returns what the panels must show, by what the API says.
func fromAPI(t *testing.T, replica *server.Service) figures {
	get := func(route string, into any) {
		resp, err := http.Get("http://" + replica.API.String() + "/api/v1/" + route)
		harness.Must(t, err)
		defer resp.Body.Close()
		harness.Must(t, json.NewDecoder(resp.Body).Decode(into))
	}
	var (
		st    client.Status
		racks client.Page[struct{ Complete bool }]
		want  = figures{}
	)
	get("status", &st)
	get("racks", &racks)
	for phase, c := range st.Phases {
		for title, n := range map[string]int64{
			"Funnel: done": c.Done, "Funnel: pending": c.Pending, "Funnel: blocked": c.Blocked, "Funnel: skipped": c.Skipped,
			"Cumulative curve": c.Done, "Backlog": c.Pending,
		} {
			want.add(title, string(phase), n)
		}
		want.add("Held back", "blocked", c.Blocked)
	}
	for _, r := range st.Reasons {
		if title, ok := map[reason.State]string{
			reason.StateBlocked: "Blocked by reason", reason.StatePending: "Waiting by reason",
		}[r.State]; ok {
			want.add(title, string(r.Reason), r.Count)
		}
	}
	for _, r := range st.Alerts {
		want.add("Alerts by reason", string(r.Reason), r.Count)
	}
	for _, r := range st.Rollouts {
		want.add("Firmware: done", r.Description, int64(r.Successes))
		want.add("Firmware: running", r.Description, r.Running)
		want.add("Firmware: waiting", r.Description, r.Waiting)
		want.add("Firmware: failed", r.Description, r.Failed)
	}
	for _, r := range racks.Items {
		want.add("Racks complete", "all", 1)
		if r.Complete {
			want.add("Racks complete", "complete", 1)
		}
	}
	for verdict, n := range st.Verdicts {
		want.add(strings.ToUpper(string(verdict[:1]))+string(verdict[1:]), string(verdict), n)
		want.add("Verdicts over time", string(verdict), n)
	}
	want.add("Hosts", "ready", st.Machines[inventory.KindHost].Ready)
	want.add("Hosts", "expected", st.Expected[inventory.KindHost])
	for title, list := range map[string][]client.Usage{"Segment fill": st.Segments, "Pool fill": st.Pools} {
		for _, u := range list {
			want.add(title, u.Name, u.Used)
			want[title][u.Name] /= float64(u.Size)
		}
	}
	return want
}

// awaitFigures waits until the panels show what is wanted.
func awaitFigures(t *testing.T, p *prometheus, panels map[string][]target, wanted func() figures) {
	t.Helper()
	poll.NoError(t, func() error {
		want, got := wanted(), figures{}
		for title := range want {
			got[title] = map[string]float64{}
			for _, q := range panels[title] {
				for _, sample := range p.now(q.Expr) {
					got[title][q.legend(sample.Metric)] += float64(sample.Value)
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("the panels (-want +got):\n%s", diff)
		}
		return nil
	})
}

func TestEveryPanelShowsAnIngestionWithFaults(t *testing.T) {
	testenv.Program(t, "prometheus")
	panels := committedPanels(t)
	models, err := sim.WriteFirmware(t.TempDir())
	harness.Must(t, err)
	s := harness.New(t, sim.Options{Hosts: 24, DPUs: 1, Latency: 20 * time.Millisecond}, models)
	s.Settings.SiteExplorer.ConcurrentExplorations = 2
	s.Settings.Firmware.Autoupdate, s.Settings.Firmware.FailureLimit = true, 1

	hosts := s.Fleet.Hosts()
	dark, uncabled, locked, badFlash, misnamed := hosts[0], hosts[1], hosts[2], hosts[3], hosts[4]
	// These come after the restart, which would lose the count of a login rejected just before it.
	late := append([]*sim.BMC{locked}, hosts[20:]...)
	dark.SetFaults(sim.Faults{Unplugged: true})
	uncabled.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	badFlash.SetOldFirmware()
	hosts[5].DPUs[0].SetOldFirmware() // its images work, and so have a time left
	badFlash.SetFaults(sim.Faults{FlashFails: true})
	for _, b := range late {
		b.SetFaults(sim.Faults{Unplugged: true})
	}
	// The faults that hold a host back are all in the first of six racks.
	entries := func(b *sim.BMC, e harness.Entry) {
		e["rack_id"] = fmt.Sprint("rack-", slices.Index(hosts, b)/4)
		switch b {
		case locked:
			e["bmc_password"] = "not-its-password"
		case misnamed:
			e["chassis_serial_number"] = "ANOTHER"
		}
	}

	// Another site has the same job, and more entries. None of it may show.
	other := harness.New(t, sim.Options{Hosts: 40})
	other.Start(server.RoleAPI)
	other.ImportFleet()

	s.Start()
	stages := slices.DeleteFunc(server.Roles(), func(r server.Role) bool { return r == server.RoleDHCP })
	second, stopSecond := s.Replica(stages...)
	p := startPrometheus(t,
		fmt.Sprintf("[{targets: [%q, %q]}, {targets: [%q], labels: {namespace: other}}]",
			s.Service.API, second.API, other.Service.API))
	s.Await("all three are scraped", func() bool { return p.has(`count(muster_database_up == 1) == 3`) })

	s.ImportFleet(entries)
	s.PowerOn()
	junk, err := net.Dial("udp", s.Service.DHCP.String())
	harness.Must(t, err)
	defer junk.Close()
	_, err = junk.Write([]byte("no DHCP packet"))
	harness.Must(t, err)

	requests := fmt.Sprintf(`muster_redfish_requests_total{instance=%q}`, second.API)
	s.Await("the second replica is seen at work", func() bool { return p.has(`%s > 0`, requests) })
	stopSecond()
	s.Await("it is seen to be gone", func() bool { return p.has(`up{instance=%q} == 0`, second.API) })
	s.Settings.API.Listen = second.API.String()
	s.Replica(stages...)
	s.Await("it is seen again", func() bool { return p.has(`muster_redfish_errors_total{instance=%q}`, second.API) })
	for _, b := range late {
		b.SetFaults(sim.Faults{})
	}

	s.AwaitState(client.StateReady, hosts[4:]...)
	s.AwaitReason(uncabled, reason.DPUNotFound)
	s.AwaitReason(locked, reason.Unauthorized)
	s.AwaitReason(badFlash, reason.RolloutStopped)
	s.AwaitReason(misnamed, reason.SerialMismatch)
	awaitFigures(t, p, panels, func() figures {
		want := fromAPI(t, s.Service)
		want.add("Held back", "roll-outs stopped", 1)
		want.add("Held back", "paused", 0)
		want.add("Leaks", "leaks", 0)
		want.add("Not yet machines", "entries", 4)
		for _, check := range inventory.Checks() {
			want.add("Rejected by check", string(check), 0)
		}
		want.add("Rejected by check", "identity", 1) // the host with another serial
		want.add("Replicas up", "up", 2)
		want.add("Without PostgreSQL", "replicas", 0)
		want.add("Without NATS", "replicas", 0)
		return want
	})
	if got := fromAPI(t, s.Service); got["Racks complete"]["complete"] != 5 || got["Hosts"]["ready"] != 20 {
		t.Errorf("the site ended as %v", got)
	}
	s.Await("the rejected login has its vendor", func() bool {
		return p.has(`max_over_time(muster_redfish_errors_total{class="unauthorized", vendor="dell"}[10m]) > 0`)
	})
	s.Await("neither site looks stalled, for all its dark and blocked BMCs", func() bool {
		return p.has(`max(muster_phase_runnable) + max(muster_phase_overdue_seconds) == 0`)
	})

	for title, queries := range panels {
		for _, q := range queries {
			checkHistory(t, title, q, p.history(q.Expr))
		}
	}
	checkNames(t, p)

	// No count changes when the faulty hosts move to two sound racks.
	s.ImportFleet(entries, func(b *sim.BMC, e harness.Entry) {
		if i := slices.Index(hosts, b); i < 4 {
			e["rack_id"] = fmt.Sprint("rack-", 1+i%2)
		}
	})
	awaitFigures(t, p, panels, func() figures { return figures{"Racks complete": {"complete": 3, "all": 5}} })
}

func checkHistory(t *testing.T, title string, q target, all model.Matrix) {
	t.Helper()
	if len(all) == 0 {
		t.Errorf("%s has no data: %s", title, q.Expr)
	}
	var highest float64
	legends := map[string]bool{}
	for _, series := range all {
		if legend := q.legend(series.Metric); legend == "" || legends[legend] {
			t.Errorf("%s does not name %v apart", title, series.Metric)
		} else {
			legends[legend] = true
		}
		for _, point := range series.Values {
			value := float64(point.Value)
			highest = max(highest, value)
			if math.IsNaN(value) || math.IsInf(value, 0) || value < 0 {
				t.Errorf("%s shows %v for %v", title, value, series.Metric)
				break
			}
		}
	}
	t.Logf("%s, %s: %d series, up to %.4g", title, q.LegendFormat, len(all), highest)
}

// checkNames compares the metrics that were scraped with those that the manual lists and the rules read.
func checkNames(t *testing.T, p *prometheus) {
	t.Helper()
	var listed, scraped []string
	for _, m := range metrics.Reference() {
		listed = append(listed, m.Name)
	}
	part := regexp.MustCompile(`_(bucket|sum|count)$`)
	for _, series := range p.history(`group by (__name__) ({__name__=~"muster_.*"})`) {
		scraped = append(scraped, part.ReplaceAllString(string(series.Metric[model.MetricNameLabel]), ""))
	}
	slices.Sort(listed)
	slices.Sort(scraped)
	if diff := cmp.Diff(listed, slices.Compact(scraped)); diff != "" {
		t.Errorf("metrics (-listed +scraped):\n%s", diff)
	}
	for _, selector := range regexp.MustCompile(`muster_\w+(\{[^}]*\})?`).FindAll([]byte(harness.ReadFile(t,
		chart+"rules/muster.yaml")), -1) {
		if len(p.history(string(selector))) == 0 {
			t.Errorf("a rule reads %s, which matches nothing", selector)
		}
	}
}

func TestConsumerLagCountsTheEventsThatNoReplicaFetches(t *testing.T) {
	s := harness.New(t, sim.Options{Hosts: 3})
	lagIs := func(want uint64) func() bool {
		return func() bool {
			lag, err := s.Bus.Lag(t.Context())
			n, ok := lag[inventory.PhaseExploration]
			return err == nil && ok && n == want && len(lag) == 1
		}
	}
	s.Start(server.RoleExplorer)
	s.Await("the consumer is made", lagIs(0))
	s.Restart(server.RoleDHCP)
	s.ImportFleet()
	s.PowerOn()
	s.Await("three events wait", lagIs(3))
	s.Restart(server.RoleExplorer)
	s.Await("they are fetched", lagIs(0))
}
