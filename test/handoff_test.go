package test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// answerOf runs a command against the site, in this process, and wants it to succeed.
func answerOf(t *testing.T, s *harness.Site, line string) (stdout, stderr string) {
	t.Helper()
	code, stdout, stderr := runCommand(t, s, strings.Fields(line)...)
	if code != 0 {
		t.Fatalf("%s: exit code %d:\n%s%s", line, code, stdout, stderr)
	}
	return stdout, stderr
}

// wantPicked wants what a gjson path picks from a command's JSON.
func wantPicked(t *testing.T, s *harness.Site, line, path, want string) {
	t.Helper()
	stdout, _ := answerOf(t, s, line+" -o json")
	if got := gjson.Get(stdout, path+"|@ugly").Raw; got != want {
		t.Errorf("%s: %s is %s, want %s", line, path, got, want)
	}
}

// oneHostToARack names the hosts node-0, node-1 and so on, and their racks r0, r1 and so on.
func oneHostToARack(s *harness.Site) func(*sim.BMC, harness.Entry) {
	return func(b *sim.BMC, e harness.Entry) {
		i := slices.Index(s.Fleet.Hosts(), b)
		e["bmc_password"], e["rack_id"] = b.Password(), fmt.Sprint("r", i)
		e["metadata"] = jsonObject{"name": fmt.Sprint("node-", i)}
	}
}

func TestADeadBMCCompletesNoRackAndEntersNoHandOff(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 4, DPUs: 1})
	s.Begin(oneHostToARack(s))
	s.AwaitReady()
	hosts, c := s.Fleet.Hosts(), apiClient{t, s}
	awaitGauge := func(complete int) {
		line := fmt.Sprintf("muster_racks{state=\"complete\"} %d\n", complete)
		s.Await("the metrics have "+line, func() bool { return strings.Contains(c.do(200, "GET /metrics", ""), line) })
	}
	awaitGauge(4)

	dead, deadDPU, lockedOut := hosts[1], hosts[2].DPUs[0], hosts[3]
	dead.SetFaults(sim.Faults{Unplugged: true})
	deadDPU.SetFaults(sim.Faults{Unplugged: true})
	lockedOut.SetPassword("changed-behind-our-back")
	for b, why := range map[*sim.BMC]reason.Reason{
		dead: reason.BMCUnreachable, deadDPU: reason.BMCUnreachable, lockedOut: reason.Unauthorized,
	} {
		answerOf(t, s, "endpoints refresh "+b.MAC.String())
		s.AwaitReason(b, why)
	}

	wantPicked(t, s, "racks list", "items.#.[ready,complete]", "[[1,true],[0,false],[0,false],[0,false]]")
	wantPicked(t, s, "expected compare", "items.#.[rack,difference,reason]",
		`[["r1","not_read","bmc_unreachable"],["r2","not_read","bmc_unreachable"],["r3","not_read","unauthorized"]]`)
	wantPicked(t, s, "export json --kind host", "items.#.name", `["node-0"]`)
	wantPicked(t, s, "export json --kind host --include-not-ready", "items.#.state",
		`["ready","unreachable","unreachable","unreachable"]`)
	if _, remarks := answerOf(t, s, "export tinkerbell"); !strings.Contains(remarks, "its DPU "+deadDPU.MAC.String()) {
		t.Errorf("the export does not say why it left a host out: %s", remarks)
	}
	for request, want := range map[string]string{
		"/grid racks.#.units":                   `[{"ready":1},{"blocked":1},{"blocked":1},{"blocked":1}]`,
		"/grid/units?rack=r2 items.0.condition": `"blocked"`,
		"/outstanding reasons":                  `{"bmc_unreachable":2,"unauthorized":1}`,
		"/outstanding?rack=r0 total":            "0",
		"/outstanding?rack=r1&rack=r2 reasons":  `{"bmc_unreachable":2}`,
		"/outstanding?rack=r2 items.0.mac":      `"` + deadDPU.MAC.String() + `"`,
		"/outstanding?phase=creation total":     "0",
	} {
		route, path, _ := strings.Cut(request, " ")
		if got := gjson.Get(c.do(200, "GET /api/v1"+route, ""), path).Raw; got != want {
			t.Errorf("%s is %s, want %s", request, got, want)
		}
	}
	if t.Failed() {
		return
	}
	awaitGauge(1)

	deadDPU.SetFaults(sim.Faults{})
	awaitGauge(2)
	wantPicked(t, s, "export json --kind host", "items.#.name", `["node-0","node-2"]`)
}

func TestCompareListsWhatItCouldNotCheck(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3})
	hosts := s.Fleet.Hosts()
	s.Begin(oneHostToARack(s), func(b *sim.BMC, e harness.Entry) {
		switch b {
		case hosts[1]:
			e["bmc_password"] = "not-its-password"
		case hosts[2]:
			e["dpu_count"] = 2
		}
	})
	s.AwaitState(client.StateReady, hosts[0])
	s.AwaitReason(hosts[1], reason.Unauthorized)
	s.AwaitReason(hosts[2], reason.DPUCountShort)
	wantPicked(t, s, "expected compare", "items.#.[rack,difference,reason]",
		`[["r1","not_read","unauthorized"],["r2","not_identified","dpu_count_short"]]`)
	wantPicked(t, s, "expected compare --rack r0", "items", "[]")
}

