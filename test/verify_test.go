package test

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func TestVerifyIsCleanWhileTheSiteIsIngested(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 30, DPUs: 2, OldFirmware: 0.2, OOB: true})
	s.Begin()
	s.Await("all is ready", func() bool {
		s.MustVerify()
		return s.Now().Phases["init"].Done == 90
	})
}

func TestVerifyFindsEachKindOfDamage(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 2})
	s.Begin()
	s.AwaitReady()
	s.AwaitQuiet()
	s.Restart(server.RoleAPI) // no stage may repair anything
	conn := s.SQL()
	const (
		host = `(SELECT min(mac::text)::macaddr FROM expected)`
		dpu  = `(SELECT min(id::text)::uuid FROM machines WHERE kind = 'dpu')`
	)
	harness.Exec(t, conn, `DELETE FROM due;
		ALTER TABLE addresses DROP CONSTRAINT addresses_pkey; DROP INDEX addresses_mac; DROP INDEX machines_serial;
		ALTER TABLE pool_values DROP CONSTRAINT pool_values_pkey`)
	tables := harness.Scan[[]string](t, conn,
		`SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE 'goose%'`)
	// As a replica, the session skips triggers and foreign keys, and so can put every row back as it was.
	restore := "BEGIN; LOCK TABLE count_deltas, counts; SET LOCAL session_replication_role = replica;"
	harness.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ")
	for _, table := range tables {
		harness.Exec(t, conn, "CREATE TEMP TABLE saved_"+table+" AS TABLE "+table)
		restore += "DELETE FROM " + table + "; INSERT INTO " + table + " OVERRIDING SYSTEM VALUE TABLE saved_" +
			table + ";"
	}
	harness.Exec(t, conn, "COMMIT")

	for _, c := range []struct{ check, detail, damage string }{
		{"pairing", "explored_managed_hosts", `UPDATE explored_managed_hosts SET pairing = pairing #- '{dpus,1}' WHERE mac = ` + host},
		{"pairing", "explored_managed_hosts", `DELETE FROM explored_managed_hosts WHERE mac = ` + host},
		{"pairing", "do not follow", `UPDATE endpoints SET report = jsonb_set(report::jsonb, '{serial}', '"OTHER123"') WHERE mac = ` + host},
		{"serial_index", "lacks", `DELETE FROM serial_index WHERE mac = ` + host},
		{"serial_index", "stray", `INSERT INTO serial_index VALUES ('STRAY123', 'claim', ` + host + `)`},
		{"address", "held by", `UPDATE addresses SET ip = '127.64.0.5' WHERE segment = 'oob'`},
		{"address", "has the addresses", `UPDATE addresses SET mac = ` + host + ` WHERE segment = 'oob'`},
		{"address", "listed as free", `INSERT INTO free_spans SELECT 'networks.oob', v, v FROM (SELECT '127.64.0.5'::inet - '0.0.0.0'::inet AS v) a`},
		{"address", "listed as free", `UPDATE free_spans SET first = '127.64.0.5'::inet - '0.0.0.0'::inet WHERE pool = 'networks.oob'`},
		{"pool_value", "held by", `UPDATE pool_values SET value = 7`},
		{"pool_value", "listed as free", `INSERT INTO free_spans SELECT 'pools.' || pool, value, value FROM pool_values`},
		{"pool_value", "listed as free", `UPDATE free_spans SET first = 0 WHERE pool = 'pools.lo-ip'`},
		{"dpu", "paired with", `UPDATE explored_managed_hosts SET pairing = (SELECT pairing FROM explored_managed_hosts LIMIT 1)`},
		{"dpu", "is the machines", `UPDATE machines SET serial = 'SAME1234' WHERE kind = 'dpu'`},
		{"machine", "not those of its pairing", `UPDATE machines SET host_id = NULL WHERE id = ` + dpu},
		{"machine", "no value from pool lo-ip", `DELETE FROM pool_values WHERE machine_id = ` + dpu},
		{"machine", "no admin address", `DELETE FROM addresses WHERE segment = 'admin'`},
		{"machine", "no interface", `DELETE FROM interfaces WHERE machine_id = ` + dpu},
		{"machine", "interface of no machine", `UPDATE interfaces SET machine_id = gen_random_uuid() WHERE role = 'oob'`},
		{"machine", "has no machine", `DELETE FROM pool_values; DELETE FROM machines WHERE id = ` + dpu},
		{"machine", "no ready machine", `UPDATE machines SET ready_at = NULL WHERE id = ` + dpu},
		{"unfinished", "pending in init", `UPDATE progress SET state = 'pending' WHERE phase = 'init' AND mac = ` + host},
		{"unfinished", "pending in preingestion", `UPDATE progress SET state = 'pending', reason = 'updating_firmware' WHERE phase = 'preingestion' AND mac = ` + host},
		{"unfinished", "never entered init", `DELETE FROM progress WHERE phase = 'init' AND mac = ` + host},
		{"unfinished", "holds a place", `INSERT INTO gate_slots (gate, slot, holder, free_at) VALUES ('firmware', 0, ` + host + `, '9999-01-01')`},
		{"verdict", "has no verdict", `DELETE FROM verdicts WHERE mac = ` + host},
		{"verdict", "has no inspection", `DELETE FROM inspections WHERE mac = ` + host},
		{"verdict", "is counted with 0 members, but has 3", `DELETE FROM configurations`},
		{"count", "counted as 10, but there are 9", `INSERT INTO count_deltas VALUES ('progress', 'init', 'done', '', 1)`},
		{"login", "does not open", `UPDATE expected SET password = password || '\x00'::bytea WHERE mac = ` + host},
		{"login", "does not open", `UPDATE logins SET state = (SELECT state FROM logins LIMIT 1)`},
	} {
		s.MustVerify()
		harness.Exec(t, conn, c.damage)
		v, err := s.Verify(t.Context())
		s.Must(err)
		if v.Clean || !slices.ContainsFunc(v.Findings, func(f client.Finding) bool {
			return f.Check == c.check && strings.Contains(f.Detail, c.detail)
		}) {
			t.Errorf("after %s\nwant a %s finding with %q; got %+v", c.damage, c.check, c.detail, v.Findings)
		}
		harness.Exec(t, conn, restore+"COMMIT")
	}
}
