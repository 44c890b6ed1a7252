package sku

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const clean = `[[sku]]
name = "gpu-a"
description = "2.5\" bays \\ Zürich"
model = "PowerEdge R760"

[[sku.parts]]
kind = "memory"
count = 2
capacity = "64 GiB"
locations = ["DIMM A1", "DIMM B1"]

[[sku.parts]]
kind = "drive"
count = 8
part_number = "0042"
capacity = "3.84 TB"
lanes = 4

[[sku]]
name = "cpu-only"

[[sku.parts]]
kind = "gpu"
count = 0
`

var cleanSKUs = []inventory.SKU{
	{Name: "gpu-a", Description: `2.5" bays \ Zürich`, Model: "PowerEdge R760", Parts: []inventory.SKUPart{
		{Kind: "memory", Count: 2, CapacityBytes: 64 << 30, Locations: []string{"DIMM A1", "DIMM B1"}},
		{Kind: "drive", Count: 8, PartNumber: "0042", CapacityBytes: 3_840_000_000_000, Lanes: 4},
	}},
	{Name: "cpu-only", Parts: []inventory.SKUPart{{Kind: "gpu"}}},
}

const fromNICo = `{"id": "r760-l40", "description": "from NICo", "schema_version": 4, "components": {
  "chassis": {"vendor": "Dell Inc.", "model": "PowerEdge R760", "architecture": "x86_64"},
  "cpus": [{"vendor": "GenuineIntel", "model": "Xeon", "thread_count": 96, "count": 2}],
  "gpus": [{"model": "L40", "count": 3}, {"model": "L40S", "count": 1}],
  "memory": [{"memory_type": "DDR5", "capacity_mb": 65536, "count": 16}],
  "ethernet_devices": [], "storage": [{"model": "a virtual disk", "count": 1}]}}`

func edited(from, to string) string { return strings.Replace(clean, from, to, 1) }

func TestAFileReadsTheSameHoweverItIsTyped(t *testing.T) {
	if got := Format(cleanSKUs); got != clean {
		t.Errorf("exported:\n%s", got)
	}
	exported, _ := json.Marshal(client.SKUImport{Items: cleanSKUs}) // These types always encode.
	for name, file := range map[string]string{
		"as exported":            clean,
		"as exported in JSON":    string(exported),
		"saved on Windows":       "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"memory in GB":           edited("64 GiB", "64gb"),
		"a drive in GB":          edited("3.84 TB", "3840 GB"),
		"a kind in capitals":     edited(`"gpu"`, `"GPU"`),
		"a broken description":   edited(" bays", `\nbays`),
		"a count in quotes":      edited("count = 8", `count = "8"`),
		"spaces around the name": edited(`"gpu-a"`, "\" gpu-a\u00a0\""),
	} {
		got, warnings, err := Parse("f", []byte(file))
		if diff := cmp.Diff(cleanSKUs, got); diff != "" || err != nil || warnings != nil {
			t.Errorf("%s: %v %v\n%s", name, err, warnings, diff)
		}
	}
}

