package store

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/util/pace"
)

const (
	watchInterval = time.Second
	// hungAfter is how long the watch's question may go unanswered before the server is given up.
	// It is short enough to serve a DHCP client's third packet, sent at 12 s; the fourth comes only at 28 s.
	hungAfter = 7 * time.Second
)

// watch keeps one connection to the primary, outside the pool, and asks it a question every second.
// The question takes no lock and reads no table, so a server that is busy still answers it.
// That tells a server that hangs from a statement that is slow.
type watch struct {
	config  *pgconn.Config
	sockets *sockets
	// renewSessions has the pool replace its connections, each once its work is done.
	renewSessions func()
	hungAfter     time.Duration
	log           *zap.Logger

	// doubt is rung when the pool cannot reach the primary, although the watch's own connection may be fine.
	doubt pace.Signal
	// requests has the watch ask at once. Each must have room for its result.
	requests chan chan error
	// lost is why the watch has no primary, and nil while it has one.
	lost atomic.Pointer[error]
	// state is the last answer.
	state atomic.Pointer[serverState]

	start   sync.Once
	stop    context.CancelFunc
	running sync.WaitGroup
}

// FollowPrimary has the Store leave a server that hangs or turns read-only, and move to whichever
// host of its URL takes writes. It goes on until Close. A second call does nothing.
func (s *Store) FollowPrimary(log *zap.Logger) {
	w := s.watch
	w.start.Do(func() {
		ctx, cancel := context.WithCancel(context.Background())
		w.log, w.stop = log, cancel
		w.running.Go(func() { w.run(ctx) })
	})
}

func (w *watch) close() {
	w.start.Do(func() { w.stop = func() {} }) // it never started, and now cannot
	w.stop()
	w.running.Wait()
}

func (w *watch) run(ctx context.Context) {
	trouble := pace.NewTrouble(w.log, "reach a PostgreSQL that takes writes")
	for ctx.Err() == nil {
		began := time.Now()
		conn, err := w.search(ctx)
		if trouble.OK(ctx, err) {
			err = w.follow(ctx, conn)
			_ = conn.Close(ctx) // it may be broken already
		}
		w.lost.Store(&err)
		pace.Sleep(ctx, watchInterval-time.Since(began))
	}
}

// search connects to the primary. It tries the addresses that are passed over only if no other will do.
func (w *watch) search(ctx context.Context) (*pgconn.PgConn, error) {
	conn, err := w.connect(ctx, w.sockets.dial)
	if errors.Is(err, errPassedOver) {
		w.sockets.foundNoPrimary(errors.Is(err, ErrReadOnly))
		conn, err = w.connect(ctx, w.sockets.dialAny)
	}
	if err != nil {
		w.sockets.foundNoPrimary(errors.Is(err, ErrReadOnly))
	}
	return conn, err
}

func (w *watch) connect(ctx context.Context, dial pgconn.DialFunc) (*pgconn.PgConn, error) {
	var mu sync.Mutex // the driver also dials in the background, to cancel a query
	var tried []string
	config := w.config.Copy()
	config.RuntimeParams["application_name"] = "muster-watch"
	config.ConnectTimeout = min(config.ConnectTimeout, w.hungAfter)
	config.ValidateConnect = w.sockets.admitPrimary
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		mu.Lock()
		tried = append(tried, address)
		mu.Unlock()
		return dial(ctx, network, address)
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	found := socketOf(conn).address
	mu.Lock()
	inVain := slices.DeleteFunc(slices.Clone(tried), func(address string) bool { return address == found })
	mu.Unlock()
	w.sockets.foundPrimary(inVain)
	return conn, nil
}

// follow asks the server until it gives reason to look for the primary anew, and returns that reason.
func (w *watch) follow(ctx context.Context, conn *pgconn.PgConn) error {
	select {
	case <-w.doubt: // it dates from before this connection
	default:
	}
	var request chan error
	for {
		err := w.ask(ctx, conn)
		if request != nil {
			request <- err
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.doubt:
			return errPassedOver
		case request = <-w.requests:
		case <-pace.Beat(watchInterval):
			request = nil
		}
	}
}

// confirm has the watch ask its server now, and waits for the answer. An older one would not show a hang.
func (w *watch) confirm(ctx context.Context) error {
	result := make(chan error, 1)
	select {
	case w.requests <- result:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ask reads the server's state. It gives the server up if no answer comes, unless other connections
// show that it is only slow.
func (w *watch) ask(ctx context.Context, conn *pgconn.PgConn) error {
	asked, address := time.Now(), socketOf(conn).address
	limited, cancel := context.WithTimeout(ctx, w.hungAfter)
	defer cancel()
	state, err := readServerState(limited, conn)
	unanswered := err != nil && ctx.Err() == nil && limited.Err() != nil
	// Connections opened since then prove nothing: a proxy may have led them to another server.
	if unanswered && !w.sockets.heardFrom(asked, asked.Add(w.hungAfter/2)) {
		w.log.Warn("PostgreSQL has hung; closing all connections to it", zap.String("address", address))
		w.sockets.abandon(address)
	}
	if err != nil {
		return err
	}
	if state.readOnly {
		return ErrReadOnly
	}
	w.learn(state)
	return nil
}

// learn stores an answer, and acts on what has changed since the last.
func (w *watch) learn(state serverState) {
	before := w.state.Swap(&state)
	w.lost.Store(nil)
	if before != nil && before.synchronousCommit != state.synchronousCommit {
		w.renewSessions() // see durableCommits
	}
	if state.noFsync && (before == nil || !before.noFsync) {
		w.log.Warn("PostgreSQL runs with fsync off, so a crash of its machine can lose leases: turn it on")
	}
	for _, note := range state.notes() {
		if before == nil || !slices.Contains(before.notes(), note) {
			w.log.Warn(note)
		}
	}
}
