package test

import (
	"encoding/json"
	"flag"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

var makeDump = flag.String("make-dump", "", "write a dump to this `folder` of "+keptDumps)

// The segments are small because their free addresses are rows. The spare one stays an uncut span.
const dumpSettings = `# The settings under which dump.sql was made. The key and the passwords protect nothing.
[credentials]
key_file = "throw-away.key"
rotate = "site"
site_password = "Throw-away-4711"
[dhcp]
server_address = "127.0.0.1"
[networks.oob]
type = "underlay"
prefix = "127.64.0.0/27"
gateway = "127.64.0.1"
[networks.admin]
type = "admin"
prefix = "127.65.0.0/28"
gateway = "127.65.0.1"
[networks.spare]
type = "underlay"
prefix = "127.67.0.0/24"
gateway = "127.67.0.1"
[pools.lo-ip]
type = "ipv4"
prefix = "127.66.0.0/28"
[site_explorer]
explorations_per_run = 0
[changes]
power_on_interval = "0s"
settle_time = "1s"
[firmware_global]
autoupdate = true
concurrency_limit = 1
run_interval = "1s"
[init]
apply_bios = true
power = true
poll_interval = "1s"

`

// dumpNoise is what ties pg_dump's output to psql or to one version of PostgreSQL.
var dumpNoise = regexp.MustCompile(`(?m)^(--.*|\\.*|SET \w+_timeout = 0;|)\n`)

// TestBackupMakeDump is the tool that makes a kept dump. Without -make-dump it leaves nothing
// behind, and shows that the tool still fills every table.
func TestBackupMakeDump(t *testing.T) {
	t.Parallel()
	s, dir := harness.New(t, sim.Options{Hosts: 7, DPUs: 1, FactoryPasswords: true, Seed: 1}), t.TempDir()
	write := func(name string, content []byte) { s.Must(os.WriteFile(filepath.Join(dir, name), content, 0o644)) }
	models, err := sim.WriteFirmware(filepath.Join(dir, "firmware"))
	s.Must(err)
	write("muster.toml", []byte(dumpSettings+strings.ReplaceAll(models, dir+"/", "")))
	s.Must(secrets.Generate(filepath.Join(dir, "throw-away.key")))
	useKeptSettings(s, dir)
	write("dump.sql", dumpNoise.ReplaceAll(dumpInMidWay(t, s), nil))

	s.Stop()
	openKeptDump(t, s, dir)
	all := readSite(t, s)
	for _, b := range s.Fleet.BMCs() {
		if b.Stats().PasswordChanges > 0 {
			request := "POST /api/v1/endpoints/" + b.MAC.String() + "/reveal-login"
			all[request] = (apiClient{t, s}).object(http.StatusOK, request)
			if all[request]["password"] != b.Password() {
				t.Errorf("the dump lacks the password of %s", b.MAC)
			}
		}
	}
	// One answer to a line keeps the file small, and a change in it easy to find.
	text, err := json.Marshal(all)
	s.Must(err)
	write("answers.json", append(regexp.MustCompile(`"(GET|POST) /`).ReplaceAll(text, []byte("\n$0")), '\n'))

	if *makeDump == "" || t.Failed() {
		return
	}
	to := filepath.Join(keptDumps, filepath.Base(*makeDump))
	s.Must(os.RemoveAll(filepath.Join(dir, "firmware")))
	if _, err := os.Stat(to); err == nil {
		t.Fatalf("%s exists, and a released dump is never made again", to)
	}
	s.Must(os.CopyFS(to, os.DirFS(dir)))
}

// dumpInMidWay stops each host at another point of its way, and dumps a moment at which no table is empty.
func dumpInMidWay(t *testing.T, s *harness.Site) []byte {
	hosts := s.Fleet.Hosts()
	updated, skewed, booting := hosts[0], hosts[1], hosts[2]
	resetting, queued, silent, absent := hosts[3], hosts[4], hosts[5], hosts[6]
	updated.DPUs[0].SetOldFirmware()
	skewed.SetClockSkew(time.Hour)
	_, err := skewed.Plant(sim.CriticalPart)
	s.Must(err)
	booting.SetFaults(sim.Faults{NeverBoots: true})
	for _, b := range []*sim.BMC{resetting, queued, silent, absent} {
		b.SetFaults(sim.Faults{Unplugged: true})
	}
	nats := harness.LinkToNATS(t, s.Settings.NATS.URL)
	nats.StartThrough(&s.Settings.NATS.URL, func() {
		s.Begin(func(b *sim.BMC, e harness.Entry) {
			e["rack_id"] = "a1"
			if b == absent {
				e["host_nics"] = []harness.Entry{
					{"mac_address": b.DPUs[0].MAC, "nic_type": "bmc", "bmc_password": "Throw-away-0815"},
				}
			}
		})
	})
	_, err = s.CountAttempt(t.Context(), netip.MustParseAddr("127.64.0.30"), false)
	s.Must(err)
	s.AwaitState(client.StateReady, updated, skewed)
	s.AwaitReason(skewed, reason.ClockSkew)
	s.Await("a SKU is made, and a finding waived", func() bool { // each is refused until its host has been inspected
		_, skuErr := s.CreateSKU(t.Context(), client.SKUTemplate{Name: "r750", Like: updated.MAC.String(), Replace: true})
		if skuErr != nil {
			return false
		}
		waiver := client.WaiverRequest{Check: inventory.CheckHealth, Who: "test", Reason: "a spare is on its way"}
		_, err := s.Waive(t.Context(), skewed.MAC.String(), waiver)
		return err == nil
	})
	s.Await("a host is booting", func() bool { return booting.Stats().PowerActions > 0 })

	resetting.SetOldFirmware()
	resetting.SetFaults(sim.Faults{ResetTime: time.Hour})
	s.Await("a flash is under way", func() bool { return resetting.Stats().Flashes > 0 })
	queued.SetOldFirmware()
	queued.SetFaults(sim.Faults{})
	s.AwaitSQL(`EXISTS (SELECT FROM gate_waiters)`)
	s.Await("the claimed DPUs have the site password", func() bool {
		return resetting.DPUs[0].Stats().PasswordChanges == 2 && queued.DPUs[0].Stats().PasswordChanges == 2
	})
	s.AwaitQuiet()
	nats.Cut()
	silent.SetFaults(sim.Faults{Hang: true})
	s.AwaitSQL(`EXISTS (SELECT FROM claims WHERE mac = '` + silent.MAC.String() + `')`)

	_, err = s.Import(t.Context(), "racks.json",
		[]byte(`{"expected_racks": [{"rack_id": "a1", "metadata": {"name": "Rack A1"}}]}`), command.ImportOptions{})
	s.Must(err)
	const sheet = "Rack,Serial,BMC MAC,Username,Password\na1,TRAY-LATE,TBD,root,Throw-away-1\na1,TRAY-TYPO,02:aa:00:00:00:01,root,Throw-away-2\n"
	_, err = s.Import(t.Context(), "late.csv", []byte(sheet), command.ImportOptions{})
	s.Must(err)
	apiClient{t, s}.do(http.StatusOK, "PATCH /api/v1/expected/entries/TRAY-TYPO", `{"bmc_mac": "02:aa:00:00:00:10"}`)
	conn := s.SQL()
	// Loopback addresses are never checked, so none is ever found in use.
	harness.Exec(t, conn, `WITH taken AS (
			UPDATE free_spans SET last = last - 1 WHERE pool = 'networks.oob' AND first < last
			AND last = (SELECT max(last) FROM free_spans WHERE pool = 'networks.oob') RETURNING last + 1 AS value)
		INSERT INTO occupied_addresses (ip, segment, checked_at) SELECT '0.0.0.0'::inet + value, 'oob', now() FROM taken`)
	tables := harness.Scan[[]string](t, conn,
		`SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'`)
	// These queues are emptied within seconds. Their rows change nothing, and only this snapshot need see them.
	s.Await("the queues' rows are in a snapshot", func() bool {
		harness.Exec(t, conn, `ROLLBACK`)
		harness.Exec(t, conn, `INSERT INTO count_deltas SELECT 'expected', 'host', '', '', unnest('{1, -1}'::int[]);
			INSERT INTO gate_changes VALUES ('{uploads}', now() + interval '1 hour');
			INSERT INTO changed_entries VALUES ('{}');
			INSERT INTO inspection_backlog (macs) VALUES ('{}');
			INSERT INTO configuration_moves (moves) VALUES ('[]')`)
		harness.Exec(t, conn, `BEGIN ISOLATION LEVEL REPEATABLE READ`)
		return harness.Scan[bool](t, conn, `SELECT EXISTS (TABLE count_deltas) AND EXISTS (TABLE changed_entries)
			AND EXISTS (TABLE inspection_backlog) AND EXISTS (TABLE configuration_moves)`)
	})
	for _, table := range tables {
		if !harness.Scan[bool](t, conn, `SELECT EXISTS (TABLE `+table+`)`) {
			t.Errorf("the table %s is empty: have this test fill it", table)
		}
	}
	return runPostgresTool(t, s, nil, "pg_dump", "--inserts", "--rows-per-insert=1000", "--no-owner", "--no-privileges",
		"--no-comments",
		"--snapshot", harness.Scan[string](t, conn, `SELECT pg_export_snapshot()`))
}
