package store

import "context"

// Allowance returns how many connections the server grants this role in this database,
// for all replicas together.
func (s *Store) Allowance(ctx context.Context) (n int, _ error) {
	err := s.pool.QueryRow(ctx, `SELECT least(
		current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer,
		(SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user),
		(SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()))`).Scan(&n)
	return n, err
}