func TestAFaultInAFileIsNamed(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{edited("lanes", "lane"), `f: SKU "gpu-a", part 2: "lane": unknown key; did you mean lanes?`},
		{edited("model", "vendor"), `"vendor": unknown key; the keys here are name,`},
		{"site = 1\n" + clean, `"site": unknown key`},
		{edited("count = 8\n", ""), "part 2: count: is missing"},
		{edited("count = 8", "count = -1"), "count: is -1"},
		{edited("count = 8", "count = 1.5"), "count: want a whole number"},
		{edited(`"drive"`, `"disk"`), `kind: is "disk": want one of cpu,`},
		{edited(`"64 GiB"`, "64"), `capacity: is "64": want a number and a unit`},
		{edited("3.84 TB", "3,84 TB"), "want a number and a unit"},
		{edited("3.84 TB", "4 PB"), "want a number and a unit"},
		{edited("3.84 TB", "99999999999 TB"), "want a number and a unit"},
		{edited("64 GiB", "64 B"), "check its unit"},
		{edited(`"0042"`, "42"), "part_number: want text in quotes"},
		{edited("cpu-only", "gpu-a"), "is given to two SKUs"},
		{edited("name = \"cpu-only\"\n", ""), "SKU 2: name: is missing"},
		{edited("gpu-a", `a\u001b`), "holds a control character"},
		{edited(`"gpu-a"`, "“gpu-a”"), "curly quotes"},
		{clean + "[[sku.parts]]\nkind = \"gpu\"\ncount = 4\n", "asks for the same as part 1"},
		{"[[sku]]\nname = \"a\"\n", "parts: there are 0"},
		{"# nothing\n", "there are 0 SKUs"},
		{"{\n\"items\": [,]}", "line 2: not valid JSON"},
		{strings.Replace(fromNICo, `"capacity_mb": 65536,`, "", 1), "capacity_mb: is missing"},
	} {
		if _, _, err := Parse("f", []byte(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestNICosSKUKeepsWhatABMCCanConfirm(t *testing.T) {
	want := []inventory.SKU{{
		Name: "r760-l40", Description: "from NICo", Model: "PowerEdge R760", Parts: []inventory.SKUPart{
			{Kind: "cpu", Count: 2}, {Kind: "gpu", Count: 4}, {Kind: "memory", Count: 16, CapacityBytes: 64 << 30},
		},
	}}
	for _, file := range []string{fromNICo, "[" + fromNICo + "]", `{"skus": [` + fromNICo + "]}"} {
		got, warnings, err := Parse("f", []byte(file))
		if diff := cmp.Diff(want, got); diff != "" || err != nil || len(warnings) != 1 ||
			!strings.Contains(warnings[0], "not checked: storage and the models of CPUs and GPUs") {
			t.Errorf("%v %q\n%s", err, warnings, diff)
		}
	}
}

func TestASizeIsWrittenAsOnItsLabel(t *testing.T) {
	for want, part := range map[string]inventory.Part{
		"3.84 TB": {Kind: "drive", CapacityBytes: 3_840_755_982_336},
		"480 GB":  {Kind: "drive", CapacityBytes: 480_103_981_056},
		"32 GiB":  {Kind: "memory", CapacityBytes: 32 << 30},
		"480 GiB": {Kind: "memory", CapacityBytes: 491_200 << 20},
		"1.5 GiB": {Kind: "memory", CapacityBytes: 1536 << 20},
		"":        {Kind: "drive"},
	} {
		if got := NominalCapacity(part); got != want {
			t.Errorf("%d bytes are %q, want %q", part.CapacityBytes, got, want)
		}
	}
}

func goodSample() Sample {
	x16 := inventory.PCIeLink{Lanes: 16}
	return Sample{
		Certain:    true,
		Assessment: client.Assessment{Kind: "host", Model: "M", Verdict: "accepted", InspectedAt: time.Unix(1, 0)},
		Inspection: inventory.Inspection{Components: []inventory.Part{
			{Kind: "memory", Location: "A1", PartNumber: "one maker's", CapacityBytes: 64 << 30},
			{Kind: "memory", Location: "B1", PartNumber: "another's", CapacityBytes: 64 << 30},
			{Kind: "gpu", Location: "G0", Model: "B200", Serial: "1", PCIe: x16},
			{Kind: "nic", Location: "N0", PartNumber: "CX7", PCIe: x16},
			{Kind: "board", Location: "Riser"},
		}},
	}
}

func TestASKUIsMadeOnlyFromAGoodMachine(t *testing.T) {
	want := inventory.SKU{Name: "a", Model: "M", Parts: []inventory.SKUPart{
		{Kind: "memory", Count: 2, CapacityBytes: 64 << 30, Locations: []string{"A1", "B1"}},
		{Kind: "gpu", Count: 1, Model: "B200", Lanes: 16, Locations: []string{"G0"}},
		{Kind: "nic", Count: 1, PartNumber: "CX7", Lanes: 16, Locations: []string{"N0"}},
	}}
	if diff := cmp.Diff(want, goodSample().SKU("a", "")); diff != "" {
		t.Error(diff)
	}
	with := func(check inventory.Check, severity inventory.Severity, waiver *inventory.Waiver) func(*Sample) {
		return func(s *Sample) {
			s.Assessment.Findings = []inventory.Finding{{Check: check, Severity: severity, Waiver: waiver}}
		}
	}
	waived := &inventory.Waiver{}
	for i, c := range []struct {
		change func(*Sample)
		want   string
	}{
		{with("health", "note", nil), ""},
		{with("sku", "unverified", nil), ""},
		{with("placement", "reject", nil), ""},
		{with("outlier", "reject", waived), ""},
		{with("outlier", "reject", nil), "outlier check"},
		{with("outlier", "unverified", nil), "outlier check"},
		{func(s *Sample) { s.Inspection.Components[1].Disabled = true }, "memory at B1 is disabled"},
		{func(s *Sample) { s.Inspection.Components[3].Disabled = true }, ""},
		{with("health", "reject", waived), "health check"},
		{with("leak", "reject", nil), "leak check"},
		{with("reading", "unverified", nil), "reading check"},
		{func(s *Sample) { s.Inspection.Unread = []inventory.PartKind{"drive"} }, "read whole: drive"},
		{func(s *Sample) { s.Certain = false }, "not running"},
		{func(s *Sample) { s.Assessment.Verdict = "pending" }, "pending"},
		{func(s *Sample) { s.Assessment.Kind = "dpu" }, "name its host"},
		{func(s *Sample) { s.Inspection.Components = nil }, "no parts"},
		{func(s *Sample) { *s = Sample{} }, "not been inspected"},
	} {
		s := goodSample()
		c.change(&s)
		if got := s.Unfit(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

// Whatever is imported must come back the same from an export.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{clean, fromNICo, edited(`capacity = "3.84 TB"`, "capacity_bytes = 3840755982336")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		skus, _, err := Parse("f", data)
		if err != nil {
			return
		}
		again, _, err := Parse("f", []byte(Format(skus)))
		if diff := cmp.Diff(skus, again); diff != "" || err != nil {
			t.Errorf("%v\n%s", err, diff)
		}
	})
}
