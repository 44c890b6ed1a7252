package redfish_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const (
	detectors = "/Chassis/c/ThermalSubsystem/LeakDetection/LeakDetectors"
	sound     = "OK"
)

func status(state, health string) object {
	return object{"Status": object{"State": state, "Health": health}}
}

func fitted(serial string, fields object) object {
	return plus(plus(status("Enabled", sound), object{"SerialNumber": serial}), fields)
}

// newServer is a host with one part of most kinds, each with a serial.
func newServer(t testing.TB) *bmc {
	b := newHost(t)
	b.edit("/Systems/s", func(o object) {
		plus(o, status("Enabled", sound))
		for _, name := range []string{"Processors", "Memory", "Storage"} {
			o[name] = ref("/Systems/s/" + name)
		}
	})
	b.add("/Systems/s/Processors/CPU0", fitted("CPU-0001", object{"ProcessorType": "CPU"}))
	b.add("/Systems/s/Processors/GPU_0", fitted("GPU-0001", object{"ProcessorType": "GPU"}))
	b.add("/Systems/s/Memory/A1", fitted("DIMM-0001", object{"CapacityMiB": 1024}))
	b.add("/Systems/s/Storage/r", object{"Drives": []any{ref("/Systems/s/Storage/r/Drives/0")}})
	b.add("/Systems/s/Storage/r/Drives/0", fitted("DISK-0001", object{"CapacityBytes": 4e12}))
	b.set("/Chassis/c", "ThermalSubsystem", ref("/Chassis/c/ThermalSubsystem"))
	b.set("/Chassis/c/ThermalSubsystem", "LeakDetection", ref("/Chassis/c/ThermalSubsystem/LeakDetection"))
	b.set("/Chassis/c/ThermalSubsystem/LeakDetection", "LeakDetectors", ref(detectors))
	b.add(detectors+"/plate", plus(status("Enabled", sound), object{"DetectorState": "OK"}))
	return b
}

// brief is a part's location and health, and what else is out of the ordinary.
func brief(p inventory.Part) string {
	text := p.Location + " " + string(p.Health)
	if p.Disabled {
		text += " disabled"
	}
	if p.PCIe.Lanes > 0 {
		text += fmt.Sprintf(" x%d", p.PCIe.Lanes)
	}
	return text
}

