// Package monitoring tests the metrics and the committed dashboards against a real Prometheus.
package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/muster/muster/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

const chart = "../../deploy/helm/muster/"

type prometheus struct {
	t     *testing.T
	url   string
	began time.Time
}

// startPrometheus scrapes the static configs, given as YAML, under the job muster.
func startPrometheus(t *testing.T, targets string) *prometheus {
	t.Helper()
	dir := t.TempDir()
	config := "global: {scrape_interval: 1s}\nscrape_configs: [{job_name: muster, static_configs: " + targets + "}]\n"
	harness.Must(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	cmd := exec.Command("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--web.listen-address=127.0.0.1:0")
	cmd.Dir = dir
	running := harness.Start(t, cmd)
	p := &prometheus{t: t, began: time.Now()}
	listening := regexp.MustCompile(`msg="Listening on".* address=(\S+)`)
	running.AwaitLog("Listening on")
	running.AwaitLog("Server is ready")
	p.url = "http://" + listening.FindStringSubmatch(running.Stderr.String())[1]
	return p
}

func ask[T any](p *prometheus, route string, form url.Values) T {
	p.t.Helper()
	resp, err := http.PostForm(p.url+"/api/v1/"+route, form)
	harness.Must(p.t, err)
	defer resp.Body.Close()
	var reply struct {
		Error string
		Data  struct{ Result T }
	}
	harness.Must(p.t, json.NewDecoder(resp.Body).Decode(&reply))
	if reply.Error != "" {
		p.t.Fatalf("%s: %s", form.Get("query"), reply.Error)
	}
	return reply.Data.Result
}

func (p *prometheus) now(expr string) model.Vector {
	p.t.Helper()
	return ask[model.Vector](p, "query", url.Values{"query": {expr}})
}

func (p *prometheus) has(format string, args ...any) bool {
	p.t.Helper()
	return len(p.now(fmt.Sprintf(format, args...))) > 0
}

// history evaluates the expression at each second since Prometheus started.
func (p *prometheus) history(expr string) model.Matrix {
	p.t.Helper()
	return ask[model.Matrix](p, "query_range", url.Values{
		"query": {expr}, "step": {"1"}, "start": {strconv.FormatInt(p.began.Unix(), 10)}, "end": {strconv.FormatInt(time.Now().Unix()+1, 10)},
	})
}
