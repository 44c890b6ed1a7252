package harness

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/server/embedded"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/test/harness/testenv"
)

// migrated is the database of which each site gets a copy, so that the migrations run only once.
var migrated = testenv.Template{Fill: func(ctx context.Context, url string) error {
	st, err := store.Open(ctx, url, 2, metrics.New())
	if err != nil {
		return err
	}
	defer st.Close()
	return st.Migrate(ctx)
}}

// StartPostgres runs a server for this test alone, in dir. Its socket is a file, which any network
// namespace can reach.
func StartPostgres(t testing.TB, dir string) *embedded.Postgres {
	t.Helper()
	testenv.Slow(t)
	postgres, err := embedded.StartPostgres(t.Context(), dir, zap.NewNop())
	Must(t, err)
	t.Cleanup(func() { Must(t, postgres.Stop()) })
	return postgres
}

// PostgresProgram finds one of PostgreSQL's programs. It prefers the server's own folder, whose programs
// have the server's version and may be off the PATH.
func PostgresProgram(t testing.TB, conn *pgx.Conn, name string) string {
	t.Helper()
	dir := Scan[string](t, conn, `SELECT setting FROM pg_config WHERE name = 'BINDIR'`)
	if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
		return path
	}
	return name
}
