package harness

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Connect opens a connection that is closed when the test ends.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}

// SQL opens a connection of the test's own to the site's database.
func (s *Site) SQL() *pgx.Conn {
	s.t.Helper()
	return Connect(s.t, s.Settings.Database.URL)
}

// AwaitSQL waits until an SQL expression is true.
func (s *Site) AwaitSQL(condition string) {
	s.t.Helper()
	// A new connection costs more than most waits do. The test may have ended the last one, or changed the database.
	conn := s.idle.Swap(nil)
	if conn == nil || conn.Config().ConnString() != s.Settings.Database.URL || conn.Ping(s.t.Context()) != nil {
		conn = s.SQL()
	}
	defer s.idle.Store(conn)
	s.Await(condition, func() bool { return Scan[bool](s.t, conn, "SELECT "+condition) })
}

// Exec runs statements that must succeed.
func Exec(t testing.TB, conn *pgx.Conn, sql string, args ...any) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql, args...); err != nil {
		t.Fatalf("%v in: %s", err, sql)
	}
}

// Scan returns the one value that a query selects.
func Scan[T any](t testing.TB, conn *pgx.Conn, sql string, args ...any) (value T) {
	t.Helper()
	if err := conn.QueryRow(t.Context(), sql, args...).Scan(&value); err != nil {
		t.Fatalf("%v in: %s", err, sql)
	}
	return value
}

// AwaitDisconnected waits until no replica is connected. A connection reports its statistics when it closes.
func (s *Site) AwaitDisconnected() {
	s.t.Helper()
	s.AwaitSQL(`NOT EXISTS (SELECT FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'muster')`)
}
