// Package embedded runs the PostgreSQL and NATS servers that Muster uses when
// it is given no external ones. Each keeps its files under a folder that the
// caller names; the two may share a folder. Begin at [StartPostgres] or [StartNATS].
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/util/pace"
)

const restartPause = time.Second

// Postgres is a private PostgreSQL server. If it dies it is started again, at
// the same URL, until Stop.
type Postgres struct {
	cluster *cluster
	server  atomic.Pointer[child]
	stop    func() error
}

// StartPostgres runs the cluster in dir/pgdata, which it creates if need be.
// ctx bounds the start only: the server runs until Stop.
func StartPostgres(ctx context.Context, dir string, log *zap.Logger) (_ *Postgres, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("embedded PostgreSQL in %s: %w", dir, err)
		}
	}()
	lock, err := claim(dir, "postgres.lock")
	if err != nil {
		return nil, err
	}
	c, err := openCluster(ctx, dir, log)
	if err != nil {
		release(lock)
		return nil, err
	}
	server, err := c.launch(ctx)
	if err != nil {
		_ = os.Remove(c.socketDir) // Stays if a leftover server has its socket there.
		release(lock)
		return nil, err
	}

	p := &Postgres{cluster: c}
	p.server.Store(server)
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var supervisor sync.WaitGroup
	supervisor.Go(func() { p.supervise(running) })
	p.stop = sync.OnceValue(func() error {
		defer release(lock)
		cancel()
		supervisor.Wait()
		return errors.Join(p.server.Load().stop(), os.RemoveAll(c.socketDir))
	})
	if err := p.ensureDatabase(ctx); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// URL names the database "muster", as a superuser. It works for this user and
// for root, from any process on this machine.
func (p *Postgres) URL() string { return p.urlOf(database) }

// PID returns the id of the server's main process.
func (p *Postgres) PID() int { return p.server.Load().process.Pid }

// Stop disconnects any clients and returns once the server has ended. It may
// be called again.
func (p *Postgres) Stop() error {
	if err := p.stop(); err != nil {
		return fmt.Errorf("stop embedded PostgreSQL: %w", err)
	}
	return nil
}

func (p *Postgres) urlOf(name string) string {
	query := url.Values{"host": {p.cluster.socketDir}, "port": {socketPort}, "user": {superuser},
		"sslmode": {"disable"}}
	return "postgres:///" + name + "?" + query.Encode()
}

func (p *Postgres) ensureDatabase(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, p.urlOf("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", database).Scan(&exists)
	if err == nil && !exists {
		_, err = conn.Exec(ctx, "CREATE DATABASE "+database)
	}
	return err
}

func (p *Postgres) supervise(ctx context.Context) {
	for {
		server := p.server.Load()
		select {
		case <-ctx.Done():
			return
		case <-server.exited:
		}
		p.cluster.log.Error("embedded PostgreSQL ended; starting it again", zap.Error(server.err))
		for p.server.Load() == server {
			if !pace.Sleep(ctx, restartPause) {
				return
			}
			if next, err := p.cluster.launch(ctx); err == nil {
				p.server.Store(next)
			} else if ctx.Err() == nil {
				p.cluster.log.Error("embedded PostgreSQL does not start", zap.Error(err))
			}
		}
	}
}