func TestWhatABMCSaysOfAPart(t *testing.T) {
	type resources = map[string]object
	const (
		cpu, gpu, dimm = "/Systems/s/Processors/CPU0", "/Systems/s/Processors/GPU_0", "/Systems/s/Memory/A1"
		drive, card    = "/Systems/s/Storage/r/Drives/0", "/Chassis/c/PCIe/slot7"
	)
	device := func(class, vendor string, fields object) resources {
		return resources{
			card:                      plus(fitted("", object{"PCIeFunctions": ref(card + "/PCIeFunctions")}), fields),
			card + "/PCIeFunctions/0": {"DeviceClass": class, "VendorId": vendor},
		}
	}
	x8 := object{"LanesInUse": 8, "MaxLanes": 16}
	onModule := func(module string) object {
		return fitted("", object{"ProcessorType": "GPU", "Location": object{
			"PartLocationContext": module, "PartLocation": object{"ServiceLabel": "GPU_0"},
		}})
	}
	for _, c := range []struct {
		name    string
		changes resources
		kind    inventory.PartKind
		want    []string
		health  inventory.Health
	}{
		{"a disabled module", resources{dimm: status("Disabled", sound)}, "memory", []string{"A1 warning disabled"}, "warning"},
		{"an offline GPU", resources{gpu: status("UnavailableOffline", "Critical")}, "gpu", []string{"GPU_0 critical disabled"}, "critical"},
		{"a CPU that is switched off", resources{cpu: {"Enabled": false}}, "cpu", []string{"CPU0 warning disabled"}, "warning"},
		{"a drive that will fail", resources{drive: {"FailurePredicted": true}}, "drive", []string{"r/0 warning"}, "warning"},
		{"an empty slot", resources{dimm: status("Absent", sound)}, "memory", nil, "ok"},
		{"an empty slot that says Enabled", resources{dimm: {"CapacityMiB": 0, "SerialNumber": "NO DIMM"}}, "memory", nil, "ok"},
		{
			"a module that failed before it gave its size",
			resources{dimm + "0": status("Enabled", "Critical")}, "memory", []string{"A1 ok", "A10 critical"}, "critical",
		},
		{
			"two modules with one serial", resources{dimm + "0": fitted("DIMM-0001", object{"CapacityMiB": 1024})},
			"memory", []string{"A1 ok", "A10 ok"}, "ok",
		},
		{
			"a fault of a GPU's memory", resources{"/Systems/s/Memory/GPU_0_DRAM_0": status("Enabled", "Critical")},
			"gpu", []string{"GPU_0 critical"}, "critical",
		},
		{
			"a CPU's own HBM", resources{"/Systems/s/Memory/H": fitted("", object{"MemoryDeviceType": "HBM2", "CapacityMiB": 9})},
			"memory", []string{"A1 ok", "H ok"}, "ok",
		},
		{"labels that repeat on each module", resources{gpu + "2": onModule("M1")}, "gpu", []string{"GPU_0 ok", "GPU_02 ok"}, "ok"},
		{
			"an id made of the serial", resources{"/Systems/s/Memory/m-DIMM-0002": fitted("DIMM-0002", object{"Name": "DIMM 2"})},
			"memory", []string{"A1 ok", "DIMM 2 ok"}, "ok",
		},
		{
			"a GPU that is also a PCIe device", device("DisplayController", "0x10de", object{"SerialNumber": "gpu-0001 ", "PCIeInterface": x8}),
			"gpu", []string{"GPU_0 ok x8"}, "ok",
		},
		{
			"a PCIe device that may be the GPU", device("DisplayController", "0x10de", object{"Manufacturer": "NVIDIA"}),
			"gpu", []string{"GPU_0 ok"}, "ok",
		},
		{
			"a GPU that is only a PCIe device", device("ProcessingAccelerators", "0x1002", object{"SerialNumber": "GPU-0002"}),
			"gpu", []string{"GPU_0 ok", "slot7 ok"}, "ok",
		},
		{
			"the BMC's video controller", device("DisplayController", "6659", object{"SerialNumber": "VGA-0001"}),
			"gpu", []string{"GPU_0 ok"}, "ok",
		},
		{
			"a fault of a nameless bridge", resources{card: status("Enabled", "Warning")},
			"card", []string{"slot7 warning"}, "warning",
		},
		{"a fault of a controller", resources{"/Systems/s/Storage/r": status("Enabled", "Critical")}, "drive", []string{"r/0 ok"}, "critical"},
		{"a leak", resources{detectors + "/plate": {"DetectorState": "Warning"}}, "leak_detector", []string{"plate warning"}, "warning"},
		{"a blind detector", resources{detectors + "/plate": {"DetectorState": "Unavailable"}}, "leak_detector", []string{"plate unknown"}, "unknown"},
		{"a disabled detector", resources{detectors + "/plate": status("Disabled", sound)}, "leak_detector", []string{"plate unknown"}, "unknown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			b := newServer(t)
			for path, fields := range c.changes {
				if b.tree[v1+path] == nil {
					b.add(path, fields)
				} else {
					b.edit(path, func(o object) { plus(o, fields) })
				}
			}
			found := b.inspect(b.explore())
			if got := column.Of(ofKind(found, c.kind), brief); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			equal(t, "health", found.Health, c.health)
			equal(t, "unread", found.Unread, nil)
		})
	}
}

func TestAPlaceholderIsNoSerial(t *testing.T) {
	b := newServer(t)
	b.set("/Systems/s/Memory/A1", "SerialNumber", "00000000")
	equal(t, "serial", ofKind(b.inspect(b.explore()), inventory.PartMemory)[0].Serial, "")
}

func TestABlankReplyIsNoEmptySlot(t *testing.T) {
	for _, path := range []string{"/Systems/s/Memory/A1", "/Systems/s/Storage/r", "/Systems/s/Storage", "/Chassis/c", detectors} {
		b := newServer(t)
		report := b.explore()
		b.on("GET "+path, answer(200, `{"@odata.id": "`+v1+path+`"}`))
		equal(t, "health with nothing in "+path, b.inspect(report).Health, inventory.HealthUnknown)
	}
}

func TestInspectionCopesWithABrokenExpand(t *testing.T) {
	for name, broken := range map[string]route{"400": answer(400, ""), "500": answer(500, ""), "hang-up": hangUp} {
		b := newServer(t)
		drives := []any{}
		for i := range 4 {
			path := "/Systems/s/Storage/r/Drives/d" + strconv.Itoa(i)
			b.add(path, fitted("DISK-100"+strconv.Itoa(i), nil))
			drives = append(drives, ref(path))
		}
		b.set("/Systems/s/Storage/r", "Drives", drives)
		report := b.explore()
		want := b.inspect(report)
		equal(t, "drives", len(ofKind(want, inventory.PartDrive)), len(drives))
		b.on("*", func(w http.ResponseWriter, r *http.Request) bool { return r.URL.Query().Has("$expand") && broken(w, r) })
		equal(t, name, b.inspect(report), want)
	}
}

