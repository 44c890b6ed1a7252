package store

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// pipelineRig has a pool of one connection, so that each transaction gets what the last one left.
type pipelineRig struct {
	*Store

	t     *testing.T
	other *pgx.Conn
}

func newPipelineRig(t *testing.T) pipelineRig {
	t.Helper()
	r, url := pipelineRig{t: t}, testenv.Database(t)
	var err error
	r.Store, err = Open(t.Context(), url, 1, metrics.New())
	r.must(err)
	t.Cleanup(r.Close)
	r.other, err = pgx.Connect(t.Context(), url)
	r.must(err)
	t.Cleanup(func() { _ = r.other.Close(context.Background()) })
	r.exec(`CREATE TABLE numbers (n integer PRIMARY KEY)`)
	return r
}

func (r pipelineRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r pipelineRig) exec(sql string) {
	r.t.Helper()
	_, err := r.other.Exec(r.t.Context(), sql)
	r.must(err)
}

func (r pipelineRig) wantStored(want ...int32) {
	r.t.Helper()
	var got []int32
	r.must(r.other.QueryRow(r.t.Context(), `SELECT array_agg(n ORDER BY n) FROM numbers`).Scan(&got))
	if !slices.Equal(got, want) {
		r.t.Errorf("stored %v, want %v", got, want)
	}
}

func (r pipelineRig) session() (pid int) {
	r.t.Helper()
	r.must(r.pool.QueryRow(r.t.Context(), `SELECT pg_backend_pid()`).Scan(&pid))
	return pid
}

// addNumbers is a statement that waits.
func addNumbers(ctx context.Context, p *pipeline, numbers any) error {
	_, err := p.Exec(ctx, "-- name: AddNumbers :exec\nINSERT INTO numbers SELECT unnest($1::integer[])", numbers)
	return err
}

func TestDeferredErrorFailsTheTransaction(t *testing.T) {
	r, ctx := newPipelineRig(t), t.Context()
	read := func(p *pipeline) error { return p.QueryRow(ctx, `SELECT 1`).Scan(new(int)) }
	faults := map[string]struct {
		numbers any
		race    bool
	}{
		"refused by the server": {[]int32{1}, true},
		"never sent":            {struct{}{}, false},
	}
	endings := map[string]func(*pipeline) error{
		"commit": func(*pipeline) error { return nil },
		"row":    read,
		"rows": func(p *pipeline) error {
			rows, err := p.Query(ctx, `SELECT 1`)
			if err == nil {
				_, err = pgx.CollectRows(rows, pgx.RowTo[int])
			}
			return err
		},
		"count of rows": func(p *pipeline) error {
			_, err := p.Exec(ctx, `DELETE FROM numbers WHERE n = 0`)
			return err
		},
		"ignored": func(p *pipeline) error {
			_ = read(p)
			return addNumbers(ctx, p, []int32{2})
		},
		"dry run": func(*pipeline) error { return errDryPipeline },
	}
	for name, fault := range faults {
		for ending, end := range endings {
			for when, begun := range map[string]bool{"first": false, "later": true} {
				t.Run(name+"/"+ending+"/"+when, func(t *testing.T) {
					r := pipelineRig{r.Store, t, r.other}
					r.exec(`DELETE FROM numbers`)
					session := r.session()
					err := r.transact(ctx, func(p *pipeline) error {
						r.must(addNumbers(ctx, p, []int32{1}))
						if begun {
							r.must(read(p))
						}
						r.must(addNumbers(ctx, p, fault.numbers))
						return end(p)
					})
					if err == nil || errors.Is(err, errDryPipeline) || lostRace(err) != fault.race || Unavailable(err) {
						t.Errorf("the transaction ended with %v", err)
					}
					r.wantStored()
					r.must(r.transact(ctx, func(p *pipeline) error { return addNumbers(ctx, p, []int32{3}) }))
					// The driver may close a connection on which it gave up half-way through a batch.
					r.wantStored(3)
					if fault.race && r.session() != session {
						t.Error("the connection was replaced")
					}
				})
			}
		}
	}
}

var errDryPipeline = errors.New("dry run")

func TestOwnErrorUndoesDeferredStatements(t *testing.T) {
	r, ctx := newPipelineRig(t), t.Context()
	session := r.session()
	err := r.transact(ctx, func(p *pipeline) error {
		r.must(addNumbers(ctx, p, []int32{1}))
		return errDryPipeline
	})
	r.wantStored()
	if !errors.Is(err, errDryPipeline) || r.session() != session {
		t.Errorf("it ended with %v, on session %d after %d", err, r.session(), session)
	}
}

func TestDeferredStatementKeepsItsArgumentsAndItsPlace(t *testing.T) {
	r, ctx := newPipelineRig(t), t.Context()
	var sum int
	r.must(r.transact(ctx, func(p *pipeline) error {
		numbers := []int32{1, 2}
		r.must(addNumbers(ctx, p, numbers))
		numbers[0], numbers[1] = 10, 20
		r.must(addNumbers(ctx, p, numbers))
		clear(numbers)
		return p.QueryRow(ctx, `SELECT sum(n) FROM numbers`).Scan(&sum)
	}))
	r.wantStored(1, 2, 10, 20)
	if sum != 33 {
		t.Errorf("the query after them saw a sum of %d", sum)
	}
}

