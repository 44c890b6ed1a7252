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
	"github.com/muster/muster/test/harness/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

const chart = "../../deploy/helm/muster/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

type prometheus struct {
	t     *testing.T
	url   string
	began time.Time
}

// startPrometheus scrapes the static configs, given as YAML, under the job muster.
func startPrometheus(t *testing.T, s *harness.Site, targets string) *prometheus {
	t.Helper()
	dir := t.TempDir()
	config := "global: {scrape_interval: 1s}\nscrape_configs: [{job_name: muster, static_configs: " + targets + "}]\n"
	must(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	cmd.Dir, cmd.Stderr = dir, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() { // the test's context has ended it
			t.Logf("Prometheus's log:\n%s", read(t, log.Name()))
		}
	})
	p := &prometheus{t: t, began: time.Now()}
	listening, ready := regexp.MustCompile(`msg="Listening on".* address=(\S+)`), regexp.MustCompile(`Server is ready`)
	s.Await("Prometheus is ready", func() bool {
		text := read(t, log.Name())
		if match := listening.FindSubmatch(text); match != nil {
			p.url = "http://" + string(match[1])
		}
		return p.url != "" && ready.Match(text)
	})
	return p
}

func ask[T any](p *prometheus, route string, form url.Values) T {
	p.t.Helper()
	resp, err := http.PostForm(p.url+"/api/v1/"+route, form)
	must(p.t, err)
	defer resp.Body.Close()
	var reply struct {
		Error string
		Data  struct{ Result T }
	}
	if must(p.t, json.NewDecoder(resp.Body).Decode(&reply)); reply.Error != "" {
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
