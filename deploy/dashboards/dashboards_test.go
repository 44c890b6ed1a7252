package dashboards

import (
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/internal/model/metrics"
)

var update = flag.Bool("update", false, "rewrite the dashboards and the manual's list of metrics")

const chart, manual = "../../deploy/helm/muster/", "../../docs/monitoring.md"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func wantCurrent(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if read(t, path) != want {
		t.Errorf("%s is out of date: run `go test ./deploy/dashboards -update`", path)
	}
}

func TestCommittedDashboardsAreCurrent(t *testing.T) {
	files, err := Files()
	must(t, err)
	for name, content := range files {
		wantCurrent(t, chart+"dashboards/"+name, string(content))
	}
	committed, err := filepath.Glob(chart + "dashboards/*")
	must(t, err)
	if len(committed) != len(files) {
		t.Errorf("the chart holds %v, and only %d are generated", committed, len(files))
	}
}

func TestManualListsTheMetrics(t *testing.T) {
	text := read(t, manual)
	for scope, heading := range map[metrics.Scope]string{metrics.OfReplica: "Of one replica", metrics.OfSite: "Of the site"} {
		table := "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n"
		for _, m := range metrics.Reference() {
			if m.Scope == scope {
				labels := strings.ReplaceAll("`"+strings.Join(m.Labels, "`, `")+"`", "``", "")
				table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", m.Name, m.Type, labels, m.Help)
			}
		}
		at := regexp.MustCompile(`### ` + heading + `\n[^|]*((?:\|.*\n)+)`).FindStringSubmatchIndex(text)
		if at == nil {
			t.Fatalf("the manual has no table under %q", heading)
		}
		text = text[:at[2]] + table + text[at[3]:]
	}
	wantCurrent(t, manual, text)
}

type panelJSON struct {
	ID                       int
	Type, Title, Description string
	Datasource               struct{ UID string }
	GridPos                  struct{ X, Y, W, H int }
	FieldConfig              struct{ Defaults struct{ Unit string } }
	Targets                  []struct{ Expr string }
}

func eachDashboard(t *testing.T, check func(*testing.T, []panelJSON)) {
	files, err := Files()
	must(t, err)
	for name, content := range files {
		var d struct{ Panels []panelJSON }
		must(t, json.Unmarshal(content, &d))
		t.Run(name, func(t *testing.T) { check(t, d.Panels) })
	}
}

func TestPanelsTileTheGridAndExplainThemselves(t *testing.T) {
	eachDashboard(t, func(t *testing.T, panels []panelJSON) {
		placed := map[int]image.Rectangle{}
		var area, bottom int
		for _, p := range panels {
			g := p.GridPos
			box := image.Rect(g.X, g.Y, g.X+g.W, g.Y+g.H)
			for id, other := range placed {
				if id == p.ID || box.Overlaps(other) {
					t.Errorf("%s has the id or the place of panel %d", p.Title, id)
				}
			}
			if box.Empty() || box.Max.X > gridWidth {
				t.Errorf("%s lies at %v", p.Title, box)
			}
			placed[p.ID], area, bottom = box, area+g.W*g.H, max(bottom, box.Max.Y)
			if p.Type != "row" && (p.Description == "" || p.FieldConfig.Defaults.Unit == "" || p.Datasource.UID != "${datasource}" || len(p.Targets) == 0) {
				t.Errorf("%s lacks a description, a unit, the data source or a query", p.Title)
			}
		}
		if area == 0 || area != gridWidth*bottom {
			t.Errorf("the panels cover %d of %d cells", area, gridWidth*bottom)
		}
	})
}

// Each use of a metric must keep to one site, and combine the replicas as its definition demands.
func TestQueriesCombineReplicasRightly(t *testing.T) {
	defined := map[string]metrics.Definition{}
	for _, m := range metrics.Reference() {
		defined[m.Name] = m
	}
	use := regexp.MustCompile(`\b((?:muster|process)_\w+?)(?:_bucket|_sum|_count)?\b(\{job="\$job", namespace="\$namespace")?`)
	// A sum within one replica is safe, under a max over all of them.
	maxed := regexp.MustCompile(`max(\(| by \(\w+\) \()(rate\(|sum by \(instance\) \(|[^()]+ / ignoring \(state\) \(sum without \(state\) \()?$`)
	summed := regexp.MustCompile(`sum(\(| by \([\w, ]+\) \()rate\($`)
	eachDashboard(t, func(t *testing.T, panels []panelJSON) {
		for _, p := range panels {
			for _, target := range p.Targets {
				uses := use.FindAllStringSubmatchIndex(target.Expr, -1)
				if len(uses) == 0 {
					t.Errorf("%s reads no metric", p.Title)
				}
				for _, at := range uses {
					name, before := target.Expr[at[2]:at[3]], target.Expr[:at[0]]
					switch m, ok := defined[name]; {
					case at[4] < 0:
						t.Errorf("%s reads %s of every site", p.Title, name)
					case strings.HasPrefix(name, "process_"):
					case !ok:
						t.Errorf("%s reads %s, which is no metric", p.Title, name)
					case m.Scope == metrics.OfSite && !maxed.MatchString(before):
						t.Errorf("%s does not take the maximum of %s", p.Title, name)
					case m.Scope == metrics.OfReplica && m.Type != metrics.Gauge && !summed.MatchString(before):
						t.Errorf("%s does not add up the rates of %s", p.Title, name)
					}
				}
			}
		}
	})
}
