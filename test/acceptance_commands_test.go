package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// awaitVerdicts waits until so many are in the acceptance, and none of them is pending.
func awaitVerdicts(t *testing.T, s *harness.Site, total int64) {
	t.Helper()
	s.Await("the verdicts are in", func() bool {
		a, err := s.Acceptance(t.Context(), client.AcceptanceFilter{})
		s.Must(err)
		return a.Total() == total && a.Counts[inventory.VerdictPending] == 0
	})
}

// wantRun runs a command in this process, and wants its exit code and some text on stdout or stderr.
func wantRun(t *testing.T, s *harness.Site, code int, line string, texts ...string) (stdout string) {
	t.Helper()
	got, stdout, stderr := runCommand(t, s, strings.Fields(line)...)
	all := strings.Join(strings.Fields(stdout+stderr), " ")
	if got != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		t.Fatalf("%s: exit code %d, want %d and %q:\n%s%s", line, got, code, texts, stdout, stderr)
	}
	return stdout
}

func TestBinaryFromPunchListToHandOff(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 6, DPUs: 1})
	hosts := s.Fleet.Hosts()
	for _, location := range []string{"DIMM A1", "DIMM B2"} {
		_, err := hosts[1].PlantAt(sim.MissingDIMM, location)
		s.Must(err)
	}
	s.Start()
	sh := s.Shell()
	sh.Run(1, "accept").Mentions("nothing is expected")
	s.ImportFleet(oneHostToARack(s))
	s.PowerOn()
	sh.Run(1, "wait --for accepted").Mentions("which is rejected")
	s.AwaitReady()
	awaitVerdicts(t, s, 12)
	s.AwaitQuiet()
	// A simulated DPU has no part that can fail, so this verdict is written in. It lasts until the next reading.
	sickDPU := hosts[2].DPUs[0]
	harness.Exec(t, s.SQL(), `UPDATE verdicts SET verdict = 'rejected', findings = $2 WHERE mac = $1::text::macaddr`,
		sickDPU.MAC.String(),
		`[{"check": "health", "severity": "reject", "cause": "critical", "detail": "it is critical"}]`)

	// The reports are written although the site fails.
	sh.Run(2, "accept --file report.pdf").Complains(".html, .xlsx or .csv")
	sh.Run(1, "accept --rack r9 --file none.html").Complains(`no entry is in rack "r9"`)
	sh.Run(0, "accept --rack r0")
	sh.Run(1, "accept --file report.html").Mentions("2 of 12 are not accepted: 2 rejected")
	part := hosts[0].Parts()[slices.IndexFunc(hosts[0].Parts(), func(p sim.Part) bool { return p.Kind == "drive" })]
	files, _ := filepath.Glob(filepath.Join(sh.Dir, "*")) // The pattern is well formed.
	if report := sh.Read("report.html"); len(files) != 1 ||
		!strings.Contains(report, "DIMM B2") || !strings.Contains(report, part.Serial) {
		t.Errorf("the files are %q, and the report is %.2000s", files, report)
	}
	items := sh.Run(1, "accept -o json").Stdout.String()
	if got, want := gjson.Get(items, `items.#(verdict!="accepted")#.[bmc_mac,findings.0.check]`).Raw,
		fmt.Sprintf(`[["%s","outlier"],["%s","health"]]`, hosts[1].MAC, sickDPU.MAC); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantRun(t, s, 0, "status", "Verdicts: 10 accepted, 2 rejected")
	wantRun(t, s, 0, "explain "+strings.ToLower(part.Serial), "node-0", "Has that part: drive "+part.Location)
	wantRun(t, s, 0, "explain node-1", "Verdict: rejected", "outlier --location 'DIMM A1' --reason <reason>")
	wantRun(t, s, 0, "machines show node-0", "Verdict: accepted", part.Serial)
	wantRun(t, s, 0, "export parts", "r1,,node-1,host", ","+part.Serial+",")
	wantRun(t, s, 0, "export firmware --rack r2", sickDPU.MAC.String()+",node-2,rejected,bmc,")

	// The command and the route leave out the same hosts. Monitoring keeps them.
	wantRun(t, s, 0, "export ansible", "left out node-1", "its DPU "+sickDPU.MAC.String()+" is rejected")
	const sound = `["node-0","node-3","node-4","node-5"]`
	wantPicked(t, s, "export json --kind host --include-not-ready", "items.#.name", sound)
	wantRun(t, s, 0, "export csv --rack r1 --kind host --include-not-accepted --strict",
		",verdict node-1,", ",rejected")
	c := apiClient{t, s}
	for request, want := range map[string]string{
		"/export?kind=host items.#.name": sound, "/export/prometheus #": "12",
	} {
		route, path, _ := strings.Cut(request, " ")
		if got := gjson.Get(c.do(200, "GET /api/v1"+route, ""), path).Raw; got != want {
			t.Errorf("%s is %s, want %s", request, got, want)
		}
	}

	// A waiver accepts one finding.
	sh.Run(2, "waive node-1 outlier").Complains("--reason")
	sh.Run(1, "waive node-1 outlier --reason RMA").Complains("--location 'DIMM B2'")
	sh.Paste("muster waive node-1 outlier --location 'DIMM A1' --reason 'RMA 4711' --who 'night shift'", "")
	wantRun(t, s, 1, "accept --rack r1", "1 rejected")
	sh.Paste("muster waive node-1 outlier --location 'dimm b2' --reason 'RMA 4712'", "")
	wantRun(t, s, 0, "accept --rack r1")
	wantRun(t, s, 0, "waivers list", "night shift", "RMA 4712")
	wantRun(t, s, 0, "waivers withdraw 1 --who auditor", "DIMM A1")
	wantRun(t, s, 1, "waivers withdraw 1", "ended already")
	wantRun(t, s, 1, "wait --for accepted --rack r1", "DIMM A1")
	wantPicked(t, s, "waivers list", "items.#.reason", `["RMA 4712"]`)
	wantPicked(t, s, "waivers list --all", "items.#.reason", `["RMA 4711","RMA 4712"]`)
	wantRun(t, s, 0, "explain node-1", "waiver_withdrawn waiver 1, by auditor")

	for _, b := range []*sim.BMC{hosts[1], sickDPU} {
		b.Mend()
		refresh(t, s, b)
	}
	sh.Run(0, "wait --for accepted").Mentions("All 12 machines are accepted")
	wantPicked(t, s, "export json --strict", "items.#", "12")
}

