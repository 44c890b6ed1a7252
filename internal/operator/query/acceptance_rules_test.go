package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func TestAnEntryWithNoMachineIsNeverAccepted(t *testing.T) {
	mismatch := []client.Alert{{Reason: reason.SerialMismatch}}
	for _, c := range []struct {
		progress client.Progress
		inHand   bool
		want     string
	}{
		{client.Progress{State: "explored"}, false, "pending reading false"},
		{client.Progress{State: "expected", Reason: reason.AwaitingDHCP}, false, "pending reading false"},
		{client.Progress{State: "blocked", Reason: reason.AwaitingPreingestion}, false, "pending reading false"},
		{client.Progress{State: "blocked", Reason: reason.Unauthorized}, false, "unverified reading false"},
		{client.Progress{State: "not_bmc", Reason: reason.NotABMC}, false, "unverified reading false"},
		{client.Progress{State: "blocked", Reason: reason.MissingCredentials}, false, "unverified reading true"},
		{client.Progress{State: "blocked", Reason: reason.MissingCredentials}, true, "unverified reading false"},
		{client.Progress{State: "blocked", Reason: reason.KindMismatch}, false, "rejected identity true"},
		{client.Progress{State: "blocked", Reason: reason.KindMismatch}, true, "rejected identity false"},
		{client.Progress{State: "blocked", Reason: reason.Leak}, false, "rejected leak true"},
		{client.Progress{State: "blocked", Reason: reason.DPUNotFound, Alerts: mismatch}, false,
			"rejected identity true"},
		{client.Progress{State: "blocked", Reason: reason.DPUNotFound, Alerts: []client.Alert{{Reason: reason.Leak}}},
			false, "rejected leak true"},
	} {
		var a client.Assessment
		judgeUncreated(&a, c.progress, c.inHand)
		got := fmt.Sprint(a.Verdict, " ", a.Findings[len(a.Findings)-1].Check, " ", a.Final)
		if got != c.want || a.Why() == "" || !strings.Contains(a.Findings[0].Detail, string(c.progress.Reason)) {
			t.Errorf("%+v: got %s, want %s: %+v", c.progress, got, c.want, a.Findings)
		}
	}
}

func TestOnlyAVerdictThatCannotHealIsFinal(t *testing.T) {
	sku := inventory.Finding{Check: "sku", Severity: "unverified", Detail: "no such SKU"}
	unread := inventory.Finding{Check: "reading", Severity: "unverified", Detail: "it does not answer"}
	critical := inventory.Finding{Check: "health", Severity: "reject", Detail: "critical"}
	old := inventory.Finding{Check: "firmware", Severity: "reject", Detail: "old"}
	inInit := inventory.Finding{Check: "reading", Severity: "pending"}
	for _, c := range []struct {
		verdict    inventory.Verdict
		findings   []inventory.Finding
		leak, want string
	}{
		{"accepted", nil, "", "accepted false "},
		{"accepted", nil, "wet", "rejected true wet (leak_detected)"},
		{"rejected", []inventory.Finding{unread, critical}, "", "rejected true critical"},
		{"rejected", []inventory.Finding{old}, "", "rejected true old"},
		{"rejected", []inventory.Finding{old, inInit}, "", "rejected false old"},
		{"rejected", []inventory.Finding{critical, inInit}, "", "rejected true critical"},
		{"pending", []inventory.Finding{critical}, "", "pending false its inspection has not ended yet"},
		{"unverified", []inventory.Finding{sku}, "", "unverified true no such SKU"},
		{"unverified", []inventory.Finding{unread}, "", "unverified false it does not answer"},
		{"pending", []inventory.Finding{sku}, "", "pending false its inspection has not ended yet"},
	} {
		a := client.Assessment{Verdict: c.verdict, Findings: c.findings}
		completeVerdict(&a, c.leak, slices.Contains(c.findings, sku))
		if got := fmt.Sprint(a.Verdict, " ", a.Final, " ", a.Why()); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAHostIsHandedOffOnlyWithItsDPUs(t *testing.T) {
	hostMAC, dpuMAC := inventory.MAC{2, 0, 0, 0, 0, 1}, inventory.MAC{2, 0, 0, 0, 0, 2}
	critical := []inventory.Finding{{Check: "health", Severity: "reject"}}
	for _, c := range []struct {
		host, dpu inventory.Verdict
		findings  []inventory.Finding
		state     client.AssetState
		// withheldFor is the start of the reason, and empty for a host that is exported.
		withheldFor string
	}{
		{"accepted", "accepted", nil, "ready", ""},
		{"accepted", "pending", nil, "ready", "its DPU 02:00:00:00:00:02 is pending"},
		{"pending", "rejected", critical, "ready", "its DPU 02:00:00:00:00:02 is rejected"},
		{"unverified", "unverified", nil, "ready", "it is unverified"},
		{"unverified", "accepted", nil, "unreachable", ""},
		{"accepted", "pending", critical, "created", "its DPU 02:00:00:00:00:02 is pending"},
	} {
		v := worstVerdicts(map[inventory.MAC]*client.Assessment{
			hostMAC: {Verdict: c.host}, dpuMAC: {Verdict: c.dpu, HostMAC: hostMAC, Findings: c.findings},
		}).of(hostMAC)
		if v.withholds(c.state) != (c.withheldFor != "") || !strings.HasPrefix(v.why, c.withheldFor) {
			t.Errorf("%+v: got %+v", c, v)
		}
	}
	if !(handoffVerdicts{}).of(hostMAC).withholds(client.AssetReady) {
		t.Error("a machine with no verdict is handed off")
	}
}

func TestVerdictsAreListedAsTheHallIsWalked(t *testing.T) {
	host := inventory.MAC{2, 0, 0, 0, 0, 9}
	want := []client.Assessment{
		{Rack: "A2", Slot: "U9", Name: "b", BMCMAC: host},
		{Rack: "A2", Slot: "U9", Host: "b", HostMAC: host, Serial: "a DPU"},
		{Rack: "A2", Slot: "U10", Name: "a"},
		{Rack: "A10", Name: "c"},
		{Name: "in no rack"},
	}
	got := slices.Clone(want)
	slices.Reverse(got)
	sortAssessments(got)
	name := func(a client.Assessment) string { return a.Name + a.Serial }
	if !slices.Equal(column.Of(got, name), column.Of(want, name)) {
		t.Errorf("got %q", column.Of(got, name))
	}
}
