package test

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

const (
	exportAdminToken = "the-admin-token-of-this-test"
	exportReadToken  = "the-read-token-of-this-test"
	exportSerial     = "=SN {{ 7*7 }} X"
	exportPassword   = `{{ 7*7 }}"\ #: no`
)

// exportSite has two racks of two hosts, node-0 to node-3, each with a DPU. The first host's
// serial and password would be code to a careless reader.
func exportSite(t *testing.T) (*harness.Site, *harness.Shell, *observer.ObservedLogs) {
	s, sh := harness.New(t, sim.Options{Hosts: 4, DPUs: 1}), harness.NewShell(t)
	core, logs := observer.New(zap.WarnLevel)
	s.Logger = zap.New(core)
	sh.Write("admin", exportAdminToken)
	sh.Write("read", exportReadToken)
	s.Settings.API.TokenFile = filepath.Join(sh.Dir, "admin")
	s.Settings.API.ReadTokenFile = filepath.Join(sh.Dir, "read")
	hosts := s.Fleet.Hosts()
	hosts[0].SetSerial(exportSerial)
	hosts[0].SetPassword(exportPassword)
	s.Begin(exportEntries(s))
	s.Await("all are ready", func() bool { return s.Now().Phases["init"].Done == 8 })
	awaitVerdicts(t, s, 8)
	sh.Set("MUSTER_SERVER", s.Service.API)
	sh.Set("MUSTER_TOKEN", exportAdminToken)
	return s, sh, logs
}

func exportEntries(s *harness.Site) func(*sim.BMC, harness.Entry) {
	return func(b *sim.BMC, e harness.Entry) {
		i := slices.Index(s.Fleet.Hosts(), b)
		e["bmc_password"], e["rack_id"] = b.Password(), fmt.Sprint("A,", i/2)
		e["metadata"] = jsonObject{
			"name": fmt.Sprint("Node_", i), "labels": []jsonObject{{"key": "pod.name", "value": "{% if 1 %}no{% endif %}"}},
		}
	}
}

