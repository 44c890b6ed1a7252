package worker

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// timeOutWhen has the server cancel each write of history for which the condition holds, as statement_timeout does.
func (r *rig) timeOutWhen(condition string) {
	r.exec(`CREATE SEQUENCE timeouts;
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
			IF (SELECT ` + condition + ` FROM added WHERE what = 'ran') THEN
				PERFORM nextval('timeouts'), pg_cancel_backend(pg_backend_pid()), pg_sleep(60);
			END IF;
			RETURN NULL;
		END$$;
		CREATE TRIGGER slow AFTER INSERT ON history REFERENCING NEW TABLE AS added EXECUTE FUNCTION slow()`)
}

func finishing() keyStage {
	return keyStage{Plan: func(_ context.Context, b *keyBatch) error {
		finish(b.Tx, b.Keys...)
		return nil
	}}
}

func TestABatchThatAlwaysTimesOutIsHalved(t *testing.T) {
	t.Parallel()
	for name, stage := range map[string]keyStage{
		"in Plan":   finishing(),
		"in Record": jobs(64, func(context.Context, *Job) {}),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.timeOutWhen("count(*) > 4")
			macs := keys(200)
			r.change(macs...)
			r.replica(stage)
			r.awaitRows(len(macs), done)
			r.want(len(macs), runs)
			r.want(0, "history WHERE what = 'blocked'")
			r.want(1, "timeouts WHERE is_called")
		})
	}
}

func TestAnItemThatAlwaysTimesOutIsSetAside(t *testing.T) {
	r := newRig(t)
	macs := keys(20)
	r.timeOutWhen(fmt.Sprintf("bool_or(mac = '%s')", macs[7]))
	r.change(macs...)
	r.replica(finishing())
	r.awaitRows(1, setAside+" AND mac = $1", macs[7].String())
	r.awaitRows(len(macs)-1, done)
}

func TestABatchWithMoreSerialsThanTheLockTableHoldsIsHalved(t *testing.T) {
	r := newRig(t)
	macs := keys(40)
	var table int
	const size = `SELECT current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int`
	r.must(r.sql.QueryRow(t.Context(), size).Scan(&table))
	var refused atomic.Bool
	r.change(macs...)
	r.replica(keyStage{Plan: func(ctx context.Context, b *keyBatch) error {
		// Small batches take few locks, since the server is shared with other tests.
		serials := make([]inventory.Serial, len(b.Keys))
		if len(b.Keys) > 2 {
			serials = slices.Grow(serials, table)[:table]
		}
		for i := range serials {
			serials[i] = inventory.Serial(fmt.Sprint(i))
		}
		finish(b.Tx, b.Keys...)
		err := b.LockSerials(ctx, serials)
		if store.Oversized(err) {
			refused.Store(true)
		}
		return err
	}})
	r.awaitRows(len(macs), done)
	if !refused.Load() {
		t.Error("no batch was refused its locks")
	}
}

func TestTheSizeLimitFallsByHalfAndRisesSlowly(t *testing.T) {
	t.Parallel()
	var limit sizeLimit
	for _, step := range []struct {
		note       func(int)
		size, want int
	}{
		{limit.passed, 256, 1024},
		{limit.failed, 256, 128},
		{limit.passed, 100, 128},
		{limit.passed, 128, 136},
		{limit.failed, 2, 1},
		{limit.passed, 1, 2},
	} {
		step.note(step.size)
		if got := limit.fit(1024); got != step.want {
			t.Errorf("after a batch of %d, the limit is %d, want %d", step.size, got, step.want)
		}
	}
}
