package testenv

import (
	"errors"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"
)

const invalidCatalogName = "3D000"

func TestMain(m *testing.M) { goleak.VerifyTestMain(mainFunc(func() int { return Main(m) })) }

type mainFunc func() int

func (f mainFunc) Run() int { return f() }

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

func TestDatabasesArePrivate(t *testing.T) {
	t.Parallel()
	for i := range 8 {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			if _, err := connect(t, Database(t)).Exec(t.Context(), "CREATE TABLE same_name ()"); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestDatabaseSettings(t *testing.T) {
	t.Parallel()
	var connections int
	var encoding, collation string
	err := connect(t, Database(t)).QueryRow(t.Context(), `
		SELECT current_setting('max_connections')::int, pg_encoding_to_char(encoding), datcollate
		FROM pg_database WHERE datname = current_database()`).Scan(&connections, &encoding, &collation)
	if err != nil || connections < 300 || encoding != "UTF8" || collation != "C" {
		t.Errorf("got %d connections, %s, %s, %v", connections, encoding, collation, err)
	}
}

func TestDatabaseIsDroppedThoughInUse(t *testing.T) {
	Slow(t)
	t.Parallel()
	var url string
	t.Run("owner", func(owner *testing.T) {
		url = Database(owner)
		connect(t, url) // Outlives the owner.
	})
	_, err := pgx.Connect(t.Context(), url)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != invalidCatalogName {
		t.Errorf("connecting after the owner ended: %v", err)
	}
}

func TestJetStreamsArePrivate(t *testing.T) {
	t.Parallel()
	var streams []jetstream.Stream
	for range 3 {
		conn, err := nats.Connect(NATS(t))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		js, err := jetstream.New(conn)
		if err != nil {
			t.Fatal(err)
		}
		stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "SAME", Subjects: []string{"same.>"}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := js.Publish(t.Context(), "same.subject", nil); err != nil {
			t.Fatal(err)
		}
		streams = append(streams, stream)
	}
	for i, stream := range streams {
		info, err := stream.Info(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if info.State.Msgs != 1 {
			t.Errorf("stream %d holds %d messages, want only its own", i, info.State.Msgs)
		}
	}
}

func TestNATSOutlastsOneContainersAccounts(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for i := range accountsPerContainer + 1 {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			url := NATS(t)
			if seen[url] {
				t.Fatalf("%s was handed out twice", url)
			}
			seen[url] = true
			conn, err := nats.Connect(url)
			if err != nil {
				t.Fatal(err)
			}
			conn.Close()
		})
	}
}
