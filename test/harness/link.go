package harness

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Link forwards TCP connections to a server, until a test breaks it.
type Link struct {
	// URL reaches the server through the link.
	URL string

	mu   sync.Mutex
	down bool
	// conns maps the client's side of each connection to the server's.
	conns map[*net.TCPConn]net.Conn
}

// NewLink forwards to the target. Its URL is via with the link's own address as the host.
func NewLink(t testing.TB, via *url.URL, network, target string) *Link {
	t.Helper()
	// The link's own keepalives would tell a client that a silenced connection is alive.
	listener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	via.Host = listener.Addr().String()
	l := &Link{URL: via.String(), conns: map[*net.TCPConn]net.Conn{}}
	t.Cleanup(func() {
		_ = listener.Close()
		l.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.join(near.(*net.TCPConn), network, target)
		}
	}()
	return l
}

// LinkToPostgres returns a link to the database at the URL.
func LinkToPostgres(t testing.TB, databaseURL string) *Link {
	t.Helper()
	cfg, err := pgconn.ParseConfig(databaseURL)
	Must(t, err)
	network, target := pgconn.NetworkAddress(cfg.Host, cfg.Port)
	user := url.UserPassword(cfg.User, cfg.Password)
	via := &url.URL{Scheme: "postgres", User: user, Path: "/" + cfg.Database, RawQuery: "sslmode=disable"}
	return NewLink(t, via, network, target)
}

// LinkToNATS returns a link to the NATS server at the URL.
func LinkToNATS(t testing.TB, natsURL string) *Link {
	t.Helper()
	via, err := url.Parse(natsURL)
	Must(t, err)
	return NewLink(t, via, "tcp", via.Host)
}

// StartThrough calls start with the setting pointed at the link. The test's own connections stay direct.
func (l *Link) StartThrough(setting *string, start func()) {
	direct := *setting
	*setting = l.URL
	start()
	*setting = direct
}

func (l *Link) join(near *net.TCPConn, network, target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		_ = near.Close()
		return
	}
	far, err := net.Dial(network, target)
	if err != nil {
		_ = near.Close()
		return
	}
	l.conns[near] = far
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // The copy ends when either side does.
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.conns[near] != nil {
			delete(l.conns, near)
			_, _ = near.Close(), far.Close()
		}
	}
	go pipe(near, far)
	go pipe(far, near)
}

// Each calls do with the client's and the server's side of each open connection.
func (l *Link) Each(do func(near *net.TCPConn, far net.Conn)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for near, far := range l.conns {
		do(near, far)
	}
}

// SetDown says whether new connections are refused. Open connections are left alone.
func (l *Link) SetDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
}

// Cut ends every connection, and refuses new connections until Restore.
func (l *Link) Cut() {
	l.SetDown(true)
	l.Each(func(near *net.TCPConn, far net.Conn) { _, _ = near.Close(), far.Close() })
}

// Restore lets new connections through again.
func (l *Link) Restore() { l.SetDown(false) }
