package redfish_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/capture/capturetest"
	"github.com/muster/muster/pkg/inventory"
)

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// labels returns the model-labelled answers for each capture.
func labels(t testing.TB) map[string]object {
	data, err := os.ReadFile(filepath.Join(capturetest.Dir(t), "expected.json"))
	must(t, err)
	var all map[string]object
	must(t, json.Unmarshal(data, &all))
	if len(all) == 0 {
		t.Fatal("no labels")
	}
	return all
}

func checkLabels(t *testing.T, report *inventory.Report, want object) {
	got := decode(t, encode(t, report))
	for _, key := range []string{
		"kind", "vendor", "model", "system_id", "serial", "chassis_id", "chassis_serial", "manager_id", "bmc_mac", "bmc_firmware",
	} {
		others, _ := want["also_acceptable"].(object)[key].([]any)
		if got[key] == "" {
			got[key] = nil
		}
		if got[key] != want[key] && !slices.Contains(others, got[key]) {
			t.Errorf("%s = %v, want %v", key, got[key], want[key])
		}
	}
	equal(t, "host MACs", got["host_macs"], want["host_mac_list"])
	cards := func(list any) (pairs [][2]any) {
		for _, card := range list.([]any) {
			pairs = append(pairs, [2]any{card.(object)["serial"], card.(object)["part_number"]})
		}
		return pairs
	}
	equal(t, "DPUs", cards(got["dpus"]), cards(want["dpu_serials"]))
	if report.DevicesIncomplete || report.FirmwareIncomplete || report.Warnings == nil {
		t.Errorf("incomplete report, with warnings %q", report.Warnings)
	}
}

func TestCapturesGiveTheLabelledAnswers(t *testing.T) {
	for name, want := range labels(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := serveCapture(t, name)
			report := b.explore()
			checkLabels(t, report, want)
			expanded := b.logins() + 1
			if want["expand"] == true && expanded > 25 {
				t.Errorf("%d requests with $expand, want at most 25", expanded)
			}
			equal(t, "changes", len(b.changes()), 0)
			b.with(func() { equal(t, "connections", b.connections, 1) })

			b.edit("", func(root object) { delete(root, "ProtocolFeaturesSupported") })
			equal(t, "report without $expand", b.explore(), report)
			t.Logf("%d requests, %d without $expand; warnings %q", expanded, b.logins()+2-expanded, report.Warnings)
		})
	}
}