func TestASKUIsMadeEditedAndEnforced(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3})
	hosts := s.Fleet.Hosts()
	_, err := hosts[2].Plant(sim.CriticalPart)
	s.Must(err)
	s.Begin(oneHostToARack(s), func(_ *sim.BMC, e harness.Entry) { delete(e, "sku_id") })
	awaitVerdicts(t, s, 3)

	wantRun(t, s, 1, "sku create a/b --like node-2", "health check")
	wantRun(t, s, 0, "sku create a/b --like node-0", "added", "memory 16", `no entry names SKU "a/b"`)
	wantRun(t, s, 0, "expected set node-1 --sku a/b")
	awaitVerdicts(t, s, 3) // a new SKU means a new comparison, which may outlast the wait of `accept` on a busy machine
	wantRun(t, s, 0, "accept --rack r1")
	wantRun(t, s, 0, "sku show a/b", "Entries: 1")

	file := filepath.Join(t.TempDir(), "skus.toml")
	wantRun(t, s, 0, "sku export --file "+file)
	wantRun(t, s, 0, "sku import "+file, "unchanged")
	s.Must(os.WriteFile(file, []byte(strings.Replace(harness.ReadFile(t, file), "count = 16", "count = 24", 1)), 0o600))
	wantRun(t, s, 0, "sku import --dry-run "+file, "a/b: changed")
	wantRun(t, s, 0, "accept --rack r1")
	wantRun(t, s, 0, "sku import "+file, "a/b: changed")
	wantRun(t, s, 1, "accept --rack r1", "SKU a/b asks for 24")
	wantRun(t, s, 1, "sku create a/b --like node-0", "--replace")
	wantRun(t, s, 0, "sku create a/b --like node-0 --replace", "changed")
	wantRun(t, s, 0, "accept --rack r1")

	wantRun(t, s, 0, "expected set node-0 --sku a/c")
	wantRun(t, s, 1, "wait --for accepted --rack r0", "unverified", "SKU a/c")
	wantRun(t, s, 0, "sku import --dry-run "+file, `there is no SKU "a/c"`)
	wantRun(t, s, 1, "sku delete a/b", "--force")
	wantRun(t, s, 0, "sku delete a/b --force", "deleted")
	wantPicked(t, s, "sku list", "items", "[]")
	apiClient{t, s}.do(422, "POST /api/v1/skus/import",
		`{"items": [{"name": "x", "parts": [{"kind": "cow", "count": 1}]}]}`)
}

func TestWhatWasNotInspectedIsNotAccepted(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 4})
	hosts := s.Fleet.Hosts()
	hosts[1].SetFaults(sim.Faults{Unplugged: true})
	_, err := hosts[3].Plant(sim.WrongKind)
	s.Must(err)
	s.Start(slices.DeleteFunc(server.Roles(), func(r server.Role) bool { return r == "inspector" })...)
	s.ImportFleet(oneHostToARack(s), func(b *sim.BMC, e harness.Entry) {
		if b == hosts[2] {
			e["bmc_password"] = "not-its-password"
		}
	})
	const sheet = "serial,bmc_mac,rack,username,password\nLATE,TBD,r4,root,secret\n"
	_, err = s.Import(t.Context(), "late.csv", []byte(sheet), command.ImportOptions{})
	s.Must(err)
	s.PowerOn()
	s.AwaitState(client.StateReady, hosts[0])
	s.AwaitReason(hosts[2], reason.Unauthorized)
	s.AwaitReason(hosts[3], reason.KindMismatch)

	const want = `[["pending","being inspected"],["pending","awaiting DHCP"],["unverified","unauthorized"],` +
		`["rejected","kind mismatch"],["unverified","no MAC"]]`
	if got := gjson.Get(wantRun(t, s, 1, "accept -o json"), "items.#.[verdict,findings.0.cause]").Raw; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantRun(t, s, 1, "wait --for accepted --rack r0,r1,r2 --timeout 300ms", "timed out: 3 of 3")
	wantRun(t, s, 1, "wait --for accepted --rack r9 --timeout 1ms", `timed out: no entry is in rack "r9"`)
	wantRun(t, s, 1, "wait --for accepted --rack r3", "without you", "kind_mismatch")
	wantRun(t, s, 1, "waive node-0 reading --reason hurry", "not been inspected")
	wantRun(t, s, 0, "export csv --rack r0 --wait 200ms", "Waiting for", "left out node-0", "Machines exported: 0")

	// An export that is waiting gets the verdict once an inspector runs.
	waiting := s.Shell().Start("export csv --rack r0 --strict")
	waiting.AwaitLog("Waiting for")
	s.Replica("inspector")
	if got := gjson.Get(apiClient{t, s}.do(200, "GET /api/v1/export?rack=r0", ""), "items.#").Raw; got != "1" {
		t.Errorf("the route did not wait: it has %s items", got)
	}
	waiting.Exit(0).Mentions("node-0,")
}
