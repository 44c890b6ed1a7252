package parse

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/pkg/inventory"
)

// host is a valid entry, left open for more keys.
const host = `{"bmc_mac_address": "02:aa:00:00:00:01", "bmc_username": "root", "bmc_password": "pw", "chassis_serial_number": "HOST-1"`

func with(keys string) string { return "[" + host + ", " + keys + "}]" }
func edit(old, replacement string) string {
	return "[" + strings.Replace(host, old, replacement, 1) + "}]"
}

func mustParse(t *testing.T, text string) *expected.File {
	t.Helper()
	f, err := Options{}.Parse("f.json", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin %.500s", err, text)
	}
	return f
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestParse(t *testing.T) {
	mac := func(kind, port, n byte) inventory.MAC { return inventory.MAC{2, kind, 0, 0, port, n} }
	addr := netip.MustParseAddr
	want := &expected.File{
		Kinds: []inventory.Kind{inventory.KindHost, inventory.KindPowerShelf, inventory.KindSwitch},
		Racks: []inventory.ExpectedRack{{ID: "a1", Profile: "nvl72", Name: "Rack A1", Labels: map[string]string{"hall": "2"}}},
		Entries: []expected.Entry{
			{Expected: inventory.Expected{
				Kind: inventory.KindHost, BMCMAC: mac(0xaa, 0, 1), Serial: "HOST-A001",
				Login: inventory.Login{Username: "root", Password: "first-pass"},
			}, Where: "expected_machines entry 1 (line 3)"},
			{Expected: inventory.Expected{
				Kind: inventory.KindHost, BMCMAC: mac(0xaa, 0, 2), Serial: "HOST-A002",
				Login: inventory.Login{Username: "admin", Password: `sécond "pass"`},
				BMCIP: addr("127.64.0.40"), RetainCredentials: true, Paused: true, Rack: "a1", SKU: "tray-2dpu",
				Name: "a1-tray-2", Description: "Zürich, hall 2", Labels: map[string]string{"hall": "2", "canary": ""},
				DPUPolicy: inventory.PolicyManage, DPUCount: new(2), FallbackDPUSerials: []string{"MT99X0000A1", "MT99X0000A2"},
				NICs: []inventory.ExpectedNIC{{MAC: mac(0xaa, 1, 1), FixedIP: addr("127.65.0.40"), Primary: true}, {MAC: mac(0xaa, 1, 2)}},
			}, Where: "expected_machines entry 2 (line 9)"},
			{Expected: inventory.Expected{
				Kind: inventory.KindSwitch, BMCMAC: mac(0xbb, 0, 1), Serial: "SWITCH-A001", Rack: "a1",
				Login: inventory.Login{Username: "root"},
				NICs:  []inventory.ExpectedNIC{{MAC: mac(0xbb, 1, 1), FixedIP: addr("127.64.0.41")}},
			}, Where: "expected_switches entry 1 (line 38)"},
			{Expected: inventory.Expected{
				Kind: inventory.KindPowerShelf, BMCMAC: mac(0xcc, 0, 1), Serial: "SHELF-A001", Rack: "a1", Name: "a1-shelf-1",
				Login: inventory.Login{Username: "root", Password: "fourth-pass"},
			}, Where: "expected_power_shelves entry 1 (line 51)"},
		},
	}
	plain := readFile(t, "testdata/site.json")
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain": plain, "BOM and CRLF": "\ufeff" + windows, "UTF-16": wide, "indented": strings.Repeat(" ", 500) + plain,
		"as typed": strings.NewReplacer(
			"bmc_mac_address", "bmcMacAddress", "true", `"TRUE"`, `"dpu_count": 2`, `"dpu_count": 2.0`, `"2"`, "2",
			`"HOST-A001"`, `" HOST-A001\u200b"`, "Rack A1", "Rack\u00a0A1", `["02:bb:00:00:01:01"]`, `"02:bb:00:00:01:01"`,
			"é", `\u00e9`, `"sku_id"`, `"dpu_mode": null, "owner": [1], "sku_id"`,
		).Replace(plain),
	} {
		if diff := cmp.Diff(want, mustParse(t, text), cmpopts.EquateComparable(netip.Addr{}),
			cmpopts.IgnoreFields(expected.File{}, "RackMentions"), cmpopts.IgnoreFields(expected.Entry{}, "Mentions")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestBareArray(t *testing.T) {
	f := mustParse(t, "\n\n"+`[
		{"bmc_mac_address": "02aa00000001", "bmc_username": "u", "bmc_password": "", "serial_number": 15809247600741580924, "labels": {"hall": "2"}},
		{"bmc_mac_address": "02bb00000001", "bmc_username": "u", "bmc_password": "", "switch_serial_number": "SWITCH-1"}]`)
	first, second := f.Entries[0], f.Entries[1]
	if first.Kind != inventory.KindHost || first.Serial != "15809247600741580924" || first.Labels["hall"] != "2" || first.Where != "entry 1 (line 4)" {
		t.Errorf("got %+v", first)
	}
	if second.Kind != inventory.KindSwitch || len(f.Kinds) != 2 {
		t.Errorf("got %+v in %v", second, f.Kinds)
	}
}

func TestKindsAreTheListsInTheFile(t *testing.T) {
	for text, want := range map[string][]inventory.Kind{
		`[]`:                        {inventory.KindHost},
		`{"expected_switches": []}`: {inventory.KindSwitch},
		`{"expected_racks": []}`:    nil,
		`{"expected_machines": null, "expected_power_shelves": []}`: {inventory.KindPowerShelf},
	} {
		if f := mustParse(t, text); !slices.Equal(f.Kinds, want) || (f.Racks != nil) != (want == nil) {
			t.Errorf("%s gives kinds %v, racks %#v", text, f.Kinds, f.Racks)
		}
	}
}

func TestPolicySpellings(t *testing.T) {
	for spelling, want := range map[string]inventory.DPUPolicy{
		"": "", "dpu_mode": "", "DpuMode": "",
		"auto": inventory.PolicyAuto, "require": inventory.PolicyManage,
		"nic": inventory.PolicyNIC, "nic_mode": inventory.PolicyNIC, "NicMode": inventory.PolicyNIC,
		"ignore": inventory.PolicyIgnore, "no_dpu": inventory.PolicyIgnore, "NoDpu": inventory.PolicyIgnore,
	} {
		for _, key := range []string{"dpu_mode", "dpu_policy"} {
			if got := mustParse(t, with(fmt.Sprintf("%q: %q", key, spelling))).Entries[0].DPUPolicy; got != want {
				t.Errorf("%s %q gives %q, want %q", key, spelling, got, want)
			}
		}
	}
}

func TestMACNotations(t *testing.T) {
	const plain = "02:aa:00:00:00:01"
	for written, want := range map[string]string{
		"02-AA-00-00-00-01": plain, "02aa.0000.0001": plain, "02AA00000001": plain, "02aa00-000001": plain, "0x02aa00000001": plain,
		"02 aa 00 00 00 01\u00a0": plain, "02–aa–00–00–00–01": plain, "2:aa:0:0:0:1": plain,
		"0:1b:21:3a:4c:5d": "00:1b:21:3a:4c:5d", "12345678e012": "12:34:56:78:e0:12",
	} {
		if got := mustParse(t, edit(plain, written)).Entries[0].BMCMAC.String(); got != want {
			t.Errorf("%q gives %s", written, got)
		}
	}
}

func TestPasswordsAreExact(t *testing.T) {
	for written, want := range map[string]inventory.Password{
		`""`: "", `" p w "`: " p w ", `"a\\b\"\t"`: "a\\b\"\t", `"\ud83d\ude00\u00a0"`: "😀\u00a0", `"1.2E+11"`: "1.2E+11", `1234`: "1234",
	} {
		if got := mustParse(t, edit(`"pw"`, written)).Entries[0].Login.Password; got != want {
			t.Errorf("%s gives %q", written, string(got))
		}
	}
}

func TestManual(t *testing.T) {
	manual := readFile(t, "../../../../docs/inventory.md")
	example := regexp.MustCompile("(?s)```json\n(.*?)```").FindStringSubmatch(manual)[1]
	if f := mustParse(t, example); len(f.Entries) != 1 || len(f.Racks) != 1 || len(f.Warnings) > 0 {
		t.Errorf("the example gives %+v", f)
	}
	for _, name := range slices.Concat(entryKeys.names, rackKeys.names, nicKeys.names) {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("%s is not in the manual", name)
		}
	}
}

func largeFile(n int) []byte {
	var b bytes.Buffer
	b.WriteString(`{"expected_machines": [`)
	for i := range n {
		fmt.Fprintf(&b, `
  {"bmc_mac_address": "02aa00%06[1]x", "bmc_username": "root", "bmc_password": "pw-%[1]d", "chassis_serial_number": "HOST-%[1]d",
   "rack_id": "a1", "owner": "lab", "fallback_dpu_serial_numbers": ["MTA-%[1]d", "MTB-%[1]d"],
   "metadata": {"name": "tray-%[1]d", "labels": [{"key": "hall", "value": "2"}]}},`, i)
	}
	return append(bytes.TrimSuffix(b.Bytes(), []byte(",")), "]}"...)
}

func TestLargeFile(t *testing.T) {
	f := mustParse(t, string(largeFile(5000)))
	if last := f.Entries[len(f.Entries)-1]; last.Serial != "HOST-4999" || last.Where != "expected_machines entry 5000 (line 14999)" {
		t.Errorf("the last entry is %+v", last)
	}
}

func BenchmarkParse50000(b *testing.B) {
	data := largeFile(50_000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := (Options{}).Parse("f.json", data); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(readFile(f, "testdata/site.json")))
	f.Add([]byte(with(`"labels": {"a": 1}, "host_nics": {"mac_address": "2:aa:0:0:0:2"}`)))
	f.Add([]byte("\xff\xfe[\x00]\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Options{}.Parse("f.json", data)
		checkOutcome(t, file, err)
	})
}

// checkOutcome has what must hold for any input.
func checkOutcome(t *testing.T, file *expected.File, err error) {
	if err != nil {
		if ps, ok := errors.AsType[expected.Problems](err); !ok || len(ps) == 0 || strings.Count(err.Error(), "\n") >= len(ps) {
			t.Fatalf("the error is %#v", err)
		}
		return
	}
	seen := map[inventory.MAC]bool{{}: true}
	for _, e := range file.Entries {
		for _, nic := range append(e.NICs, inventory.ExpectedNIC{MAC: e.BMCMAC}) {
			if _, twice := expected.Claim(seen, nic.MAC, true); twice {
				t.Fatalf("%s has a zero or repeated MAC", e.Where)
			}
		}
		text := fmt.Sprint(e.Serial, e.Login.Username, e.Name, e.Description, e.Rack, e.SKU, e.Labels, e.FallbackDPUSerials)
		if e.Serial == "" || e.Login.Username == "" || strings.ContainsAny(text, "\x00\n\ufffd") || !slices.Contains(file.Kinds, e.Kind) {
			t.Fatalf("accepted %+v", e)
		}
	}
}
