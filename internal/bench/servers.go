package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/bus"
	"github.com/muster/muster/internal/embedded"
	"github.com/muster/muster/internal/pace"
)

// database returns the URL of an empty database whose commits are durable.
func (r *run) database(ctx context.Context) (_ string, err error) {
	target := r.Database
	if target == "" {
		if r.postgres, err = embedded.StartPostgres(ctx, r.dir, zap.NewNop()); err != nil {
			return "", err
		}
		r.undo(r.postgres.Stop)
		target = r.postgres.URL()
	} else if target, err = r.createDatabase(ctx); err != nil {
		return "", err
	}
	if r.sql, err = pgx.Connect(ctx, target); err != nil {
		return "", err
	}
	r.undo(func() error { return r.sql.Close(context.WithoutCancel(ctx)) })
	var durable bool
	err = r.sql.QueryRow(ctx, `SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'`).Scan(&durable)
	if err == nil && !durable {
		err = errors.New("the database has fsync or synchronous_commit off, which would flatter the result")
	}
	return target, err
}

// createDatabase leaves the named database alone, and makes one beside it.
func (r *run) createDatabase(ctx context.Context) (string, error) {
	u, err := url.Parse(r.Database)
	if err != nil || u.Scheme == "" {
		return "", errors.New("--database is no postgres:// URL")
	}
	admin, err := pgx.Connect(ctx, r.Database)
	if err != nil {
		return "", err
	}
	lasting := context.WithoutCancel(ctx)
	r.undo(func() error { return admin.Close(lasting) })
	name := "muster_bench_" + strings.ToLower(rand.Text()[:8])
	if _, err := admin.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		return "", err
	}
	r.undo(func() error {
		_, err := admin.Exec(lasting, "DROP DATABASE "+name+" WITH (FORCE)")
		return err
	})
	query := u.Query()
	query.Del("dbname") // it would outrank the path
	u.Path, u.RawQuery = "/"+name, query.Encode()
	return u.String(), nil
}

// nats returns the URL of a JetStream with no stream yet, or "" for the service's own.
func (r *run) nats(ctx context.Context) (string, error) {
	switch {
	case r.NATS == "" && r.Replicas == 1:
		return "", nil
	case r.NATS == "":
		server, err := embedded.ListenNATS(r.dir, 0, zap.NewNop())
		if err != nil {
			return "", err
		}
		r.undo(func() error { server.Stop(); return nil })
		return server.URL(), nil
	}
	conn, err := nats.Connect(r.NATS)
	if err != nil {
		return "", fmt.Errorf("--nats: %w", err)
	}
	r.undo(func() error { conn.Close(); return nil })
	js, err := jetstream.New(conn)
	if err != nil {
		return "", err
	}
	if _, err := js.Stream(ctx, bus.Stream); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return "", cmp.Or(err, errors.New("--nats already has a stream "+bus.Stream+", which may be a real site's: use another account"))
	}
	r.undo(func() error { return js.DeleteStream(context.WithoutCancel(ctx), bus.Stream) })
	return r.NATS, nil
}

// rows reads PostgreSQL's count of rows read and written. A session reports its last as it ends.
func (r *run) rows(ctx context.Context) (rows int64, _ error) {
	for open := true; open; {
		const query = `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'muster')`
		if err := r.sql.QueryRow(ctx, query).Scan(&open); err != nil {
			return 0, err
		}
		pace.Sleep(ctx, pollInterval)
	}
	err := r.sql.QueryRow(ctx, `SELECT
		(SELECT sum(seq_tup_read + n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_user_tables)::bigint +
		(SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)::bigint`).Scan(&rows)
	return rows, err
}
