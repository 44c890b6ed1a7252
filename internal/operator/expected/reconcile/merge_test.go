package reconcile

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/parse"
	"github.com/muster/muster/pkg/inventory"
)

const fullHost = `[{"bmc_mac_address": "02aa00000001", "serial_number": "HOST-1", "bmc_username": "root", "bmc_password": "pw",
	"bmc_ip_address": "127.0.0.9", "bmc_retain_credentials": true, "default_pause_ingestion_and_poweron": true,
	"name": "tray", "description": "first", "labels": {"hall": "2", "row": "7"}, "rack_id": "a1", "slot": 3, "sku_id": "s",
	"dpu_policy": "require", "dpu_count": 2, "fallback_dpu_serial_numbers": ["MT01", "MT02"], "interfaces": [
		{"mac_address": "02dd00000001", "role": "dpu_bmc", "fixed_ip": "127.0.0.11", "bmc_username": "u", "bmc_password": "d1"},
		{"mac_address": "02cc00000001", "primary": true},
		{"mac_address": "02dd00000002", "role": "dpu_bmc", "bmc_username": "u", "bmc_password": "d2"}]}]`

func lines(rows ...string) string { return strings.Join(rows, "\n") + "\n" }

func mustRead(t *testing.T, opts parse.Options, data string) *expected.File {
	t.Helper()
	f, err := opts.Parse("f", []byte(data))
	if err != nil {
		t.Fatalf("%v\nin %.600q", err, data)
	}
	return f
}

// mergeInto returns the fields that a file changes. A second import of it must change no more.
func mergeInto(t *testing.T, stored inventory.Expected, text string, replace bool) (inventory.Expected, string) {
	t.Helper()
	row := mustRead(t, parse.Options{Defaults: expected.Defaults{Partial: true}}, text).Entries[0]
	merged := Merge(&row, &stored, replace)
	if again := Merge(&row, &merged, replace); len(expected.Diff(&merged, &again)) > 0 {
		t.Errorf("%q changes more the second time: %v", text, expected.Diff(&merged, &again))
	}
	var changes []string
	for _, c := range expected.Diff(&stored, &merged) {
		changes = append(changes, strings.TrimSuffix(c.Field+"="+c.To, "="))
	}
	return merged, strings.Join(changes, "; ")
}

func TestAFileChangesOnlyWhatItMentions(t *testing.T) {
	const (
		dpu1 = "02:dd:00:00:00:01 at 127.0.0.11 (a DPU's BMC)"
		boot = "02:cc:00:00:00:01 (primary)"
		dpu2 = "02:dd:00:00:00:02 (a DPU's BMC)"
	)
	table := func(headings, cells string) string { return lines("MAC,"+headings, "02aa00000001,"+cells) }
	object := func(keys string) string { return `[{"bmc_mac_address": "02aa00000001", ` + keys + `}]` }
	for text, want := range map[string]string{
		table("Serial", "HOST-1"):                                     "",
		table("Switch Port,BMC Switch Port", "data1:swp9,leaf1:swp2"): "switch_port=leaf1:swp2",
		table("Switch Port", "TBD"):                                   "",
		object(`"switch_port": "swp2"`):                               "switch_port=swp2",
		table("Password", "new"):                                      "password",
		table("Password", ""):                                         "",
		table("User,Type", "admin,"):                                  "username",
		table("Rack,Slot,IP", "a2,,"):                                 "bmc_ip; rack=a2; slot",
		table("Name,paused,DPU count", ",no,"):                        "name; dpu_count; paused=false",
		table("label:hall,label:new", ",x"):                           "labels=new=x, row=7",
		table("labels", "hall=3"):                                     "labels=hall=3",
		table("labels", ""):                                           "labels",
		table("metadata", `"{""name"": ""n""}"`):                      "name=n",
		table("DPU serials", ""):                                      "fallback_dpu_serials",
		table("DPU 2 serial", "MT09"):                                 "fallback_dpu_serials=MT01, MT09",
		table("DPU 1 serial", "MT09"):                                 "fallback_dpu_serials=MT09, MT02",
		table("DPU 1 S/N,DPU 3 S/N", "MT01,MT09"):                     "fallback_dpu_serials=MT01, MT09",
		table("DPU MACs", "02dd00000001"):                             "nics=" + dpu1 + ", " + boot + "; dpu_logins",
		table("DPU 1 MAC", "02dd00000001"):                            "",
		table("NVOS MAC", ""):                                         "",
		table("Boot MAC", ""):                                         "nics=" + dpu1 + ", " + dpu2,
		table("Boot MAC", "02cc00000009"):                             "nics=" + dpu1 + ", 02:cc:00:00:00:09 (primary), " + dpu2,
		table("host_nics", "02cc00000001"):                            "",
		table("DPU 2 MAC,DPU pw", "02dd00000002,"):                    "dpu_logins",

		table("DPU 1 MAC,DPU 1 BMC IP", "02dd00000001,"): "nics=02:dd:00:00:00:01 (a DPU's BMC), " + boot + ", " + dpu2,

		object(`"bmc_password": ""`):                        "password",
		object(`"rack_id": null, "interfaces": null`):       "",
		object(`"rack_id": "", "metadata": {"labels": []}`): "labels; rack",
		object(`"bmc_ip_allocation": "dynamic"`):            "bmc_ip",
		object(`"dpu_mode": 0`):                             "dpu_policy",
		object(`"interfaces": []`):                          "nics; dpu_logins",

		object(`"interfaces": [{"mac_address": "02dd00000001"}, {"mac_address": "02cc00000001"},
			{"mac_address": "02dd00000002", "role": "dpu_bmc"}]`): "",

		table("Type", "switch"): "kind=switch; dpu_policy; dpu_count; fallback_dpu_serials; nics; dpu_logins",
	} {
		if _, got := mergeInto(t, mustRead(t, parse.Options{}, fullHost).Entries[0].Expected, text, false); got != want {
			t.Errorf("%q\nchanges %s\nwant    %s", text, got, want)
		}
	}
}

