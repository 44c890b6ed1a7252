package test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/muster/muster/test/harness"
)

// link forwards TCP connections to one of the harness's servers, until a test breaks it.
type link struct {
	// url reaches the server through the link.
	url string

	mu   sync.Mutex
	down bool
	// conns maps the client's side of each connection to the server's.
	conns map[*net.TCPConn]net.Conn
}

func newLink(t *testing.T, via *url.URL, network, target string) *link {
	// Keepalives of its own would tell a client that a silenced connection is alive.
	listener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	via.Host = listener.Addr().String()
	l := &link{url: via.String(), conns: map[*net.TCPConn]net.Conn{}}
	t.Cleanup(func() {
		_ = listener.Close()
		l.cut()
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

func linkToPostgres(t *testing.T, s *harness.Site) *link {
	cfg, err := pgconn.ParseConfig(s.Settings.Database.URL)
	s.Must(err)
	network, target := pgconn.NetworkAddress(cfg.Host, cfg.Port)
	via := &url.URL{Scheme: "postgres", User: url.UserPassword(cfg.User, cfg.Password), Path: "/" + cfg.Database, RawQuery: "sslmode=disable"}
	return newLink(t, via, network, target)
}

func linkToNATS(t *testing.T, s *harness.Site) *link {
	via, err := url.Parse(s.Settings.NATS.URL)
	s.Must(err)
	return newLink(t, via, "tcp", via.Host)
}

// startThrough starts the site's replica with one URL changed. The test's own connections stay direct.
func (l *link) startThrough(setting *string, start func()) {
	direct := *setting
	*setting = l.url
	start()
	*setting = direct
}

func (l *link) join(near *net.TCPConn, network, target string) {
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
		_, _ = io.Copy(to, from) // it ends with either side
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

func (l *link) each(do func(near *net.TCPConn, far net.Conn)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for near, far := range l.conns {
		do(near, far)
	}
}

func (l *link) setDown(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
}

// cut ends every connection, and lets no new one through until mend.
func (l *link) cut() {
	l.setDown(true)
	l.each(func(near *net.TCPConn, far net.Conn) { _, _ = near.Close(), far.Close() })
}

func (l *link) mend() { l.setDown(false) }

// probeOf returns the status and text of a replica's health route, as in "200 ok".
func probeOf(api, path string) string {
	resp, err := http.Get("http://" + api + path)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body) // a short text matches nothing
	return fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(string(text)))
}

func awaitReadyz(s *harness.Site, api fmt.Stringer, want string) {
	s.Await("/readyz says "+want, func() bool { return probeOf(api.String(), "/readyz") == want })
}
