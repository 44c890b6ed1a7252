package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
)

func TestTheManualNamesEveryRouteEventAndMetric(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Begin()
	s.AwaitReady()
	fetch := func(path string) []byte { return []byte(apiClient{t, s}.do(200, "GET "+path, "")) }
	var names []string
	var openAPI struct {
		Paths map[string]map[string]json.RawMessage
	}
	s.Must(json.Unmarshal(fetch("/openapi.json"), &openAPI))
	for path, methods := range openAPI.Paths {
		for method := range methods {
			names = append(names, strings.ToUpper(method)+" "+strings.TrimPrefix(path, "/api/v1"))
		}
	}
	events, err := os.ReadFile("../pkg/inventory/event.go")
	s.Must(err)
	metricOrEvent := regexp.MustCompile(`(?:# TYPE |Subject = ")(muster[._a-z]+)`)
	for _, match := range metricOrEvent.FindAllSubmatch(append(fetch("/metrics"), events...), -1) {
		names = append(names, string(match[1]))
	}
	pages, err := filepath.Glob("../docs/*.md")
	s.Must(err)
	var manual []byte
	for _, page := range pages {
		content, err := os.ReadFile(page)
		s.Must(err)
		manual = append(manual, content...)
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
	if len(names) < 50 {
		t.Errorf("only %d names were found", len(names))
	}
}
