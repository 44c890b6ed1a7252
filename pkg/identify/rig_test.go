package identify

import (
	"context"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/testenv"
)

func TestMain(m *testing.M) {
	// To search further: go test ./pkg/identify -rapid.seed=0 -rapid.checks=1000
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(testenv.Main(m))
}

// failer is a test, or one case of a property.
type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig runs the stage on PostgreSQL with no loop, so that a test decides what runs when.
type rig struct {
	ctx   context.Context
	cfg   *config.Config
	url   string
	store *store.Store
	sql   *pgxpool.Pool
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{ctx: t.Context(), cfg: config.Default(), url: testenv.Database(t)}
	var err error
	r.sql, err = pgxpool.New(r.ctx, r.url)
	must(t, err)
	t.Cleanup(r.sql.Close)
	r.connect(t)
	t.Cleanup(func() { r.store.Close() })
	must(t, r.store.Migrate(r.ctx))
	return r
}

func (r *rig) connect(t failer) {
	var err error
	r.store, err = store.Open(r.ctx, r.url, 4, metrics.New())
	must(t, err)
}

func (r *rig) empty(t failer) {
	_, err := r.sql.Exec(r.ctx, `DELETE FROM endpoints; DELETE FROM expected; DELETE FROM progress; DELETE FROM due;
		DELETE FROM pairing_facts; DELETE FROM serial_index; DELETE FROM explored_managed_hosts`)
	must(t, err)
}

// put stores endpoints as the earlier stages would, with an event for each.
func (r *rig) put(endpoints ...endpoint) error {
	var macs []inventory.MAC
	for _, e := range endpoints {
		macs = append(macs, e.mac)
	}
	return r.store.Do(r.ctx, macs, func(ctx context.Context, tx *store.Tx) error {
		var (
			reports         = db.EndpointReportParams{Now: tx.Now}
			entries         db.ExpectedPutParams
			deleted, struck []inventory.MAC
		)
		for _, e := range endpoints {
			tx.Emit(inventory.EndpointPreingested, e.mac)
			if e.entry == nil {
				struck = append(struck, e.mac)
			} else {
				entries.MACs, entries.Kinds = append(entries.MACs, e.mac), append(entries.Kinds, string(e.entry.Kind))
				entries.Entries, entries.Passwords = append(entries.Entries, store.JSON(e.entry)), append(entries.Passwords, []byte{0})
			}
			if e.report == nil {
				deleted = append(deleted, e.mac)
				continue
			}
			reports.MACs, reports.Kinds = append(reports.MACs, e.mac), append(reports.Kinds, string(e.report.Kind))
			reports.Serials, reports.Reports = append(reports.Serials, string(e.report.Identity())), append(reports.Reports, store.JSON(e.report))
			tx.Progress(e.mac, inventory.PhasePreingestion, reason.Outcome{State: reason.StatePending})
			if e.passed {
				tx.Progress(e.mac, inventory.PhasePreingestion, reason.Done())
				tx.Enter(e.mac, phase)
			}
		}
		blank := make([]string, len(entries.MACs))
		entries.Serials, entries.Names, entries.Racks, entries.Usernames = blank, blank, blank, blank
		blank = make([]string, len(reports.MACs))
		reports.Certificates, reports.Offered = blank, blank
		return store.WriteAll(
			store.Write{Rows: len(struck), Do: func() error { return tx.ExpectedDrop(ctx, struck) }},
			store.Write{Rows: len(entries.MACs), Do: func() error { return tx.ExpectedPut(ctx, entries) }},
			store.Write{Rows: len(deleted), Do: func() error { return tx.Forget(ctx, deleted) }},
			store.Write{Rows: len(reports.MACs), Do: func() error { return tx.EndpointReport(ctx, reports) }},
		)
	})
}

// run identifies one batch, due or not. It lingers before its commit, for others to overlap it.
func (r *rig) run(keys []inventory.MAC, linger time.Duration) error {
	keys = slices.Compact(slices.SortedFunc(slices.Values(keys), inventory.MAC.Compare))
	return r.store.Do(r.ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		if _, err := tx.DueTake(ctx, db.DueTakeParams{Phase: phase, MACs: keys, Now: tx.Now}); err != nil {
			return err
		}
		defer time.Sleep(linger)
		return identify(ctx, tx, r.cfg, keys)
	})
}

func (r *rig) due(t failer) []inventory.MAC {
	rows, _ := r.sql.Query(r.ctx, `SELECT DISTINCT mac::text FROM due WHERE phase = $1 ORDER BY 1`, phase)
	macs, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (inventory.MAC, error) {
		var text string
		if err := row.Scan(&text); err != nil {
			return inventory.MAC{}, err
		}
		return inventory.ParseMAC(text)
	})
	must(t, err)
	return macs
}

// drain runs what is due in batches of a size, until nothing is.
func (r *rig) drain(t failer, size int) {
	// Changes wake their neighbours, and those wake no one.
	for range 2 {
		for batch := range slices.Chunk(r.due(t), size) {
			must(t, r.run(batch, 0))
		}
	}
	if due := r.due(t); len(due) > 0 {
		t.Fatal("the stage keeps waking ", due)
	}
}

func (r *rig) stored(t failer, macs []inventory.MAC) result {
	table, err := store.Pairings(r.ctx, r.store.Queries, macs)
	must(t, err)
	rows, err := r.store.ProgressIn(r.ctx, macs, phase)
	must(t, err)
	outcomes := map[inventory.MAC]reason.Outcome{}
	for _, row := range rows {
		outcomes[row.MAC] = reason.Outcome{State: row.State, Reason: row.Reason, Detail: row.Detail}
	}
	return result{table, outcomes}
}
