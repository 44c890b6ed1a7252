package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
)

// bloatedQueues names the queue tables that autovacuum would take now. A queue has a fixed threshold of dead rows.
// It leaves out those of another owner, which VACUUM would skip with a warning in the server's log.
const bloatedQueues = `
SELECT c.oid::regclass::text FROM pg_class c, pg_options_to_table(c.reloptions) o
WHERE c.relnamespace = quote_ident(current_schema())::regnamespace AND pg_has_role(c.relowner, 'USAGE')
  AND 'autovacuum_vacuum_scale_factor=0' = ANY (c.reloptions) AND NOT 'autovacuum_enabled=false' = ANY (c.reloptions)
  AND CASE WHEN o.option_name = 'autovacuum_vacuum_threshold'
           THEN pg_stat_get_dead_tuples(c.oid) > o.option_value::bigint END`

// VacuumQueues clears the queue tables of dead rows, with which they fill in seconds. Autovacuum comes once a minute,
// and to have it come sooner would cost a site at rest more than its routine probes do.
func (s *Store) VacuumQueues(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	rows, _ := s.pool.Query(ctx, bloatedQueues) // CollectRows returns its error
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(tables) == 0 {
		return err
	}
	_, err = s.pool.Exec(ctx, "VACUUM (SKIP_LOCKED, TRUNCATE false) "+strings.Join(tables, ", "))
	return err
}
