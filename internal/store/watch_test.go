package store

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/test/harness/testenv"
)

// testPatience takes the place of hungAfter.
const testPatience = 3 * time.Second

// watchedStore opens a Store behind a proxy. Its first connection is the watch's, and mute drops the answers to it.
func watchedStore(t *testing.T) (_ *Store, mute func()) {
	r := pipelineRig{t: t}
	direct, err := pgconn.ParseConfig(testenv.Database(t))
	r.must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	t.Cleanup(func() { _ = listener.Close() })
	var first mutable
	go func() {
		var once sync.Once
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			network, address := pgconn.NetworkAddress(direct.Host, direct.Port)
			far, err := net.Dial(network, address)
			if err != nil {
				_ = near.Close()
				continue
			}
			var answers io.Writer = near
			once.Do(func() { first.Writer, answers = near, &first })
			go pipe(far, near, far)
			go pipe(answers, far, near)
		}
	}()
	via := url.URL{
		Scheme: "postgres", User: url.UserPassword(direct.User, direct.Password),
		Host: listener.Addr().String(), Path: direct.Database, RawQuery: "sslmode=disable",
	}
	s, err := Open(t.Context(), via.String(), 2, metrics.New())
	r.must(err)
	t.Cleanup(s.Close)
	s.watch.hungAfter = testPatience
	s.FollowPrimary(zap.NewNop())
	for s.watch.state.Load() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	return s, func() { first.muted.Store(true) }
}

func pipe(to io.Writer, from io.Reader, then io.Closer) {
	_, _ = io.Copy(to, from) // it ends with either side
	_ = then.Close()
}

type mutable struct {
	io.Writer

	muted atomic.Bool
}

func (m *mutable) Write(p []byte) (int, error) {
	if m.muted.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}

func TestASlowStatementIsNotTakenForAHungServer(t *testing.T) {
	t.Parallel()
	s, _ := watchedStore(t)
	if _, err := s.pool.Exec(t.Context(), `SELECT pg_sleep($1)`, 3*testPatience.Seconds()); err != nil {
		t.Fatal(err)
	}
}

func TestAServerThatAnswersOthersIsKeptThoughTheWatchHearsNothing(t *testing.T) {
	t.Parallel()
	s, mute := watchedStore(t)
	err := s.transact(t.Context(), func(p *pipeline) error {
		mute()
		for range 60 {
			if _, err := p.Exec(t.Context(), `SELECT pg_sleep($1)`, testPatience.Seconds()/20); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAnImportMayOutlastTheTimeLimit(t *testing.T) {
	t.Parallel()
	r := newPipelineRig(t)
	r.session() // so that connecting takes none of the time
	r.txTimeout = 2 * time.Second
	outlast := func(ctx context.Context, tx *Tx) error {
		time.Sleep(r.txTimeout + r.txTimeout/2)
		_, err := tx.TryLock(ctx, "test")
		return err
	}
	r.must(r.Do(t.Context(), nil, func(ctx context.Context, tx *Tx) error {
		return errors.Join(tx.AllowPauses(ctx), outlast(ctx, tx))
	}))
	if err := r.Do(t.Context(), nil, outlast); !Oversized(err) || !Unavailable(err) {
		t.Errorf("any other transaction ended with: %v", err)
	}
}

func TestAPauseThatEndsATransactionCountsAsATimeOut(t *testing.T) {
	t.Parallel()
	r := newPipelineRig(t)
	err := r.Do(t.Context(), nil, func(ctx context.Context, tx *Tx) error {
		const query = `SELECT EXISTS (
			SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'muster')`
		for alive := true; alive; time.Sleep(100 * time.Millisecond) {
			r.must(r.other.QueryRow(ctx, query).Scan(&alive))
		}
		return nil
	})
	if !Oversized(err) {
		t.Errorf("it ended with: %v", err)
	}
}
