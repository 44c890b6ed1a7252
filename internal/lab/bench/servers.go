package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/server/embedded"
)

// database returns the URL of an empty database whose commits are durable.
func (r *run) database(ctx context.Context) (_ string, err error) {
	target, err := r.emptyDatabase(ctx)
	if err != nil {
		return "", err
	}
	r.sql, err = pgx.Connect(ctx, target)
	if err != nil {
		return "", err
	}
	r.undo(func() error { return r.sql.Close(context.WithoutCancel(ctx)) })
	// The benchmark's own polling should not count as rows. This fails, harmlessly, unless the user is a superuser.
	_, _ = r.sql.Exec(ctx, `SET track_counts = off`)
	var durable bool
	const query = `SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'`
	err = r.sql.QueryRow(ctx, query).Scan(&durable)
	if err == nil && !durable {
		err = errors.New("the database has fsync or synchronous_commit off, which would flatter the result")
	}
	return target, err
}

// emptyDatabase starts a private PostgreSQL, or else makes a new database beside the one that --database names.
func (r *run) emptyDatabase(ctx context.Context) (_ string, err error) {
	if r.Database == "" {
		r.postgres, err = embedded.StartPostgres(ctx, r.dir, zap.NewNop())
		if err != nil {
			return "", err
		}
		r.undo(r.postgres.Stop)
		return r.postgres.URL(), nil
	}
	u, err := url.Parse(r.Database)
	if err != nil || u.Scheme == "" {
		return "", errors.New("--database is no postgres:// URL")
	}
	admin, err := pgx.Connect(ctx, r.Database)
	if err != nil {
		return "", fmt.Errorf("--database: %w", err)
	}
	lasting := context.WithoutCancel(ctx)
	r.undo(func() error { return admin.Close(lasting) })
	name := "muster_bench_" + strings.ToLower(rand.Text()[:8])
	if _, err := admin.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		return "", fmt.Errorf("--database: %w", err)
	}
	r.undo(func() error {
		_, err := admin.Exec(lasting, "DROP DATABASE "+name+" WITH (FORCE)")
		return err
	})
	query := u.Query()
	query.Del("dbname") // These parameters would override the path.
	query.Del("database")
	u.Path, u.RawQuery = "/"+name, query.Encode()
	return u.String(), nil
}

// nats returns the URL of a JetStream with no stream yet, or "" for the service's own.
func (r *run) nats(ctx context.Context) (string, error) {
	switch {
	case r.NATS == "" && r.Replicas == 1 && !r.SeparateNATS:
		return "", nil
	case r.NATS == "":
		return r.startNATS(ctx)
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
		inUse := errors.New("it has a stream " + bus.Stream + ", which may be a real site's: use another account")
		return "", fmt.Errorf("--nats: %w", cmp.Or(err, inUse))
	}
	r.undo(func() error {
		if err := js.DeleteStream(context.WithoutCancel(ctx), bus.Stream); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return nil
	})
	return r.NATS, nil
}

// NATSCommand is the hidden subcommand of `bench` that calls ServeNATS.
const NATSCommand = "nats"

// startNATS gives NATS a process of its own, so that its CPU time and memory are measured apart.
func (r *run) startNATS(ctx context.Context) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.WithoutCancel(ctx), r.binary, "bench", NATSCommand, r.dir)
	cmd.Stderr = &stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	r.natsPID = cmd.Process.Pid
	r.undo(func() error {
		if err := errors.Join(in.Close(), cmd.Wait()); err != nil {
			return fmt.Errorf("NATS: %w\n%s", err, &stderr)
		}
		return nil
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return "", errors.New("NATS did not start")
	}
	return strings.TrimSpace(line), nil
}

// ServeNATS runs a server in dir, writes its URL, and returns once in ends.
func ServeNATS(dir string, in io.Reader, out io.Writer) error {
	server, err := embedded.ListenNATS(dir, 0, zap.NewNop())
	if err != nil {
		return err
	}
	defer server.Stop()
	if _, err := fmt.Fprintln(out, server.URL()); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, in)
	return err
}
