package redfish_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
	"github.com/muster/muster/test/harness/capturetest"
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

func TestCapturesGiveTheirDetails(t *testing.T) {
	dpu := serveCapture(t, "bluefield3-dpu")
	report := dpu.explore()
	equal(t, "generation", report.DPU.Generation, 3)
	equal(t, "mode", report.DPU.Mode, inventory.ModeDPU)
	equal(t, "reads of the root of trust", dpu.reads("/Chassis/Bluefield_ERoT"), 0)
	// The card's management ports are numbered in a row.
	oob := report.BMCMAC
	oob[5]--
	equal(t, "OOB MAC", report.DPU.OOBMAC, oob)
	if pf := report.DPU.PFMAC; pf.IsZero() || pf == oob {
		t.Errorf("PF MAC = %q", pf)
	}

	tray := serveCapture(t, "nvidia-gb200").explore()
	equal(t, "position", tray.Position, &inventory.Position{Slot: new(1), TrayIndex: new(0), TopologyID: new(0)})
	equal(t, "first DPU's chassis", tray.DPUs[0].Chassis, tray.DPUs[0].ID)
	equal(t, "shelf power", serveCapture(t, "liteon-power-shelf").explore().Power, inventory.PowerOn)
	for _, name := range []string{"lenovo-sr670v2", "supermicro-sys821ge", "dmtf-rackmount1"} {
		nics := serveCapture(t, name).explore().NICs
		equal(t, name+": links to the BMC", len(slices.DeleteFunc(nics, func(n inventory.NIC) bool { return !n.ToBMC })), 1)
	}
}

func TestSerialSurvivesANewBMCBoard(t *testing.T) {
	for _, name := range []string{"nvidia-gh200", "nvidia-gb200"} {
		b := serveCapture(t, name)
		before := b.explore().Identity()
		b.set("/Chassis/BMC_0", "SerialNumber", "NEW-BOARD-1")
		equal(t, name, b.explore().Identity(), before)
	}
}

// Each resource that a probe reads is broken in turn.
func TestNoSingleFailureChangesTheMachine(t *testing.T) {
	for name := range labels(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := serveCapture(t, name)
			b.with(func() { b.inline = nil })
			whole := b.explore()
			for i, request := range b.requests(func(s seen) bool { return !strings.Contains(s.path, "FirmwareInventory/") }) {
				b.on("GET "+request.path, answer([]int{404, 500}[i%2], ""))
				report, err := b.tryExplore()
				b.on("GET "+request.path, nil)
				if err != nil {
					continue
				}
				if report.Kind != whole.Kind || report.Identity() != whole.Identity() {
					t.Errorf("without %s it is %s %s", request.path, report.Kind, report.Identity())
				}
				if !report.DevicesIncomplete && !slices.Equal(serials(report.DPUs), serials(whole.DPUs)) {
					t.Errorf("without %s the DPUs are %v, and nothing says so", request.path, report.DPUs)
				}
			}
		})
	}
}

// The BMC is busy at each of a probe's requests in turn.
func TestAProbeSendsNothingAfterAFailureThatEndsIt(t *testing.T) {
	for _, name := range []string{"bluefield3-dpu", "liteon-power-shelf", "lenovo-sr670v2"} {
		b := serveCapture(t, name)
		b.explore()
		for _, request := range b.requests(func(s seen) bool { return !strings.Contains(s.path, "Firmware") }) {
			b.on("GET "+request.path, answer(503, ""))
			b.with(func() { b.log = nil })
			_, err := b.tryExplore()
			b.on("GET "+request.path, nil)
			wantClass(t, err, redfish.ClassBusy)
			b.with(func() { equal(t, name+": the last request", b.log[len(b.log)-1].path, request.path) })
			equal(t, name+": reads of "+request.path, b.reads(request.path), 1)
		}
	}
}
