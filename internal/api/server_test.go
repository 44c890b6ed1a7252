package api

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/operator"
)

// giveUp ends a test that is stuck. It is no measure of speed.
const giveUp = 50 * time.Second

// hasty makes connections whose deadlines come sooner by a factor, so that the real limits can be tested.
type hasty struct {
	net.Listener

	factor time.Duration
}

func (l hasty) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return hastyConn{conn, l.factor}, err
}

type hastyConn struct {
	net.Conn

	factor time.Duration
}

func (c hastyConn) NetConn() net.Conn { return c.Conn }

func (c hastyConn) sooner(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return time.Now().Add(time.Until(t) / c.factor)
}

func (c hastyConn) SetReadDeadline(t time.Time) error  { return c.Conn.SetReadDeadline(c.sooner(t)) }
func (c hastyConn) SetWriteDeadline(t time.Time) error { return c.Conn.SetWriteDeadline(c.sooner(t)) }

// serve returns a function that connects from an address, and sends some text.
func serve(t *testing.T, handler http.Handler, maxFiles int, factor time.Duration) func(from, text string) net.Conn {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := NewServer(handler, maxFiles, zap.NewNop())
	go func() { _ = server.Serve(hasty{listener, factor}) }()
	t.Cleanup(func() { _ = server.Close() })
	return func(from, text string) net.Conn {
		t.Helper()
		conn, err := (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}).Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_ = conn.SetDeadline(time.Now().Add(giveUp))
		_, _ = io.WriteString(conn, text) // what is read next shows a failure
		return conn
	}
}

func wantStatus(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.HasPrefix(line, "HTTP/1.1 "+want) {
		t.Errorf("got %q (%v), want %s", line, err, want)
	}
}

func wantClosed(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection stays open")
	}
}

// routes has no database, so it is for requests that are refused.
func routes() http.Handler {
	env := &worker.Env{Config: config.Default(), Metrics: metrics.New(), Log: zap.NewNop()}
	return New(operator.NewSite(env), Options{Started: func() bool { return true }})
}

const (
	local   = "127.0.0.1"
	healthz = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
)

func TestSlowSendersAreDropped(t *testing.T) {
	t.Parallel()
	send := serve(t, routes(), 64, 20)
	headers, idle := send(local, healthz), send(local, healthz+"\r\n")
	unwanted := send(local, healthz+"Content-Length: 9\r\n\r\n{")
	body := send(local, "POST /api/v1/expected HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
	wantStatus(t, body, "408")
	for _, conn := range []net.Conn{headers, idle, unwanted, body} {
		wantClosed(t, conn)
	}
}

func TestASlowReaderIsDroppedButASlowAnswerIsNot(t *testing.T) {
	t.Parallel()
	const factor = 30
	failed := make(chan error, 1)
	send := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var err error
		if r.URL.Path == "/healthz" {
			time.Sleep(answerTime/factor + 100*time.Millisecond)
			if r.Context().Err() != nil {
				w.WriteHeader(http.StatusGone)
			}
			return
		}
		for chunk := make([]byte, 1<<20); err == nil; {
			_, err = w.Write(chunk)
		}
		failed <- err
	}), 64, factor)
	send(local, "GET /endless HTTP/1.1\r\nHost: localhost\r\n\r\n")
	wantStatus(t, send(local, healthz+"\r\n"), "200")
	select {
	case err := <-failed:
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the write ended with %v", err)
		}
	case <-time.After(giveUp):
		t.Error("the write never ended")
	}
}

func TestLargeRequestsAreRefused(t *testing.T) {
	t.Parallel()
	send := serve(t, routes(), 64, 1)
	wantStatus(t, send(local, healthz+"X: "+strings.Repeat("x", 2*maxHeaderBytes)+"\r\n\r\n"), "431")
	// The length alone is enough; without one, the first byte too many is.
	wantStatus(t, send(local, "POST /api/v1/expected HTTP/1.1\r\nHost: localhost\r\nContent-Length: 134217729\r\n\r\n"), "413")
	const chunked = "POST /api/v1/machines/reprocess HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n2000000\r\n"
	wantStatus(t, send(local, chunked+strings.Repeat(" ", 16<<20+1)), "413")
}

func TestOpenConnectionsKeepNoOneOut(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only 127.0.0.1 is local")
	}
	entered, release := make(chan struct{}), make(chan struct{})
	// Two for each address, and eight in all.
	send := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hold" {
			entered <- struct{}{}
			<-release
		}
	}), 8, 1)
	// A connection that was not closed early would answer.
	wantEvicted := func(conn net.Conn) {
		t.Helper()
		_, _ = io.WriteString(conn, healthz+"\r\n")
		if n, _ := conn.Read(make([]byte, 1)); n > 0 {
			t.Error("a connection over the limit was served")
		}
	}
	var working []net.Conn
	for range 2 {
		working = append(working, send(local, "GET /hold HTTP/1.1\r\nHost: localhost\r\n\r\n"))
		<-entered
	}
	wantEvicted(send(local, ""))

	oldest, greedy := send("127.0.0.2", ""), send("127.0.0.3", "")
	send("127.0.0.3", "")
	wantStatus(t, send("127.0.0.3", healthz+"\r\n"), "200")
	wantEvicted(greedy)

	for _, from := range []string{"127.0.0.2", "127.0.0.4", "127.0.0.4"} {
		send(from, "")
	}
	wantStatus(t, send("127.0.0.5", healthz+"\r\n"), "200")
	wantEvicted(oldest)
	close(release)
	for _, conn := range working {
		wantStatus(t, conn, "200")
	}
}
