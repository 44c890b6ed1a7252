package store

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/poll"
)

func TestTheSharedPollNamesExactlyTheWorkThatIsOwed(t *testing.T) {
	t.Parallel()
	r := newPipelineRig(t)
	r.must(r.Migrate(t.Context()))
	const mac = `'02:00:00:00:00:01'`
	const due = `INSERT INTO due (mac, phase, cause, at) VALUES (` + mac + `, 'init', `
	const claim = `INSERT INTO claims (mac, phase, token, expires_at) VALUES (` + mac + `, 'init', gen_random_uuid(), `
	const address = `INSERT INTO addresses (ip, mac, segment, state, offered_at, reclaim_at)
		VALUES ('127.0.0.9', ` + mac + `, 'oob', 'dynamic', now(), `
	const uncounted = `; DELETE FROM count_deltas`
	for sql, want := range map[string]Work{
		due + `'timer', now())`:                 WorkDue(inventory.PhaseInit),
		due + `'recheck', now())`:               WorkDue(inventory.PhaseInit),
		due + `'timer', now() + '1s')`:          "",
		due + `'event', now() - interval '5s')`: WorkDue(inventory.PhaseInit),
		due + `'event', now() - interval '4s')`: "",
		claim + `now() - interval '1s')`:        WorkClaims,
		claim + `now() + '1s')`:                 "",
		address + `now())` + uncounted:          WorkAddresses,
		address + `now() + '1s')` + uncounted:   "",

		`INSERT INTO changed_entries VALUES ('{}')`:                   WorkEntries,
		`INSERT INTO gate_changes VALUES ('{uploads}', now() + '1h')`: WorkLimits,
		`INSERT INTO count_deltas VALUES ('', '', '', '', 1)`:         WorkCounts,
		`INSERT INTO inspection_backlog (macs) VALUES ('{}')`:         WorkComparison,
		`INSERT INTO configuration_moves (moves) VALUES ('[]')`:       WorkComparison,

		`INSERT INTO outbox (subject, macs, machine_ids, at) VALUES ('', '{}', '{}', now())`: WorkOutbox,
	} {
		tx, err := r.pool.Begin(t.Context()) // now() stands still in it
		r.must(err)
		_, err = tx.Exec(t.Context(), sql)
		r.must(err)
		owed, err := r.WithTx(tx).WorkOwed(t.Context(), []string{"creation", "init"}, LostAfter.Seconds())
		r.must(err)
		r.must(tx.Rollback(t.Context()))
		if strings.Join(owed, " ") != string(want) {
			t.Errorf("after %s: got %q, want %q", sql, owed, want)
		}
	}
}

func TestLoopsLookForThemselvesWhileTheSharedPollIsStuck(t *testing.T) {
	t.Parallel()
	r := newPipelineRig(t)
	r.must(r.Migrate(t.Context()))
	mayHave := func() bool { return r.MayHave(t.Context(), WorkClaims) }
	poll.Until(t, "there is no work", func() bool { return !mayHave() })
	_, err := r.other.Exec(t.Context(), `BEGIN; LOCK outbox`)
	r.must(err)
	poll.Until(t, "the loop is told to look", mayHave)
	_, err = r.other.Exec(t.Context(), `ROLLBACK`)
	r.must(err)
	poll.Until(t, "there is no work again", func() bool { return !mayHave() })
}

func TestAQueueIsVacuumedOncePastItsThreshold(t *testing.T) {
	t.Parallel()
	r := newPipelineRig(t)
	r.must(r.Migrate(t.Context()))
	_, err := r.other.Exec(t.Context(), `ALTER TABLE count_deltas SET (autovacuum_vacuum_threshold = 2999);
		INSERT INTO count_deltas SELECT '', '', '', '', generate_series(1, 3000);
		INSERT INTO gate_changes VALUES ('{uploads}', now()); DELETE FROM count_deltas; DELETE FROM gate_changes`)
	r.must(err)
	var vacuumed []string
	poll.Until(t, "a table is vacuumed", func() bool {
		r.must(r.VacuumQueues(t.Context()))
		const query = `SELECT array_agg(relname) FROM pg_stat_user_tables WHERE vacuum_count > 0`
		r.must(r.other.QueryRow(t.Context(), query).Scan(&vacuumed))
		return len(vacuumed) > 0
	})
	if !slices.Equal(vacuumed, []string{"count_deltas"}) {
		t.Errorf("vacuumed %v", vacuumed)
	}
}

func TestOnlyTheirOwnerVacuumsTheQueuesWhateverTheSchemaIsCalled(t *testing.T) {
	t.Parallel()
	r := newPipelineRig(t)
	r.exec(`CREATE SCHEMA "Site A"; GRANT USAGE ON SCHEMA "Site A" TO PUBLIC; SET search_path = "Site A";
		CREATE TABLE queue (n integer) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 0)`)
	isBloated := func() (bloated bool) {
		r.must(r.other.QueryRow(t.Context(), `SELECT EXISTS (`+bloatedQueues+`)`).Scan(&bloated))
		return bloated
	}
	poll.Until(t, "the owner finds the queue bloated", func() bool {
		r.exec(`INSERT INTO queue VALUES (1); DELETE FROM queue`)
		return isBloated()
	})
	r.exec(`SET ROLE pg_monitor`)
	if isBloated() {
		t.Error("a user that does not own the queue would vacuum it")
	}
}
