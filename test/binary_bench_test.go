package test

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

func TestBinaryBench(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Run(2, "bench --set database.url=postgres://127.0.0.1/real")
	sh.Run(2, "bench --set dhcp.shards=many").Complains("MUSTER_DHCP_SHARDS")
	sh.Run(2, "bench --factory-passwords").Complains("--changes")
	out := sh.Run(0, "bench --hosts 4,12 --replicas 2 --csv c.csv --svg c.svg -o json").Stdout.String()
	var report bench.Report
	sh.Must(json.Unmarshal([]byte(out), &report))
	if len(report.Runs) != 2 || report.Exponent == nil {
		t.Fatalf("want two runs and an exponent in %s", out)
	}
	for i, r := range report.Runs {
		bmcs := 3 * []int{4, 12}[i]
		if r.Endpoints != bmcs || r.Machines != int64(bmcs) || len(r.Phases) != 6 || r.DBRows < int64(bmcs) ||
			runtime.GOOS == "linux" && r.PeakRSSBytes == 0 {
			t.Errorf("run %d: %+v", i, r)
		}
		// Each BMC is at least leased and explored.
		if r.Events < 2*int64(bmcs) || r.DBStatements == 0 || r.PerEndpoint.Events != float64(r.Events)/float64(bmcs) {
			t.Errorf("run %d: %d events, %d statements, and each BMC %+v", i, r.Events, r.DBStatements, r.PerEndpoint)
		}
		// A floor that asked for more than the service did would flatter it.
		if r.FloorRequests < 5*bmcs || r.FloorRequests > r.RequestsUntilCreated {
			t.Errorf("the floor made %d requests, and the service %d", r.FloorRequests, r.RequestsUntilCreated)
		}
		if r.InspectionFloorRequests < 5*bmcs || r.FloorRequests+r.InspectionFloorRequests > r.RedfishRequests {
			t.Errorf("inspection's floor made %d requests, and the service %d in all", r.InspectionFloorRequests, r.RedfishRequests)
		}
		if r.Verdicts[inventory.VerdictAccepted] != int64(bmcs) || r.AcceptedSeconds < r.ReadySeconds ||
			r.CreatedWithoutInspectionSeconds == 0 || r.RequestsUntilCreated >= r.RedfishRequests {
			t.Errorf("run %d: %+v", i, r)
		}
	}
	if csv := sh.Read("c.csv"); !strings.HasSuffix(csv, ",36,36,36,36,36,36\n") {
		t.Errorf("the curves do not end with every BMC done:\n%s", csv)
	}
	svg, err := os.ReadFile(filepath.Join(sh.Dir, "c.svg"))
	sh.Must(err)
	var chart struct {
		Panels []struct{} `xml:"g"`
	}
	sh.Must(xml.Unmarshal(svg, &chart))
	if len(chart.Panels) != 2 {
		t.Errorf("the chart has %d panels", len(chart.Panels))
	}
}

func TestBinaryBenchScenarios(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("--rest needs /proc")
	}
	r := harness.Printed[bench.Report](harness.NewShell(t).Run(0,
		"bench --hosts 6 --hanging 0.06 --slow 1 --slow-latency 200ms --late-hosts 3 --rest 1s --separate-nats "+
			"--no-inspection --factory-passwords --changes --set init.poll_interval=1s --set site_explorer.run_interval=5s -o json")).Runs[0]
	f := r.Faults
	if r.Hosts != 6 || f.HangingBMCs != 1 || f.HealthyHosts != 4 || len(f.SlowHosts) != 1 || !f.SlowHosts[0].Created {
		t.Errorf("of %d hosts: %+v", r.Hosts, f)
	}
	if r.TimedOut || r.CreatedSeconds <= 0 || r.ReadySeconds < r.CreatedSeconds || r.Late.Hosts != 3 ||
		r.Late.P50 <= 0 {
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

// The first release let an image that works nowhere reach its 3 canaries, and one more for each of the first 2 to fail.
func TestBinaryBenchBadImageReachesAtMostFiveBMCs(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Run(2, "bench --changes --old-firmware 1 --bad-image r750/fan").Complains("r750/bmc")
	bad := harness.Printed[bench.Report](sh.Run(0,
		"bench --hosts 16 --dpus 0 --old-firmware 0.75 --changes --bad-image r750/bmc --no-inspection -o json")).Runs[0].BadImage
	if bad.Needed != 12 || bad.Reached < 3 || bad.Reached > 5 || !bad.Stopped {
		t.Errorf("got %+v", bad)
	}
}

// The brake lets one host in each hour, so the limit always comes first.
func TestBinaryBenchLimitOnGivenServers(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	postgres := harness.StartPostgres(t, t.TempDir())
	line := "bench --hosts 3 --no-inspection --limit 1s --set site_explorer.machines_created_per_run=1 --set site_explorer.run_interval=1h -o json" +
		" --database " + postgres.URL() + " --nats " + testenv.NATS(t)
	// The second run would refuse a stream that the first left.
	report := harness.Printed[bench.Report](sh.Run(0, line+" --repeats 2"))
	r := report.Runs[0]
	if len(report.Repeats) != 2 || !r.TimedOut || r.CreatedSeconds != 0 || r.Reached[inventory.PhaseCreation].Done > 3 {
		t.Errorf("%d repeats, and the median %+v", len(report.Repeats), r)
	}
	left := harness.Scan[int](t, harness.Connect(t, postgres.URL()), `SELECT
		(SELECT count(*) FROM pg_database WHERE datname LIKE 'muster_bench%') + (SELECT count(*) FROM pg_stat_user_tables)`)
	if left != 0 {
		t.Errorf("%d databases and tables are left", left)
	}
}
