package dashboards

import (
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/muster/muster/test/harness/testenv"
)

const ruleFile, ruleTests = chart + "rules/muster.yaml", "testdata/rules_test.yaml"

func TestRulesPassTheirUnitTests(t *testing.T) {
	testenv.Program(t, "promtool")
	_, _ = read(t, ruleFile), read(t, ruleTests) // so that go test's cache knows of them
	for _, args := range [][]string{{"check", "rules", ruleFile}, {"test", "rules", ruleTests}} {
		if out, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}

func TestEachAlertHasARunbookEntryAndIsTestedBothWays(t *testing.T) {
	var rules struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations struct{ Runbook string }
			}
		}
	}
	var suite struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				Alerts    []struct{} `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	must(t, yaml.Unmarshal([]byte(read(t, ruleFile)), &rules))
	must(t, yaml.Unmarshal([]byte(read(t, ruleTests)), &suite))
	fires, rests := map[string]bool{}, map[string]bool{}
	for _, test := range suite.Tests {
		for _, check := range test.Checks {
			if len(check.Alerts) > 0 {
				fires[check.Alertname] = true
			} else {
				rests[check.Alertname] = true
			}
		}
	}
	if len(rules.Groups) == 0 {
		t.Fatal("there are no rules")
	}
	for _, group := range rules.Groups {
		for _, r := range group.Rules {
			if !fires[r.Alert] || !rests[r.Alert] {
				t.Errorf("%s needs a test where it fires, and one where it does not", r.Alert)
			}
			if !strings.Contains(read(t, manual), "\n### "+r.Alert+"\n") || r.Annotations.Runbook != "docs/monitoring.md#"+strings.ToLower(r.Alert) {
				t.Errorf("%s has no runbook entry, or does not link to it", r.Alert)
			}
		}
	}
}