func TestAFileThatTellsNoKindLeavesASwitchASwitch(t *testing.T) {
	const aSwitch = `{"bmc_mac_address": "02bb00000001", "bmc_username": "root", "bmc_password": "pw", "switch_serial_number": "SWITCH-1"`
	stored := mustRead(t, parse.Options{}, "["+aSwitch+`, "nvos_mac_addresses": ["02cc00000001"], "nvos_ip_address": "127.0.0.9"}]`).Entries[0]
	for _, text := range []string{
		lines("MAC,Serial,DPU MAC,Boot MAC,DPU count", "02bb00000001,SWITCH-1,,,2"),
		lines("MAC,NVOS MAC", "02bb00000001,02cc00000001"),
		`[{"bmc_mac_address": "02bb00000001", "serial_number": "SWITCH-1", "host_nics": []}]`,
	} {
		if _, got := mergeInto(t, stored.Expected, text, false); got != "" {
			t.Errorf("%q changes %s", text, got)
		}
	}
}

func TestAReplaceKeepsOnlyWhatEveryEntryNeeds(t *testing.T) {
	got, _ := mergeInto(t, mustRead(t, parse.Options{}, fullHost).Entries[0].Expected, lines("MAC,Slot", "02aa00000001,4"), true)
	want := inventory.Expected{
		Kind: inventory.KindHost, BMCMAC: got.BMCMAC, Serial: "HOST-1", Slot: "4",
		Login: inventory.Login{Username: "root", Password: "pw"},
	}
	if changes := expected.Diff(&want, &got); len(changes) > 0 {
		t.Errorf("it also has %v", changes)
	}
}

func TestPairPrefersTheStrongerEvidence(t *testing.T) {
	stored := []Device{
		{Serial: "S1", Rack: "a1", Slot: "1"},
		{Serial: "S1", Rack: "a1", Slot: "2"},
		{Rack: "a1", Slot: "U03"},
		{Serial: "S4", Rack: "a1", Slot: "4"},
		{Name: "tray-5"},
		{Rack: "a2"},
	}
	rows := []Device{
		{Rack: "a1", Slot: "1"},
		{Serial: "S1", Rack: "a1", Slot: "2"},
		{Serial: "S1", Rack: "a9", Slot: "1"},
		{Serial: "S3", Rack: "A1", Slot: "3"},
		{Serial: "S9", Rack: "a1", Slot: "4"},
		{Serial: "S5", Name: "Tray-5"},
		{Serial: "S6", Rack: "a2"},
		{Serial: "S7", Rack: "a2"},
	}
	want := []*Device{nil, &stored[1], &stored[0], &stored[2], nil, &stored[4], &stored[5], nil}
	if got := Pair(rows, stored); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
