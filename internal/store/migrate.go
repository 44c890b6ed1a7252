package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	schema "github.com/muster/muster/db"
)

// migrationSettings frees the lock of a replica that froze or vanished while it migrated.
const migrationSettings = serverKeepalives + `;
SET idle_session_timeout = '15s'; SET idle_in_transaction_session_timeout = '15s'`

// Migrate brings the schema up to date. Replicas that start together take turns.
func (s *Store) Migrate(ctx context.Context) (err error) {
	files, err := fs.Sub(schema.Migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 3600))
	if err != nil {
		return err
	}
	// Not from the pool: a migration may need the plans and the time that the pool's sessions forgo.
	cfg := s.pool.Config().ConnConfig
	cfg.Tracer = nil
	conn := stdlib.OpenDB(*cfg, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, migrationSettings+";"+durableCommits)
		return err
	}))
	defer func() { err = errors.Join(err, conn.Close()) }()
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("the database has schema version %d, and this Muster knows only up to %d: "+
			"run a newer Muster", stored, known)
	}
	return err
}
