package store

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// errPassedOver is the result of dialling an address at which the watch found no working primary.
var errPassedOver = errors.New("this server was not the primary when last asked")

// sockets knows every connection of a Store, so that it can end those to a server that has hung
// or is no longer the primary. It sees to it that a replica never writes to two servers at once.
type sockets struct {
	dialer *net.Dialer
	// onClosed is called after sockets were closed beneath their users.
	onClosed func()

	mu   sync.Mutex
	open map[*socket]bool
	// passedOver has the addresses that only the watch may dial. Otherwise each new connection would
	// wait for a hung server that is listed first, or go back to an old primary that has woken up.
	passedOver []string
	// noPrimary says that only read-only servers answer. They will do for reading meanwhile.
	noPrimary bool
}

type socket struct {
	net.Conn

	owner    *sockets
	address  string
	opened   time.Time
	lastRead atomic.Int64 // as a duration since opened

	// server tells one run of one PostgreSQL from all others, whatever names or proxies lead to it.
	// It is empty until the socket has logged in.
	server   string
	readOnly bool
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.lastRead.Store(int64(time.Since(s.opened)))
	}
	return n, err
}

func (s *socket) Close() error {
	s.owner.mu.Lock()
	delete(s.owner.open, s)
	s.owner.mu.Unlock()
	return s.Conn.Close()
}

func socketOf(conn *pgconn.PgConn) *socket {
	if secure, ok := conn.Conn().(*tls.Conn); ok {
		return secure.NetConn().(*socket)
	}
	return conn.Conn().(*socket)
}

func (s *sockets) dial(ctx context.Context, network, address string) (net.Conn, error) {
	s.mu.Lock()
	skip := slices.Contains(s.passedOver, address)
	s.mu.Unlock()
	if skip {
		return nil, errPassedOver
	}
	return s.dialAny(ctx, network, address)
}

func (s *sockets) dialAny(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := s.dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	opened := &socket{Conn: conn, owner: s, address: address, opened: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[opened] = true
	return opened, nil
}

// admit accepts a new connection to the primary, or to any server while there is no primary.
// After a refusal the driver tries the URL's next host.
func (s *sockets) admit(ctx context.Context, conn *pgconn.PgConn) error {
	return s.identify(ctx, conn, true)
}

func (s *sockets) admitPrimary(ctx context.Context, conn *pgconn.PgConn) error {
	return s.identify(ctx, conn, false)
}

func (s *sockets) identify(ctx context.Context, conn *pgconn.PgConn, mayOnlyRead bool) error {
	const query = `SELECT extract(epoch FROM pg_postmaster_start_time()), current_setting('transaction_read_only')`
	row, err := rawRow(ctx, conn, query)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	admitted := socketOf(conn)
	admitted.server, admitted.readOnly = string(row[0]), string(row[1]) == "on"
	if admitted.readOnly {
		if mayOnlyRead && s.noPrimary {
			return nil
		}
		admitted.server = "" // the driver closes it
		return ErrReadOnly
	}
	s.noPrimary = false
	s.closeLocked(func(other *socket) bool {
		return other.server != "" && (other.server != admitted.server || other.readOnly)
	})
	return nil
}

// rawRow runs a query that gives one row. It prepares no statement, which a pooler might lose.
func rawRow(ctx context.Context, conn *pgconn.PgConn, query string) ([][]byte, error) {
	results, err := conn.Exec(ctx, query).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(results) != 1 || len(results[0].Rows) != 1 {
		return nil, errors.New("the server did not answer with one row")
	}
	return results[0].Rows[0], nil
}

// foundPrimary records a search's success: the addresses that it tried in vain.
func (s *sockets) foundPrimary(passedOver []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passedOver = passedOver
	// What still waits there is a login or a request to cancel, and keeps a place in the pool.
	s.closeLocked(func(other *socket) bool { return other.server == "" && slices.Contains(passedOver, other.address) })
}

// foundNoPrimary records a search's failure, and whether a read-only server answered.
func (s *sockets) foundNoPrimary(readOnly bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noPrimary = readOnly
}

// heardFrom reports whether a socket that was open at one time has received anything after another.
func (s *sockets) heardFrom(openAt, after time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other := range s.open {
		lastRead := other.opened.Add(time.Duration(other.lastRead.Load()))
		if other.opened.Before(openAt) && lastRead.After(after) {
			return true
		}
	}
	return false
}

// abandon closes every socket, and passes over the address of the server that has hung.
func (s *sockets) abandon(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passedOver = append(s.passedOver, address)
	s.closeLocked(func(*socket) bool { return true })
}

// closeLocked makes whatever waits on the chosen sockets fail as on a lost connection.
func (s *sockets) closeLocked(chosen func(*socket) bool) {
	before := len(s.open)
	for other := range s.open {
		if chosen(other) {
			delete(s.open, other)
			_ = other.Conn.Close() // its user gets the error
		}
	}
	if len(s.open) < before {
		s.onClosed()
	}
}