func exportRows(c *harness.Command) (rows []map[string]string) {
	c.T.Helper()
	records, err := csv.NewReader(strings.NewReader(c.Stdout.String())).ReadAll()
	if err != nil || len(records) == 0 {
		c.T.Fatalf("%v: %s", err, c)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, key := range records[0] {
			row[key] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func exportWarns(c *harness.Command, texts ...string) *harness.Command {
	c.T.Helper()
	for _, text := range texts {
		if !strings.Contains(c.Stderr.String(), text) {
			c.T.Errorf("want %q on stderr: %s", text, c)
		}
	}
	return c
}

func TestExportFiltersAndNamesWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	s, sh, _ := exportSite(t)
	hosts := s.Fleet.Hosts()
	sh.Set("MUSTER_TOKEN", exportReadToken)

	rows := exportRows(sh.Run(0, "export csv --strict"))
	if len(rows) != 8 {
		t.Fatalf("%d rows, want 8", len(rows))
	}
	for i, b := range hosts {
		row, dpu := rows[4+i], slices.IndexFunc(rows, func(r map[string]string) bool {
			return r["bmc_mac"] == b.DPUs[0].MAC.String()
		})
		got := fmt.Sprintln(row["name"], row["bmc_mac"], row["bmc_ip"], row["boot_mac"], row["system_path"],
			row["power"], row["rack"], rows[dpu]["host"])
		want := fmt.Sprintln(fmt.Sprint("node-", i), b.MAC, b.Addr(), b.BootMAC,
			"/redfish/v1/Systems/System.Embedded.1 on", fmt.Sprint("A,", i/2), row["name"])
		if got != want || !strings.HasPrefix(row["admin_ip"], "127.65.") {
			t.Errorf("got %v, want %s", row, want)
		}
	}
	if got := rows[4]["serial"]; got != "'"+exportSerial {
		t.Errorf("the serial is %q", got)
	}
	devices := exportWarns(sh.Run(0, `export netbox --site Hall --role GPU --rack "A,1"`),
		`device type "PowerEdge R750"`)
	if rows := exportRows(devices); len(rows) != 2 || rows[0]["name"] != "node-2" || rows[0]["role"] != "GPU" ||
		rows[0]["site"] != "Hall" {
		t.Errorf("got %s", devices)
	}
	if got := sh.Run(0, `export tinkerbell --rack "A,0","A,1"`).Stdout.String(); strings.Count(got,
		`netmask: "255.255.0.0"`) != 4 {
		t.Errorf("want four hosts with their netmask: %s", got)
	}
	sh.Run(1, "export csv --rack A9").Complains(`no rack "A9"`)
	for _, line := range []string{
		"export", "export xml", "export netbox", "export netbox --site x --secrets", "export metal3 -n Bad",
		"export csv --kind cow",
	} {
		sh.Run(2, line)
	}

	// One host goes back, one is deleted, and one takes another's name.
	harness.Exec(t, s.SQL(), `UPDATE machines SET ready_at = NULL WHERE bmc_mac = $1::text::macaddr`,
		hosts[1].MAC.String())
	harness.Exec(t, s.SQL(),
		`UPDATE machines SET name = 'NODE 0', created_at = now() WHERE bmc_mac = $1::text::macaddr`, hosts[3].MAC.String())
	hosts[2].SetFaults(sim.Faults{Unplugged: true})
	_, err := s.DeleteMachine(t.Context(), hosts[2].MAC.String(), true)
	s.Must(err)
	partial := exportWarns(sh.Run(0, "export json --kind host"), "left out node-1",
		"left out Node_2 ("+hosts[2].MAC.String(), "has a suffix")
	all := harness.Printed[client.Handoff](partial).Items
	narrow := harness.Printed[client.Handoff](sh.Run(0, `export json --kind host --rack "A,1"`)).Items
	if len(all) != 2 || all[0].BMCMAC != hosts[0].MAC || !strings.HasPrefix(all[1].Name, "node-0-") ||
		narrow[0].Name != all[1].Name {
		t.Errorf("got %+v, and for one rack %+v", all, narrow)
	}
	if rows := exportRows(sh.Run(0, "export csv --kind host --include-not-ready")); len(rows) != 3 ||
		rows[2]["state"] != "created" {
		t.Errorf("got %v", rows)
	}
	sh.Write("kept.csv", "old")
	sh.Run(1, "export csv --strict --file kept.csv").Complains("nothing was written")
	left, _ := filepath.Glob(filepath.Join(sh.Dir, ".muster-*")) // the pattern is well formed
	if content, _ := os.ReadFile(filepath.Join(sh.Dir, "kept.csv")); string(content) != "old" || left != nil {
		t.Errorf("the old file holds %q, beside %q", content, left)
	}
}

func TestExportGivesSecretsOnlyToTheAdminWhoAsks(t *testing.T) {
	t.Parallel()
	s, sh, logs := exportSite(t)
	hosts := s.Fleet.Hosts()
	revealed := func(b *sim.BMC) bool {
		return slices.ContainsFunc(s.Of(b).Timeline, func(m client.Moment) bool { return m.What == "login_revealed" })
	}
	for _, format := range []string{"metal3", "tinkerbell", "ansible", "netbox --site x", "csv", "json"} {
		got := sh.Run(0, "export "+format).Stdout.String()
		if strings.Contains(got, "password") || strings.Contains(got, hosts[1].Password()) {
			t.Errorf("%s holds a password: %s", format, got)
		}
	}
	sh.Set("MUSTER_TOKEN", exportReadToken)
	sh.Run(1, "export json --secrets").Complains("may only read")
	sh.Set("MUSTER_TOKEN", exportAdminToken)
	sh.Run(1, "export json --secrets --file no/such/folder").Complains("cannot write")
	if revealed(hosts[0]) {
		t.Error("a login was revealed")
	}

	path := filepath.Join(sh.Dir, "out.json")
	sh.Must(os.WriteFile(path, nil, 0o644))
	sh.Run(0, `export json --secrets --rack "A,0" --file out.json`)
	content, err := os.ReadFile(path)
	sh.Must(err)
	var h client.Handoff
	sh.Must(json.Unmarshal(content, &h))
	for _, b := range []*sim.BMC{hosts[0], hosts[0].DPUs[0], hosts[1]} {
		i := slices.IndexFunc(h.Items, func(a client.Asset) bool { return a.BMCMAC == b.MAC })
		if a := h.Items[i]; a.BMCUsername != b.Username || a.BMCPassword != b.Password() || !revealed(b) {
			t.Errorf("got %+v; on record: %v", a, revealed(b))
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v (%v)", info.Mode(), err)
	}
	n := logs.FilterMessageSnippet("revealed").FilterField(zap.Int("logins", 4)).Len()
	if n != 1 || revealed(hosts[2]) {
		t.Errorf("%d lines in the log; the other rack is on record: %v", n, revealed(hosts[2]))
	}

	// A provisioner would lock the BMC with a password that has stopped working.
	hosts[3].SetPassword("changed-behind-our-back")
	sh.Run(0, "endpoints refresh Node_3")
	s.AwaitReason(hosts[3], reason.Unauthorized)
	out := exportWarns(sh.Run(0, "export metal3 --secrets --include-not-ready"), "left out node-3",
		"no password is known to work")
	if strings.Count(out.Stdout.String(), "kind: Secret") != 3 {
		t.Errorf("want three Secrets: %s", out)
	}
}

func TestExportToMetal3SwitchesNothing(t *testing.T) {
	t.Parallel()
	s, sh, _ := exportSite(t)
	hosts := s.Fleet.Hosts()
	want := func(line, want string) {
		t.Helper()
		var got []string
		c := sh.Run(0, line+" -o json")
		for _, host := range harness.Printed[struct {
			Items []struct {
				Metadata struct{ Annotations map[string]string }
				Spec     struct{ Online bool }
			}
		}](c).Items {
			got = append(got, fmt.Sprint(host.Spec.Online))
			if host.Metadata.Annotations["baremetalhost.metal3.io/paused"] != "" {
				got[len(got)-1] += "-paused"
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("online is %v, want %s: %s", got, want, c)
		}
	}
	for _, b := range hosts[1:] {
		b.SetPoweredOn(false)
	}
	// A host that is off keeps its verdict.
	want("export metal3", "true false false false")

	// The stored reports now say off.
	hosts[1].SetPoweredOn(true)
	hosts[2].SetPoweredOn(true)
	hosts[2].SetFaults(sim.Faults{Unplugged: true})
	sh.Set("MUSTER_TOKEN", exportReadToken)
	want("export metal3 --include-not-accepted", "true-paused true-paused true-paused true-paused")
	sh.Set("MUSTER_TOKEN", exportAdminToken)
	want("export metal3 --include-not-ready --include-not-accepted", "true true true-paused false")
	if writes := s.Fleet.Stats().Writes; writes != 0 {
		t.Errorf("the BMCs got %d writes", writes)
	}
}

func TestExportIsReadByAnsible(t *testing.T) {
	t.Parallel()
	lister, runner := testenv.Program(t, "ansible-inventory"), testenv.Program(t, "ansible")
	s, sh, _ := exportSite(t)
	ansible := func(program string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), program, args...)
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = sh.Dir, &stderr
		cmd.Env = append(slices.Clone(sh.Env), "HOME="+sh.Dir, "LC_ALL=C.UTF-8",
			"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1")
		out, err := cmd.Output()
		if err != nil || strings.Contains(stderr.String(), "WARNING") {
			t.Fatalf("%v: %s\n%s", err, out, &stderr)
		}
		return out
	}
	sh.Run(0, "export ansible --secrets --kind host,dpu --file site.yaml")
	sh.Run(0, "export ansible --secrets -o json --file site.json")

	var listed map[string]struct {
		Hosts    []string
		Hostvars map[string]jsonObject
	}
	sh.Must(json.Unmarshal(ansible(lister, "-i", "site.yaml", "--list"), &listed))
	vars, b := listed["_meta"].Hostvars["node-1"], s.Fleet.Hosts()[1]
	if !slices.Equal(listed["kind_host"].Hosts, []string{"node-0", "node-1", "node-2", "node-3"}) ||
		len(listed["rack_A_1"].Hosts) != 4 ||
		vars["bmc_mac"] != b.MAC.String() || vars["bmc_ip"] != b.Addr().String() ||
		vars["bmc_password"] != b.Password() || vars["ansible_host"] != vars["muster_admin_ip"] {
		t.Errorf("got %v", listed)
	}
	for _, file := range []string{"site.yaml", "site.json"} {
		out := ansible(runner, "-i", file, "node-0", "-c", "local", "-m", "debug", "-a",
			`{"msg": "{{ 6*7 }}|{{ muster_serial }}|{{ bmc_password }}|{{ muster_labels['pod.name'] }}"}`)
		_, result, _ := strings.Cut(string(out), "=>")
		var got struct{ Msg string }
		if err := json.Unmarshal([]byte(result), &got); err != nil ||
			got.Msg != "42|"+exportSerial+"|"+exportPassword+"|{% if 1 %}no{% endif %}" {
			t.Errorf("from %s: %s (%v)", file, out, err)
		}
	}
}

func TestExportIsReadByPrometheus(t *testing.T) {
	t.Parallel()
	program := testenv.Program(t, "prometheus")
	s, sh, _ := exportSite(t)
	// Every target is dropped, so nothing is scraped.
	sh.Write("prometheus.yml", fmt.Sprintf(`
scrape_configs:
- job_name: bmc
  http_sd_configs: [{url: "http://%s/api/v1/export/prometheus", authorization: {type: Bearer, credentials_file: read}, refresh_interval: 1s}]
  relabel_configs: [{action: drop}]
`, s.Service.API))
	address := fmt.Sprint("127.0.0.1:", harness.FreePort(t))
	cmd := exec.Command(program, "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--web.listen-address="+address)
	cmd.Dir = sh.Dir
	harness.Start(t, cmd)
	var answer struct {
		Data struct {
			DroppedTargets []struct{ DiscoveredLabels map[string]string }
		}
	}
	s.Await("Prometheus has the targets", func() bool {
		resp, err := http.Get("http://" + address + "/api/v1/targets")
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		return json.NewDecoder(resp.Body).Decode(&answer) == nil && len(answer.Data.DroppedTargets) == 8
	})
	byMAC := map[string]map[string]string{}
	for _, target := range answer.Data.DroppedTargets {
		byMAC[target.DiscoveredLabels["__meta_muster_bmc_mac"]] = target.DiscoveredLabels
	}
	for _, b := range s.Fleet.BMCs() {
		labels := byMAC[b.MAC.String()]
		if labels["__address__"] != fmt.Sprint(b.Addr(), ":", s.Fleet.Port()) ||
			labels["__meta_muster_kind"] != string(b.Kind) ||
			!strings.HasPrefix(cmp.Or(labels["__meta_muster_host"], labels["__meta_muster_name"]), "node-") {
			t.Errorf("%s has the labels %v", b.MAC, labels)
		}
	}
	if labels := byMAC[s.Fleet.Hosts()[0].MAC.String()]; labels["__meta_muster_serial"] != exportSerial ||
		labels["__meta_muster_label_pod_name"] == "" {
		t.Errorf("got %v", labels)
	}
}
