package store

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// durableCommits makes a session's commits wait for the disk, since a DHCP ACK follows one. Any value
// but off is kept. Setting it even then keeps a reload of the server's files from turning it off;
// so that a stricter value still takes hold, the watch renews the sessions when the server's changes.
const durableCommits = `
SELECT set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false)`

// serverState is what the server says of itself to a session that has set nothing.
type serverState struct {
	readOnly, noFsync bool
	synchronousCommit string
	// hasStandbys says that commits can be made to wait for a standby.
	hasStandbys bool
	// commitsStuck says that a commit of any replica has been waiting for one for seconds.
	commitsStuck bool
}

func readServerState(ctx context.Context, conn *pgconn.PgConn) (serverState, error) {
	row, err := rawRow(ctx, conn, `SELECT current_setting('transaction_read_only'), current_setting('fsync'),
		current_setting('synchronous_commit'), current_setting('synchronous_standby_names'),
		CASE WHEN current_setting('synchronous_standby_names') <> '' THEN EXISTS (
			SELECT FROM pg_stat_get_activity(NULL)
			WHERE application_name = 'muster' AND wait_event = 'SyncRep' AND query_start < now() - interval '5s') END`)
	if err != nil {
		return serverState{}, err
	}
	return serverState{
		readOnly:          string(row[0]) == "on",
		noFsync:           string(row[1]) == "off",
		synchronousCommit: string(row[2]),
		hasStandbys:       len(row[3]) > 0,
		commitsStuck:      string(row[4]) == "t",
	}, nil
}

func (s serverState) notes() (notes []string) {
	switch {
	case s.synchronousCommit == "off":
		notes = append(notes, "PostgreSQL has synchronous_commit off, which could lose an acknowledged lease, "+
			"so Muster turns it on for its own sessions")
	case s.synchronousCommit == "local" && s.hasStandbys:
		notes = append(notes, "PostgreSQL has synchronous_commit set to local, "+
			"so a failover can lose an acknowledged lease: set it to on")
	}
	if s.commitsStuck {
		notes = append(notes, ErrNoStandby.Error()+": bring one back, or change synchronous_standby_names")
	}
	return notes
}

// Notes returns what an operator should know of the server. It asks the server nothing.
func (s *Store) Notes() (notes []string) {
	if state := s.watch.state.Load(); state != nil {
		notes = state.notes()
	}
	if s.diskFull.lately() {
		notes = append(notes, ErrDiskFull.Error()+": free some space")
	}
	return notes
}
