package identify

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// rowsTouched returns PostgreSQL's own count of rows read and written so far. A session
// reports its share at the latest when it ends, so the stage's sessions are ended first.
func (r *rig) rowsTouched(t *testing.T) (rows int64) {
	r.store.Close()
	r.sql.Reset()
	for open := true; open; time.Sleep(10 * time.Millisecond) {
		must(t, r.sql.QueryRow(r.ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid())`).Scan(&open))
	}
	must(t, r.sql.QueryRow(r.ctx, `SELECT ((SELECT sum(seq_tup_read + n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_user_tables)
		+ (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes))::bigint`).Scan(&rows))
	r.connect(t)
	return rows
}

func TestRowsPerEventDoNotGrowWithTheFleet(t *testing.T) {
	t.Parallel()
	// No rule can know every factory's filler.
	const filler = "SN-TEMPLATE"
	for name, spoil := range map[string]func(host, dpu *inventory.Report){
		"distinct serials": func(_, _ *inventory.Report) {},
		"filler on a card": func(host, _ *inventory.Report) {
			host.PCIeDevices = append(host.PCIeDevices, device(filler, partOther))
		},
		"filler on hosts": func(host, _ *inventory.Report) { host.Serial = filler },
		"filler on DPUs":  func(host, dpu *inventory.Report) { host.PCIeDevices[0].Serial, dpu.Serial = filler, filler },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			unit := func(n int) []endpoint {
				serial := fmt.Sprint("DPU-", n)
				host, dpu := aHost(2*n, fmt.Sprint("HOST-", n), serial), aDPU(2*n+1, serial)
				spoil(host.report, dpu.report)
				return []endpoint{host, dpu}
			}
			const first = 10
			cost := func(from, to, newcomer int) int64 {
				var fleet []endpoint
				for n := from; n < to; n++ {
					fleet = append(fleet, unit(first+n)...)
				}
				must(t, r.put(fleet...))
				r.drain(t, 100)
				// Identification has no say in when the other stages' due rows, and dead rows, go.
				_, err := r.sql.Exec(r.ctx, `TRUNCATE due`)
				must(t, err)
				before := r.rowsTouched(t)
				// The lowest MACs are the worst case: they push in among the first holders, and then leave.
				for _, e := range append(unit(newcomer), endpoint{mac: bmcMAC(2 * newcomer)}, endpoint{mac: bmcMAC(2*newcomer + 1)}) {
					must(t, r.put(e))
					r.drain(t, 100)
				}
				return r.rowsTouched(t) - before
			}
			small, large := cost(0, 10, 1), cost(10, 300, 2)
			t.Logf("%d rows among 10 hosts, %d among 300", small, large)
			if small == 0 || large > small*3/2 {
				t.Error("the cost of an event grows with the fleet")
			}
		})
	}
}
