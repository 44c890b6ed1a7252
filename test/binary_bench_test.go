package test

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/muster/muster/internal/bench"
)

func TestBinaryBench(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.run(2, "bench --set database.url=postgres://127.0.0.1/real")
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
