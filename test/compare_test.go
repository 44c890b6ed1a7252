package test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// compareRun runs a command against the site, in this process.
func compareRun(t *testing.T, s *harness.Site, code int, args ...string) string {
	t.Helper()
	got, stdout, stderr := runCommand(t, s, args...)
	if got != code {
		t.Fatalf("%v: exit code %d, want %d:\n%s%s", args, got, code, stdout, stderr)
	}
	return stdout + stderr
}

func TestCompareNamesEachDifference(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 10, DPUs: 1, OOB: true})
	h := s.Fleet.Hosts()
	mistyped, off, unlisted, misread := h[0], h[1], h[2], h[3]
	swapA, swapB, uncabled, formula, slipped := h[4], h[5], h[6], h[7], h[8]
	wrongMAC := mistyped.MAC
	wrongMAC[4] ^= 0x30
	off.SetFaults(sim.Faults{Unplugged: true})
	off.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	uncabled.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	formula.SetSerial("=SUM(A1)'x")
	serials := map[*sim.BMC]string{
		misread: misread.ServiceTag[1:], swapA: swapB.ServiceTag, swapB: swapA.ServiceTag, formula: "SUM A1 X",
		slipped: "ELSEWHERE1", off: slipped.ServiceTag,
	}
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		i := slices.Index(h, b)
		e["rack_id"], e["slot"] = fmt.Sprint("r", 10-i%2), fmt.Sprint("U", 14-i)
		if serial, ok := serials[b]; ok {
			e["chassis_serial_number"] = serial
		}
		switch b {
		case mistyped:
			e["bmc_mac_address"] = wrongMAC.String()
		case unlisted:
			clear(e)
		}
	})
	s.AwaitState(client.StateReady, misread, swapA, swapB, formula, slipped, h[9])
	s.AwaitReason(uncabled, reason.DPUNotFound)
	for _, b := range []*sim.BMC{mistyped, unlisted} {
		s.AwaitReason(b, reason.MissingCredentials)
		s.AwaitReason(b.DPUs[0], reason.DPUUnclaimed)
	}

	type row struct {
		Rack       string
		Difference client.Difference
		Commands   string
	}
	set := func(mac inventory.MAC, flags ...any) string {
		return strings.TrimSpace(fmt.Sprintln(append([]any{"muster expected set", mac}, flags...)...))
	}
	swap := []string{set(swapA.MAC, "--serial", swapA.ServiceTag), set(swapB.MAC, "--serial", swapB.ServiceTag)}
	slices.Sort(swap)
	want := map[inventory.MAC]row{
		wrongMAC:             {"r10", client.DiffNeverSeen, set(wrongMAC, "--mac", mistyped.MAC)},
		mistyped.MAC:         {"r10", client.DiffNotExpected, set(wrongMAC, "--mac", mistyped.MAC)},
		mistyped.DPUs[0].MAC: {"", client.DiffDPUWithoutHost, ""},
		off.MAC:              {"r9", client.DiffNeverSeen, ""},
		unlisted.MAC:         {"", client.DiffNotExpected, ""},
		unlisted.DPUs[0].MAC: {"", client.DiffDPUWithoutHost, ""},
		misread.MAC:          {"r9", client.DiffSerialMismatch, set(misread.MAC, "--serial", misread.ServiceTag)},
		swapA.MAC:            {"r10", client.DiffSerialMismatch, strings.Join(swap, ";")},
		swapB.MAC:            {"r9", client.DiffSerialMismatch, strings.Join(swap, ";")},
		uncabled.MAC:         {"r10", client.DiffDPUNotFound, ""},
		formula.MAC:          {"r9", client.DiffSerialMismatch, ""},
		slipped.MAC:          {"r10", client.DiffSerialMismatch, set(slipped.MAC, "--serial", slipped.ServiceTag)},
	}
	c, err := s.Compare(t.Context(), "")
	s.Must(err)
	got := map[inventory.MAC]row{}
	var places []string
	for _, d := range c.Items {
		r := row{d.Rack, d.Difference, ""}
		if d.Hint != nil {
			r.Commands = strings.Join(d.Hint.Commands, ";")
		}
		got[d.MAC], places = r, append(places, d.Rack+d.Slot)
		if seen := d.Difference != client.DiffNeverSeen; seen != strings.HasPrefix(d.CircuitID, "leaf") {
			t.Errorf("%s, %s, has the circuit id %q", d.MAC, d.Difference, d.CircuitID)
		}
		alone, err := s.LikelyTypo(t.Context(), d.MAC)
		s.Must(err)
		if !cmp.Equal(alone, d.Hint) {
			t.Errorf("%s: alone its hint is %+v, and in the survey %+v", d.MAC, alone, d.Hint)
		}
	}
	diff := cmp.Diff(want, got)
	if diff != "" || len(c.Items) != len(want) || c.Counts[client.DiffSerialMismatch] != 5 {
		t.Errorf("counts %v; -want +got:\n%s", c.Counts, diff)
	}
	places = slices.Compact(places)
	if strings.Join(places, " ") != "r9U7 r9U9 r9U11 r9U13 r10U6 r10U8 r10U10 r10U14 " {
		t.Errorf("the places come as %q", places)
	}

	view := compareRun(t, s, 0, "expected", "compare")
	t.Log("\n" + view)
	if strings.Count(view, want[wrongMAC].Commands) != 1 || strings.Count(view, swap[0]+" --rack") != 1 {
		t.Errorf("want each command once:\n%s", view)
	}
	sheet, err := csv.NewReader(strings.NewReader(compareRun(t, s, 0, "expected", "compare", "--csv", "--rack",
		"r9"))).ReadAll()
	s.Must(err)
	if len(sheet) != 5 || !slices.Contains(slices.Concat(sheet...), "'=SUM(A1)'X") {
		t.Errorf("want a header and four rows, one with its formula made text: %q", sheet)
	}
	if all := compareRun(t, s, 0, "expected", "compare", "--csv"); strings.Contains(all, "<key>") {
		t.Errorf("an action does not name its BMC:\n%s", all)
	}
	out := compareRun(t, s, 1, "expected", "compare", "--rack", "r11")
	if !strings.Contains(out, `no entry is in rack "r11"`) {
		t.Errorf("for a misspelt rack: %s", out)
	}
	compareRun(t, s, 2, "expected", "compare", "--csv", "-o", "json")

	// Each hint's commands fix its difference.
	done := map[string]bool{}
	for _, d := range c.Items {
		if d.Hint != nil && !done[d.Hint.Message] {
			done[d.Hint.Message] = true
			for _, command := range d.Hint.Commands {
				compareRun(t, s, 0, strings.Fields(command)[1:]...)
			}
		}
	}
	s.AwaitState(client.StateReady, mistyped)
	s.Await("only the differences that had no hint are left", func() bool {
		c, err := s.Compare(t.Context(), "")
		s.Must(err)
		return len(c.Items) == 5 && !slices.ContainsFunc(c.Items, func(d client.Discrepancy) bool {
			return want[d.MAC].Commands != ""
		})
	})
}

