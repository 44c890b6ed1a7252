package test

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/server/embedded"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/testenv"
)

func TestBinaryBench(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.run(2, "bench --set database.url=postgres://127.0.0.1/real")
	sh.run(2, "bench --set dhcp.shards=many").complains("MUSTER_DHCP_SHARDS")
	sh.run(2, "bench --factory-passwords").complains("--changes")
	out := sh.run(0, "bench --hosts 4,12 --replicas 2 --csv c.csv --svg c.svg -o json").stdout.String()
	var report bench.Report
	sh.must(json.Unmarshal([]byte(out), &report))
	if len(report.Runs) != 2 || report.Exponent == nil {
		t.Fatalf("want two runs and an exponent in %s", out)
	}
	for i, r := range report.Runs {
		bmcs := 3 * []int{4, 12}[i]
		if r.Endpoints != bmcs || r.Machines != int64(bmcs) || len(r.Phases) != 6 || r.DBRows < int64(bmcs) || runtime.GOOS == "linux" && r.PeakRSSBytes == 0 {
			t.Errorf("run %d: %+v", i, r)
		}
		// Each BMC is at least leased and explored.
		if r.Events < 2*int64(bmcs) || r.DBStatements == 0 || r.PerEndpoint.Events != float64(r.Events)/float64(bmcs) {
			t.Errorf("run %d: %d events, %d statements, and each BMC %+v", i, r.Events, r.DBStatements, r.PerEndpoint)
		}
		// A floor that asked for more than the service did would flatter it.
		if r.FloorRequests < 5*bmcs || r.FloorRequests > r.RedfishRequests {
			t.Errorf("the floor made %d requests, and the service %d", r.FloorRequests, r.RedfishRequests)
		}
	}
	csv, err := os.ReadFile(filepath.Join(sh.dir, "c.csv"))
	if sh.must(err); !strings.HasSuffix(string(csv), ",36,36,36,36,36,36\n") {
		t.Errorf("the curves do not end with every BMC done:\n%s", csv)
	}
	svg, err := os.ReadFile(filepath.Join(sh.dir, "c.svg"))
	sh.must(err)
	var chart struct {
		Panels []struct{} `xml:"g"`
	}
	if sh.must(xml.Unmarshal(svg, &chart)); len(chart.Panels) != 2 {
		t.Errorf("the chart has %d panels", len(chart.Panels))
	}
}

func TestBinaryBenchScenarios(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("--rest needs /proc")
	}
	r := printed[bench.Report](newShell(t).run(0, "bench --hosts 6 --hanging 0.06 --slow 1 --slow-latency 200ms --late-hosts 3 --rest 1s --separate-nats "+
		"--factory-passwords --changes --set init.poll_interval=1s --set site_explorer.run_interval=5s -o json")).Runs[0]
	if f := r.Faults; r.Hosts != 6 || f.HangingBMCs != 1 || f.HealthyHosts != 4 || len(f.SlowHosts) != 1 || !f.SlowHosts[0].Created {
		t.Errorf("of %d hosts: %+v", r.Hosts, f)
	}
	if r.TimedOut || r.CreatedSeconds <= 0 || r.ReadySeconds < r.CreatedSeconds || r.Late.Hosts != 3 || r.Late.P50 <= 0 {
		t.Errorf("%+v, with the late hosts %+v", r, r.Late)
	}
	var names []string
	for _, u := range r.Rest.Processes {
		names = append(names, u.Name)
	}
	if got := strings.Join(names, ", "); got != "replica 1, nats, postgresql" || r.Rest.Scrapes != 1 {
		t.Errorf("at rest: %+v", r.Rest)
	}
}

// The brake lets one host in each hour, so the limit always comes first.
func TestBinaryBenchLimitOnGivenServers(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	postgres, err := embedded.StartPostgres(t.Context(), t.TempDir(), zap.NewNop())
	sh.must(err)
	t.Cleanup(func() { sh.must(postgres.Stop()) })
	line := "bench --hosts 3 --limit 1s --set site_explorer.machines_created_per_run=1 --set site_explorer.run_interval=1h -o json" +
		" --database " + postgres.URL() + " --nats " + testenv.NATS(t)
	// The second run would refuse a stream that the first left.
	report := printed[bench.Report](sh.run(0, line+" --repeats 2"))
	if r := report.Runs[0]; len(report.Repeats) != 2 || !r.TimedOut || r.CreatedSeconds != 0 || r.Reached[inventory.PhaseCreation].Done > 3 {
		t.Errorf("%d repeats, and the median %+v", len(report.Repeats), r)
	}
	conn, err := pgx.Connect(t.Context(), postgres.URL())
	sh.must(err)
	defer conn.Close(t.Context())
	var left int
	sh.must(conn.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM pg_database WHERE datname LIKE 'muster_bench%') + (SELECT count(*) FROM pg_stat_user_tables)`).Scan(&left))
	if left != 0 {
		t.Errorf("%d databases and tables are left", left)
	}
}