// The commit is on the wire already when the statement before it starts to wait.
func TestCancelStopsACommitThatWaits(t *testing.T) {
	r := newPipelineRig(t)
	session := r.session()
	await := func(waiting bool) {
		for got := !waiting; got != waiting; time.Sleep(5 * time.Millisecond) {
			const query = `SELECT EXISTS (SELECT FROM pg_locks WHERE pid = $1 AND NOT granted)`
			r.must(r.other.QueryRow(t.Context(), query, session).Scan(&got))
		}
	}
	r.exec(`BEGIN; INSERT INTO numbers VALUES (1)`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- r.transact(ctx, func(p *pipeline) error { return addNumbers(ctx, p, []int32{1, 2}) }) }()
	await(true)
	cancel()
	if err := <-ended; !Unavailable(err) {
		t.Errorf("it ended with %v", err)
	}
	await(false)
	r.exec(`ROLLBACK`)
	r.must(r.transact(t.Context(), func(p *pipeline) error { return addNumbers(t.Context(), p, []int32{3}) }))
	r.wantStored(3)
}

func TestLostConnectionIsUnavailable(t *testing.T) {
	r, ctx := newPipelineRig(t), t.Context()
	err := r.transact(ctx, func(p *pipeline) error {
		r.must(p.QueryRow(ctx, `SELECT 1`).Scan(new(int)))
		_, err := r.other.Exec(ctx, `SELECT pg_terminate_backend($1, 60000)`, p.conn.PgConn().PID())
		r.must(err)
		return addNumbers(ctx, p, []int32{1})
	})
	if !Unavailable(err) {
		t.Errorf("it ended with %v", err)
	}
	r.must(r.transact(ctx, func(p *pipeline) error { return addNumbers(ctx, p, []int32{3}) }))
	r.wantStored(3)
}

func TestDeferredUniqueViolationIsRetried(t *testing.T) {
	r := newPipelineRig(t)
	r.must(r.Migrate(t.Context()))
	mac := inventory.MAC{2, 0, 0, 0, 0, 1}
	claim := func(losses int) (tries, commits int, err error) {
		err = r.Do(t.Context(), nil, func(ctx context.Context, tx *Tx) error {
			macs := []inventory.MAC{mac}
			tries++
			if tries <= losses {
				macs = append(macs, mac)
			}
			tx.OnCommit(func() { commits++ })
			tx.Add(effect.Event{Subject: inventory.EndpointExplored, MAC: mac, NoWake: true})
			return tx.ClaimAdd(ctx, db.ClaimAddParams{MACs: macs, Phase: inventory.PhaseExploration, Token: uuid.New(), ExpiresAt: tx.Now})
		})
		return tries, commits, err
	}
	tries, commits, err := claim(raceRetries)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != "23505" || tries != raceRetries || commits != 0 {
		t.Errorf("losing each race: %d tries, %d commits, %v", tries, commits, err)
	}
	tries, commits, err = claim(1)
	if err != nil || tries != 2 || commits != 1 {
		t.Errorf("losing one race: %d tries, %d commits, %v", tries, commits, err)
	}
	var events int
	r.must(r.other.QueryRow(t.Context(), `SELECT count(*) FROM outbox`).Scan(&events))
	if events != 1 {
		t.Errorf("%d events were stored", events)
	}
}

func TestArraysOfKeys(t *testing.T) {
	r := newPipelineRig(t)
	mac, id := inventory.MAC{2, 0, 0, 0, 0, 0xff}, uuid.UUID{15: 1}
	for _, c := range []struct {
		macs []inventory.MAC
		text string
	}{
		{nil, "NULL"},
		{[]inventory.MAC{}, "{}"},
		{[]inventory.MAC{{}}, "{NULL}"},
		{[]inventory.MAC{{}, mac, {}, mac}, "{NULL,02:00:00:00:00:ff,NULL,02:00:00:00:00:ff}"},
	} {
		checkArray(r, "macaddr[]", c.macs, c.text)
	}
	checkArray[uuid.UUID](r, "uuid[]", nil, "NULL")
	checkArray(r, "uuid[]", []uuid.UUID{}, "{}")
	checkArray(r, "uuid[]", []uuid.UUID{uuid.Nil, id}, "{"+uuid.Nil.String()+","+id.String()+"}")
}

// checkArray passes the array through a statement that waits, and compares the server's view and what comes back.
func checkArray[T comparable](r pipelineRig, sqlType string, items []T, want string) {
	r.t.Helper()
	r.exec(`DROP TABLE IF EXISTS arrays; CREATE TABLE arrays (a ` + sqlType + `)`)
	var (
		ctx  = r.t.Context()
		text string
		back []T
	)
	r.must(r.transact(ctx, func(p *pipeline) error {
		_, err := p.Exec(ctx, "-- name: AddArray :exec\nINSERT INTO arrays VALUES ($1::"+sqlType+")", items)
		r.must(err)
		return p.QueryRow(ctx, `SELECT coalesce(a::text, 'NULL'), a::`+sqlType+` FROM arrays`).Scan(&text, &back)
	}))
	if text != want || !slices.Equal(back, items) {
		r.t.Errorf("%v was stored as %s, want %s, and read as %v", items, text, want, back)
	}
}