func TestInspectionEndsWhenTheBMCGivesOut(t *testing.T) {
	b := newServer(t)
	report := b.explore()
	b.on("GET /Systems/s/Memory", answer(503, ""))
	_, err := b.loggedIn().Inspect(t.Context(), report)
	wantClass(t, err, redfish.ClassBusy)
	requests := b.allRequests()
	equal(t, "the last request", requests[len(requests)-1].path, "/Systems/s/Memory")

	b.on("GET /Systems/s/Memory", nil)
	b.set("/Chassis/c", "Thermal", ref("/Chassis/c/Thermal"))
	b.set("/Chassis/c/Thermal", "Fans", slices.Repeat([]any{status("Enabled", sound)}, 5000))
	_, err = b.loggedIn().Inspect(t.Context(), report)
	wantClass(t, err, redfish.ClassTooLarge)
}

func TestLeaksAreFoundWhereverABMCPutsThem(t *testing.T) {
	for name, c := range map[string]struct {
		key, collection string
		wet             object
	}{
		"under the chassis": {"LeakDetectors", "/Chassis/c/LeakDetectors", object{"DetectorState": "Critical"}},
		"as a sensor":       {"Sensors", "/Chassis/c/Sensors", status("Enabled", "Critical")},
		"in words": {"Sensors", "/Chassis/c/Sensors", plus(status("Enabled", sound), object{
			"Oem": object{"Supermicro": object{"SensorValue": "leakage detected"}},
		})},
		"as an alarm": {"Oem", "/Chassis/c/Oem/Alarms", object{"AlarmState": "Triggered", "Severity": "Critical"}},
	} {
		b := newHost(t)
		report := b.explore()
		leaks, err := b.loggedIn().Leaks(t.Context(), report)
		must(t, err)
		equal(t, "detectors of a machine that has none", len(leaks.Detectors), 0)

		target := ref(c.collection)
		if c.key == "Oem" {
			target = object{"Alarms": target}
		}
		b.set("/Chassis/c", c.key, target)
		b.add(c.collection+"/Leak1", c.wet)
		b.add(c.collection+"/Leak2", status("Enabled", sound))
		b.on("GET "+c.collection+"/Leak2", answer(500, ""))
		leaks, err = b.loggedIn().Leaks(t.Context(), report)
		wantClass(t, err, redfish.ClassRedfish)
		equal(t, name, column.Of(leaks.Wet(), brief), []string{"Leak1 critical"})
	}
}

func TestLeaksThatCannotBeReadAreNotNone(t *testing.T) {
	b := newServer(t)
	report := b.explore()
	for _, path := range []string{
		"/Chassis", "/Chassis/c", "/Chassis/c/ThermalSubsystem", "/Chassis/c/ThermalSubsystem/LeakDetection",
		detectors, detectors + "/plate",
	} {
		c := b.loggedIn()
		b.on("GET "+path, answer(404, ""))
		_, err := c.Leaks(t.Context(), report)
		wantClass(t, err, redfish.ClassRedfish)
		b.on("GET "+path, nil)
	}
	b.on("GET /Chassis", answer(200, `{"Members": []}`))
	_, err := b.loggedIn().Leaks(t.Context(), report)
	wantClass(t, err, redfish.ClassRedfish)
}

func TestTheDigestChangesOnlyWithWhatMatters(t *testing.T) {
	b := newServer(t)
	report := b.explore()
	for _, c := range []struct {
		path, key string
		value     any
		changes   bool
	}{
		{"/Systems/s", "HostName", "renamed", false},
		{"/Systems/s", "Status", object{"Health": sound, "HealthRollup": "Warning"}, true},
		{"/Systems/s", "MemorySummary", object{"TotalSystemMemoryGiB": 3}, true},
		{"/Systems/s", "PowerState", "Off", true},
		{"/Chassis/c", "Status", object{"Health": "Critical"}, true},
		{detectors + "/plate", "DetectorState", "Critical", true},
	} {
		watch := b.inspect(report).Watch
		b.set(c.path, c.key, c.value)
		client := b.loggedIn()
		before := client.Requests()
		digest, err := client.CheckHealth(t.Context(), watch)
		must(t, err)
		equal(t, c.key+" changes the digest", digest != watch.Digest, c.changes)
		equal(t, "requests", client.Requests()-before, 3)
	}
	b.set(detectors+"/plate", "DetectorState", sound)
	b.set("/Chassis/c", "Status", object{"HealthRollup": sound})
	for _, c := range []struct {
		status   object
		detector string
		blind    bool
	}{
		{object{"HealthRollup": sound}, sound, false},
		{object{"Health": sound}, sound, true},
		{object{"HealthRollup": "Warning"}, sound, true},
		{object{"HealthRollup": sound}, "Critical", true},
	} {
		b.set("/Systems/s", "Status", c.status)
		b.set(detectors+"/plate", "DetectorState", c.detector)
		if got := b.inspect(report).Watch.Blind; got != c.blind {
			t.Errorf("%+v: got %t", c, got)
		}
	}
	watch := b.inspect(report).Watch
	b.on("GET "+detectors, answer(500, ""))
	digest, err := b.loggedIn().CheckHealth(t.Context(), watch)
	must(t, err)
	equal(t, "the digest without the detectors", digest, "")
}
