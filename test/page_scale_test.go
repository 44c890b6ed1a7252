package test

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

var pageRacks = flag.Int("page.racks", 0, "measure the status page on this many racks of 71 BMCs")

// pageFill makes a site that is nine tenths through a six-hour bring-up. In each rack, BMCs 0-17 are
// hosts, 18-34 switches and shelves, and the rest the hosts' DPUs. One host in 500 is blocked.
const pageFill = `
CREATE TEMP TABLE b AS
SELECT i, i / 71 AS r, i %% 71 AS k, ('02' || lpad(to_hex(i::bigint * 7919 + 1), 10, '0'))::macaddr AS mac, upper(left(md5(i::text), 12)) AS serial,
       CASE WHEN i %% 71 < 18 THEN 'host' WHEN i %% 71 < 27 THEN 'switch' WHEN i %% 71 < 35 THEN 'power_shelf' ELSE 'dpu' END AS kind,
       CASE WHEN i %% 71 < 35 THEN i ELSE i / 71 * 71 + (i %% 71 - 35) / 2 END AS unit, 'rack-' || i / 71 + 1 AS rack,
       now() - interval '6h' * (1 - sqrt(i / 71.0 / %[1]d)) - interval '90m' AS at
FROM generate_series(0, %[1]d * 71 - 1) i;
ALTER TABLE b ADD passed integer;
UPDATE b SET passed = CASE WHEN r >= %[1]d * 0.97 THEN 0 WHEN k NOT BETWEEN 18 AND 34 AND unit %% 71 < 18 AND hashint4(unit) %% 500 = 0 THEN 3
                           WHEN r >= %[1]d * 0.9 THEN 2 + r %% 4 ELSE 6 END;
INSERT INTO expected SELECT mac, kind, serial, 'node-' || i, rack,
    jsonb_build_object('kind', kind, 'bmc_mac', mac, 'serial', serial, 'name', 'node-' || i, 'rack', rack, 'slot', 'U' || k + 1), 'root', sha384('')
FROM b WHERE kind <> 'dpu';
INSERT INTO addresses (ip, mac, segment, state, offered_at) SELECT '127.64.0.0'::inet + i, mac, 'oob', 'dynamic', at FROM b WHERE passed > 0;
INSERT INTO endpoints (mac, kind, serial, report)
SELECT mac, kind, serial, jsonb_build_object('kind', kind, 'serial', serial, 'model', repeat(serial, 100)) FROM b WHERE passed > 1;
INSERT INTO machines SELECT md5(i::text || 'id')::uuid, kind, serial, mac, CASE WHEN kind = 'dpu' THEN md5(unit::text || 'id')::uuid END,
    '', rack, jsonb_build_object('model', repeat(serial, 15)), at, CASE WHEN passed = 6 THEN at END FROM b WHERE passed > 4;
INSERT INTO progress (mac, phase, state, reason, entered_at, started_at, left_at, since)
SELECT mac, phase, CASE WHEN n <= passed THEN 'done' WHEN passed = 3 AND r < %[1]d * 0.9 THEN 'blocked' ELSE 'pending' END,
       CASE WHEN passed = 0 THEN 'awaiting_dhcp' WHEN n > passed AND r < %[1]d * 0.9 THEN CASE kind WHEN 'dpu' THEN 'awaiting_host' ELSE 'dpu_not_found' END ELSE '' END,
       at, at, CASE WHEN n <= passed THEN at + interval '15m' * (n - 1) END, at
FROM b, unnest('{dhcp,exploration,preingestion,identification,creation,init}'::text[]) WITH ORDINALITY p (phase, n)
WHERE n <= passed + 1 AND (passed > 0 OR kind <> 'dpu') ORDER BY n, i;
INSERT INTO alerts SELECT mac, 'serial_mismatch', '', at FROM b WHERE passed = 6 AND kind = 'host' AND hashint4(i) %% 900 = 1`

// pageCPU returns the CPU time of this process, and of PostgreSQL's sessions on the site's database and their helpers.
func pageCPU(t *testing.T, postmaster string, sessions []int32) (own, database time.Duration) {
	ticks := func(pid string, fields ...int) {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		if err != nil {
			t.Fatal(err)
		}
		for _, field := range fields {
			n, _ := strconv.Atoi(strings.Fields(string(stat))[field-1]) // the kernel's own figures
			database += time.Duration(n) * 10 * time.Millisecond
		}
	}
	ticks(postmaster, 16, 17) // parallel workers, which have ended
	for _, pid := range sessions {
		ticks(fmt.Sprint(pid), 14, 15)
	}
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), database
}

// TestPageAtScale gives the figures in docs/page.md. It needs Linux and the embedded back end.
func TestPageAtScale(t *testing.T) {
	if *pageRacks == 0 {
		t.Skip("give -page.racks")
	}
	s := harness.New(t, sim.Options{})
	s.Start(server.RoleAPI)
	c, conn := apiClient{t, s}, s.SQL()
	harness.Exec(t, conn, fmt.Sprintf(pageFill, *pageRacks))
	// The fill's statistics must be in first, or autovacuum does the work again during the measurement.
	harness.Exec(t, conn, "DROP TABLE b; SELECT pg_stat_force_next_flush()")
	harness.Exec(t, conn, "VACUUM ANALYZE")
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", conn.PgConn().PID()))
	s.Must(err)
	cpu := func() (own, database time.Duration) {
		return pageCPU(t, strings.Fields(string(stat))[3],
			harness.Scan[[]int32](t, conn,
				"SELECT array_agg(pid) FROM pg_stat_activity WHERE application_name = 'muster'"))
	}
	measure := func(path string, times time.Duration) {
		own, database := cpu()
		size := 0
		for range times {
			size = len(c.do(200, "GET /api/v1"+path, ""))
		}
		ownAfter, databaseAfter := cpu()
		t.Logf("%3d × %-40s %7d bytes; CPU for each: PostgreSQL %v, Muster and client %v",
			times, path, size, (databaseAfter-database)/times, (ownAfter-own)/times)
	}
	for _, path := range []string{
		"/status", "/curves", "/grid", "/grid/units?rack=rack-7", "/search?q=node-71", "/search?q=1a2b",
	} {
		measure(path, 1)
		measure(path, 50)
	}
	if n := len(pageGet[client.DatedGrid](c, "/grid").Racks); n != *pageRacks {
		t.Errorf("the grid has %d racks", n)
	}
	watch := func(what string) {
		own, database := cpu()
		time.Sleep(30 * time.Second)
		ownAfter, databaseAfter := cpu()
		t.Logf("30 s with %s; CPU: PostgreSQL %v, Muster and client %v", what, databaseAfter-database, ownAfter-own)
	}
	watch("no page open")
	b := newPageBrowser(t, "http://"+s.Service.API.String())
	b.open("")
	b.await("document.querySelectorAll('#racks .racked a').length == %d && document.querySelector('#curves > svg')", *pageRacks)
	b.look("scale")
	watch("the overview open")
	t.Logf("%d endpoints; %s", harness.Scan[int](t, conn, "SELECT count(*) FROM progress WHERE phase = 'dhcp'"),
		pageValue[string](b, "document.querySelector('#racks .line').innerText"))
}
