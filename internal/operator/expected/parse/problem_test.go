package parse

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/operator/expected"
)

const (
	otherHost = `{"bmc_mac_address": "02:aa:00:00:00:02", "bmc_username": "root", "bmc_password": "pw", "chassis_serial_number": "HOST-2"`
	aSwitch   = `{"bmc_mac_address": "02:bb:00:00:00:01", "bmc_username": "root", "bmc_password": "pw", "switch_serial_number": "SWITCH-1"`
)

func problemsOf(t *testing.T, text string) expected.Problems {
	t.Helper()
	f, err := Options{}.Parse("f.json", []byte(text))
	ps, ok := errors.AsType[expected.Problems](err)
	if !ok || f != nil {
		t.Fatalf("got %v, want problems in %.500s", err, text)
	}
	return ps
}

func TestOneMACTwiceInDifferentCaseIsRefused(t *testing.T) {
	again := strings.Replace(otherHost, "02:aa:00:00:00:02", "02-AA-00-00-00-01", 1)
	got := problemsOf(t, "{\"expected_machines\": [\n"+host+"},\n"+otherHost+"},\n"+again+"}]}").Error()
	want := "f.json: expected_machines entry 3 (line 4): bmc_mac_address: " +
		"02:aa:00:00:00:01 is also the bmc_mac_address of expected_machines entry 1 (line 2)"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRepeatsAcrossListsAndFieldsAreRefused(t *testing.T) {
	got := problemsOf(t, `{"expected_machines": [`+host+`, "host_nics": [{"mac_address": "02cc.0000.0001", "fixed_ip": "127.0.0.9"}]}],
		"expected_switches": [`+aSwitch+`, "bmc_ip_address": "127.0.0.9", "nvos_mac_addresses": ["02CC00000001"]}]}`)
	const here, there = "f.json: expected_switches entry 1 (line 2)", " of expected_machines entry 1 (line 1)"
	want := expected.Problems{
		{Where: here, Field: "bmc_ip_address", Cause: "127.0.0.9 is also the host_nics[0].fixed_ip" + there},
		{Where: here, Field: "nvos_mac_addresses[0]",
			Cause: "02:cc:00:00:00:01 is also the host_nics[0].mac_address" + there},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Each file has one fault, which must give one problem and no echoes.
func TestOneProblem(t *testing.T) {
	const mac = "02:aa:00:00:00:01"
	for _, tt := range []struct{ text, field, cause string }{
		{" \n", "", "is empty"},
		{"hosts", "", "starts with { or ["},
		{"[" + host, "", "cut short"},
		{"[" + host + "},]", "", "comma"},
		{"// hosts\n[]", "", "comment"},
		{"{'a': 1}", "", "double quotes"},
		{with(`"dpu_count": NaN`), "", "not NaN"},
		{"[] []", "", "after top-level value"},
		{edit("root", "r\xf6\xf6t"), "", "UTF-8"},
		{"7", "", "holds no list"},
		{host + "}", "", "holds no list"},
		{`{"expected_machine": []}`, "", "did you mean expected_machines?"},
		{`{"expected_machines": {}}`, "expected_machines", "want an array"},
		{`{"expected_machines": [], "expected_machines": []}`, "expected_machines", "twice"},
		{`{"expected_switches": [], "expected_switches_count": 1}`, "expected_switches_count", "says 1, but the list has 0"},
		{"[null]", "", "want an object"},

		{edit(`"bmc_username": "root",`, ""), "bmc_username", "required"},
		{edit("root", " "), "bmc_username", "empty"},
		{edit("root", "root:pw"), "bmc_username", "colon"},
		{edit(`"pw"`, "null"), "bmc_password", `write ""`},
		{edit(`"pw"`, "true"), "bmc_password", "in quotes"},
		{edit("pw", `p\u0000w`), "bmc_password", "U+0000"},
		{edit("pw", `p\ud800w`), "bmc_password", "U+FFFD"},
		{edit(mac, "02:aa:00:00:00:1"), "bmc_mac_address", "not a MAC"},
		{edit(mac, "aa:bb:cc:dd:ee:f"), "bmc_mac_address", "not a MAC"},
		{edit(mac, "00:00:00:00:00:00"), "bmc_mac_address", "one port"},
		{edit(mac, "FFFF.FFFF.FFFF"), "bmc_mac_address", "one port"},
		{edit(mac, "1.2E+11"), "bmc_mac_address", "spreadsheet"},
		{edit("HOST-1", "1.58092E12"), "chassis_serial_number", "spreadsheet"},
		{edit(`"HOST-1"`, "1.58e12"), "chassis_serial_number", "in quotes"},
		{edit("HOST-1", "N/A"), "chassis_serial_number", "4 to 64"},
		{edit("HOST-1", "НOST-1"), "chassis_serial_number", "not a serial"}, // a Cyrillic first letter
		{edit("HOST-1", `HOST\u0000`), "chassis_serial_number", "U+0000"},
		{with(`"serial_number": "HOST-2"`), "serial_number", "differs from chassis_serial_number"},
		{with(`"BMC_PASSWORD": "other"`), "bmc_password", "twice"},
		{with(`"bmc_ip_address": "127.0.0.9/8"`), "bmc_ip_address", "plain IPv4"},
		{with(`"bmc_ip_address": "::ffff:127.0.0.9"`), "bmc_ip_address", "plain IPv4"},
		{with(`"bmc_ip_address": "224.0.0.1"`), "bmc_ip_address", "cannot be reserved"},
		{with(`"bmc_ip_address": "255.255.255.255"`), "bmc_ip_address", "cannot be reserved"},
		{with(`"bmc_ip_address": "0.0.0.0"`), "bmc_ip_address", "cannot be reserved"},
		{with(`"bmc_retain_credentials": "keep"`), "bmc_retain_credentials", "true or false"},
		{with(`"rack_id": ["a1"]`), "rack_id", "single value"},
		{with(`"rack_id": "` + strings.Repeat("a", 257) + `"`), "rack_id", "longer"},
		{with(`"metadata": "tray"`), "metadata", "want an object"},
		{with(`"metadata": {"name": "a\u001bb"}`), "metadata.name", "U+001B"},
		{with(`"labels": {"a": 1, "a": 2}`), "labels", "twice"},
		{with(`"labels": [{"value": "1"}]`), "labels[0].key", "empty"},
		{with(`"labels": ["a=1"]`), "labels[0]", "want an object"},
		{with(`"dpu_mode": "both"`), "dpu_mode", "not a DPU policy"},
		{with(`"dpu_mode": "no_dpu", "dpu_policy": "require"`), "dpu_policy", "keep one"},
		{with(`"dpu_count": 1.5`), "dpu_count", "whole number"},
		{with(`"dpu_count": -1`), "dpu_count", "whole number"},
		{with(`"fallback_dpu_serial_numbers": ["MT01", "mt01"]`), "fallback_dpu_serial_numbers[1]", "twice"},
		{with(`"fallback_dpu_serial_numbers": ["unknown"]`), "fallback_dpu_serial_numbers[0]", "placeholder"},
		{with(`"host_nics": [{}]`), "host_nics[0].mac_address", "required"},
		{with(`"host_nics": [{"mac_address": "` + mac + `"}]`), "host_nics[0].mac_address", "is also the bmc_mac_address"},
		{with(`"host_nics": [{"mac_address": "02cc00000001", "primary": true}, {"mac_address": "02cc00000002", "primary": true}]`),
			"host_nics[1].primary", "host_nics[0] is primary"},
		{"[" + aSwitch + `, "nvos_ip_address": "127.0.0.9"}]`, "nvos_ip_address", "exactly one"},
		{`{"expected_racks": [{}]}`, "rack_id", "required"},
		{`{"expected_racks": [{"rack_id": "a"}, {"rack_id": "a"}]}`, "rack_id", "expected_racks entry 1"},
	} {
		ps := problemsOf(t, tt.text)
		if len(ps) != 1 || ps[0].Field != tt.field || !strings.Contains(ps[0].Cause, tt.cause) {
			t.Errorf("%s\ngives:\n%v\nwant only %s: ...%s...", tt.text, ps, tt.field, tt.cause)
		}
	}
}

func TestSyntaxErrorHasItsPlace(t *testing.T) {
	if got := problemsOf(t, "[\r\n {\"é\": 1 2}]")[0].Where; got != "f.json: line 2, column 10" {
		t.Errorf("got %s", got)
	}
}

func TestProblemsShowNoPassword(t *testing.T) {
	for _, password := range []string{`~~~`, `"a"~~~"`, `"a\~~~"`, `["~~~"]`, `{"~~~": 1}`, `"~~~\u0000"`, `"a", "bmc_password": "~~~"`, `tr~~~`} {
		if got := problemsOf(t, edit(`"pw"`, password)).Error(); strings.Contains(got, "~") {
			t.Errorf("%s gives %s", password, got)
		}
	}
}

func TestManyProblemsAreCapped(t *testing.T) {
	ps := problemsOf(t, "["+strings.Repeat("{},", 499)+"{}]") // each lacks four keys
	lines := strings.Split(ps.Error(), "\n")
	want := []string{"... 950 more ...", "f.json: 1000 further problems are not listed"}
	if len(ps) != expected.MaxProblems+1 || !cmp.Equal(lines[expected.MaxPrinted:], want) {
		t.Errorf("%d problems, ending %q", len(ps), lines[expected.MaxPrinted:])
	}
}

func TestOneWarning(t *testing.T) {
	both := func(keys string) string { return "[" + host + ", " + keys + "}, " + otherHost + ", " + keys + "}]" }
	for text, want := range map[string]string{
		both(`"rak_id": "a1"`): `f.json: entry 1 (line 1): "rak_id": this key is ignored; did you mean rack_id? (and 1 more like it)`,

		both(`"fallback_dpu_serial_numbers": ["MT01"]`):           "MT01 is also named by entry 1",
		with(`"paused": true`):                                    "did you mean default_pause_ingestion_and_poweron?",
		with(`"metadata": {"lables": []}`):                        "did you mean labels?",
		with(`"nvos_ip_address": "127.0.0.9"`):                    "it is for a switch",
		with(`"dpu_policy": "ignore", "dpu_count": 2`):            "manages none",
		edit("02:aa", "03:aa"):                                    "multicast",
		edit("HOST-1", "To be filled by O.E.M."):                  "placeholder",
		edit("pw", "pw "):                                         "which is kept",
		`{"expected_machines": [], "expected_machines_count": 3}`: "says 3",

		"[" + host + "}, " + strings.Replace(otherHost, "HOST-2", "host-1", 1) + "}]": "also the serial of entry 1",
	} {
		if got := mustParse(t, text).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s\nwarns %q, want only ...%s...", text, got, want)
		}
	}
}