func TestARowWithoutAMACKeepsItsRackIncomplete(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Begin(oneHostToARack(s))
	s.AwaitReady()
	c := apiClient{t, s}
	awaitGauge := func(line string) {
		s.Await("the metrics have "+line, func() bool { return strings.Contains(c.do(200, "GET /metrics", ""), line) })
	}
	awaitGauge(`muster_racks{state="complete"} 1`)
	const sheet = "serial,bmc_mac,rack,username,password\nLATE1,TBD,r0,root,secret\nLATE2,,r1,root,secret\n"
	_, err := s.Import(t.Context(), "late.csv", []byte(sheet), command.ImportOptions{})
	s.Must(err)

	wantPicked(t, s, "racks list", "items.#.[expected,ready,complete]", "[[2,1,false],[1,0,false]]")
	wantPicked(t, s, "expected compare --rack r1", "items.#.[difference,expected_serial]", `[["no_mac","LATE2"]]`)
	wantPicked(t, s, "export json --rack r1", "left_out.#.state", `["expected"]`)
	for request, want := range map[string]string{
		"/grid racks.#.units":                      `[{"ready":1,"unseen":1},{"unseen":1}]`,
		"/outstanding [expected,total]":            "[3,2]",
		"/outstanding?rack=r1 [total,empty_racks]": "[1]",
	} {
		route, path, _ := strings.Cut(request, " ")
		if got := gjson.Get(c.do(200, "GET /api/v1"+route, ""), path).Raw; got != want {
			t.Errorf("%s is %s, want %s", request, got, want)
		}
	}
	awaitGauge(`muster_racks{state="incomplete"} 2`)
}

func TestAReplacedTrayLeavesItsNameAndTheHandOff(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1})
	old, spare := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	spare.SetPassword(old.Password())
	s.Begin(oneHostToARack(s), func(b *sim.BMC, e harness.Entry) {
		if b == spare {
			clear(e)
		}
	})
	s.AwaitState(client.StateReady, old)
	answerOf(t, s, fmt.Sprint("expected set node-0 --mac ", spare.MAC, " --serial ", spare.ServiceTag))
	s.AwaitState(client.StateReady, spare)

	for _, flags := range []string{"", " --include-not-ready"} {
		wantPicked(t, s, "export json"+flags, "items.#.bmc_mac",
			fmt.Sprintf(`["%s","%s"]`, spare.DPUs[0].MAC, spare.MAC))
		wantPicked(t, s, "export json"+flags, "items.1.name", `"node-0"`)
		wantPicked(t, s, "export json"+flags, "left_out.#.state", `["removed","removed"]`)
	}
	if _, remarks := answerOf(t, s, "export ansible"); !strings.Contains(remarks, "machines delete "+old.MAC.String()) {
		t.Errorf("the export does not say what to do about the old tray: %s", remarks)
	}
}

func TestMetal3GetsThePowerStateOfNow(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3})
	s.Begin(oneHostToARack(s))
	s.AwaitReady()
	awaitVerdicts(t, s, 3)
	// All three stored reports say on.
	s.Fleet.Hosts()[1].SetPoweredOn(false)
	s.Fleet.Hosts()[2].SetFaults(sim.Faults{Unplugged: true})

	const paused = `items.#(metadata.annotations.baremetalhost\.metal3\.io/paused)#.metadata.name`
	wantPicked(t, s, "export metal3 --recheck-power none", paused, `["node-0","node-1","node-2"]`)
	const online = "items.#.[metadata.name,spec.online]"
	wantPicked(t, s, "export metal3", online, `[["node-0",true],["node-1",false]]`) // it keeps its verdict
	wantPicked(t, s, "export metal3 --include-not-ready", paused, `["node-2"]`)
}

func TestCSVHoldsEveryPasswordExactly(t *testing.T) {
	t.Parallel()
	passwords := []string{"-leading-hyphen", `=1+1;@x,"+y`, "plain-password"}
	s := harness.New(t, sim.Options{Hosts: len(passwords)})
	for i, b := range s.Fleet.Hosts() {
		b.SetPassword(passwords[i])
	}
	s.Begin(oneHostToARack(s))
	s.AwaitReady()

	table, remarks := answerOf(t, s, "export csv --secrets")
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	s.Must(err)
	column := slices.Index(rows[0], "bmc_password")
	for i, password := range passwords {
		if got := rows[i+1][column]; got != password {
			t.Errorf("got the password %q, want %q", got, password)
		}
	}
	if strings.Count(remarks, "export xlsx") != 2 {
		t.Errorf("want the two hosts named whose passwords a spreadsheet would misread: %s", remarks)
	}
}
