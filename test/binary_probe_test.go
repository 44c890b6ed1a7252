package test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/capturetest"
)

// serveUnchanged serves a capture as it is, which the simulator does not. It ignores $expand.
func serveUnchanged(t *testing.T, tree capture.Tree) (url string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := capturetest.Key(tree, r.URL)
		var body struct{ Error json.RawMessage }
		switch user, password, _ := r.BasicAuth(); {
		case r.Method != http.MethodGet:
			t.Errorf("a probe sent %s %s", r.Method, path)
		case path != "/redfish/v1" && (user != "root" || password != "right-password"):
			w.WriteHeader(http.StatusUnauthorized)
			return
		case json.Unmarshal(tree[path], &body) != nil || body.Error != nil:
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(tree[path])
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestBinaryProbeGivesTheLabelledAnswers(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join(capturetest.Dir(t), "expected.json"))
	var labels map[string]jsonObject
	if err != nil || json.Unmarshal(data, &labels) != nil || len(labels) < 14 {
		t.Fatalf("labels for %d captures, want 14: %v", len(labels), err)
	}
	cards := func(list any) (cards []string) {
		for _, card := range list.([]any) {
			cards = append(cards, fmt.Sprint(card.(jsonObject)["serial"], " ", card.(jsonObject)["part_number"]))
		}
		return cards
	}
	for name, want := range labels {
		t.Run(name, func(t *testing.T) {
			sh := harness.NewShell(t)
			sh.Set("MUSTER_BMC_PASSWORD", "right-password")
			got := harness.Printed[jsonObject](sh.Run(0,
				"probe -o json --username root "+serveUnchanged(t, capturetest.Load(t, name))))
			for _, key := range []string{
				"kind", "vendor", "model", "system_id", "serial", "chassis_serial", "bmc_mac", "bmc_firmware",
			} {
				accepted, _ := want["also_acceptable"].(jsonObject)[key].([]any)
				value, present := got[key]
				if value == "" {
					value = nil
				}
				if !present || value != want[key] && !slices.Contains(accepted, value) {
					t.Errorf("%s is %v, want %v", key, got[key], want[key])
				}
			}
			diff := cmp.Diff(want["host_mac_list"], got["host_macs"]) +
				cmp.Diff(cards(want["dpu_serials"]), cards(got["dpus"]))
			if diff != "" {
				t.Errorf("host MACs and DPUs (-want +got):\n%s", diff)
			}
			totals := map[string]float64{}
			for _, part := range got["components"].([]any) {
				kind := part.(jsonObject)["kind"].(string)
				totals[kind+"s"]++
				if size, _ := part.(jsonObject)["capacity_bytes"].(float64); kind == "memory" {
					totals["memory_gib"] += size / (1 << 30)
				}
			}
			parts, _ := want["components"].(jsonObject)
			for key, value := range parts {
				var found any = math.Round(totals[key])
				if key == "health" {
					found = got[key]
				}
				if found != value {
					t.Errorf("%s is %v, want %v", key, found, value)
				}
			}
			if _, isList := got["warnings"].([]any); !isList {
				t.Errorf("warnings is %v, want a list", got["warnings"])
			}
		})
	}
}

func TestBinaryProbeSaysWhyItFails(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	url := serveUnchanged(t, capture.Tree{
		"/redfish/v1": []byte(`{"RedfishVersion": "1.0.0", "Systems": {"@odata.id": "/redfish/v1/Systems"}}`),
	})
	sh.Run(2, "probe --username root "+url).Complains("MUSTER_BMC_PASSWORD")
	sh.Set("MUSTER_BMC_PASSWORD", "wrong-password")
	sh.Run(2, "probe "+url).Complains("--username")
	sh.Run(2, "probe --username root "+strings.Replace(url, "https", "http", 1)).Complains("want https")
	rejected := sh.Run(1, "probe --username root "+url)
	rejected.Complains("rejected the login")
	if strings.Contains(rejected.Stderr.String(), "wrong-password") {
		t.Errorf("the password is shown: %s", rejected)
	}
}