func TestCompareBlamesNoBatchThatIsOff(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start()
	unlisted := s.Fleet.Hosts()[0]
	entries := func(n int) {
		var list []string
		for i := range n {
			mac := unlisted.MAC
			mac[3], mac[5] = mac[3]^0x10, mac[5]^byte(i)
			list = append(list, fmt.Sprintf(`{"bmc_mac_address": %q, "bmc_username": "u", "bmc_password": "p", "serial_number": "BATCH%d"}`, mac, i))
		}
		_, err := s.Import(t.Context(), "batch.json", []byte("["+strings.Join(list, ",")+"]"), command.ImportOptions{})
		s.Must(err)
	}
	s.PowerOn()
	s.AwaitReason(unlisted, reason.MissingCredentials)
	for _, c := range []struct {
		entries int
		hinted  bool
	}{{1, true}, {64, false}} {
		entries(c.entries)
		got, err := s.Compare(t.Context(), "")
		s.Must(err)
		alone, err := s.LikelyTypo(t.Context(), unlisted.MAC)
		s.Must(err)
		hinted := slices.ContainsFunc(got.Items, func(d client.Discrepancy) bool { return d.Hint != nil })
		if got.Counts[client.DiffNeverSeen] != c.entries || hinted != c.hinted || (alone != nil) != c.hinted {
			t.Errorf("with %d entries: counts %v, hinted %v, and alone %+v", c.entries, got.Counts, hinted, alone)
		}
	}
}
