package api

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

// NewServer returns a server that no client can tie up. It keeps at most maxFiles connections open.
func NewServer(handler http.Handler, maxFiles int, logger *zap.Logger) *http.Server {
	open := &connections{limit: max(min(maxConnections, maxFiles), 4)}
	return &http.Server{
		Handler: withAnswerTime(handler), ConnState: open.track, ConnContext: withOwner,
		// A route that takes a body allows more time to read, and every answer more time to write.
		ReadTimeout: headerTime, WriteTimeout: answerTime, IdleTimeout: idleTime,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: log.New(serverLog{logger}, "", 0),
	}
}

// serverLog keeps whoever can open a connection from filling the log.
type serverLog struct{ log *zap.Logger }

func (l serverLog) Write(p []byte) (int, error) {
	line, level := strings.TrimSpace(string(p)), zap.WarnLevel
	if strings.HasPrefix(line, "http: TLS handshake error") {
		level = zap.DebugLevel
	}
	l.log.Log(level, "API server", zap.String("error", line))
	return len(p), nil
}

// withAnswerTime drops a client that is slow to read. Its time starts with the answer, however long that took to make.
func withAnswerTime(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := sync.OnceFunc(func() {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(answerTime)) // the client has gone
		})
		defer start()
		next.ServeHTTP(timedWriter{w, start}, r)
	})
}

type timedWriter struct {
	http.ResponseWriter

	start func()
}

func (w timedWriter) Write(p []byte) (int, error) {
	w.start()
	return w.ResponseWriter.Write(p)
}

func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// connections bounds the open connections, and lets one address have a quarter of them.
// At either limit it closes the connection that has gone longest without a request,
// so that holding connections open keeps no one else out.
type connections struct {
	limit int

	mu sync.Mutex
	// open is in the order in which the connections last changed state.
	open []connection
}

type connection struct {
	net.Conn

	origin  netip.Addr
	serving bool
}

func (cs *connections) track(conn net.Conn, state http.ConnState) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if state == http.StateNew {
		cs.add(conn)
		return
	}
	i := slices.IndexFunc(cs.open, func(c connection) bool { return c.Conn == conn })
	if i < 0 {
		return // It was closed to make room.
	}
	c := cs.open[i]
	cs.open = slices.Delete(cs.open, i, i+1)
	if state == http.StateActive || state == http.StateIdle {
		c.serving = state == http.StateActive
		cs.open = append(cs.open, c)
	}
}

func (cs *connections) add(conn net.Conn) {
	from, fromThere := origin(conn.RemoteAddr().String()), 0
	cs.open = append(cs.open, connection{Conn: conn, origin: from})
	for _, c := range cs.open {
		if c.origin == from {
			fromThere++
		}
	}
	greedy := fromThere > cs.limit/4
	if !greedy && len(cs.open) <= cs.limit {
		return
	}
	// This finds the new connection itself, if all the others are serving requests.
	i := slices.IndexFunc(cs.open, func(c connection) bool { return !c.serving && (!greedy || c.origin == from) })
	oldest := cs.open[i].Conn
	cs.open = slices.Delete(cs.open, i, i+1)
	_ = socketOf(oldest).Close() // TLS's closing alert could block.
}

// socketOf looks beneath TLS.
func socketOf(conn net.Conn) net.Conn {
	if wrapper, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return wrapper.NetConn()
	}
	return conn
}

// TLS returns a configuration that serves the pair of files, and picks up a renewed pair.
// It offers no HTTP/2, so that a connection is one request at a time.
func TLS(certFile, keyFile string, log *zap.Logger) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log, look: rate.Sometimes{Interval: time.Second}}
	if _, err := c.load(); err != nil {
		return nil, fmt.Errorf("api.tls_cert_file, api.tls_key_file: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}, nil
}

type certificate struct {
	certFile, keyFile string
	log               *zap.Logger
	look              rate.Sometimes

	mu      sync.Mutex
	current *tls.Certificate
	// tried is what the files last held, so that each fault is logged once.
	tried []byte
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.look.Do(func() {
		// The two files are not replaced in one step, so a pair that does not match may be half renewed.
		if changed, err := c.load(); err != nil {
			c.log.Warn("keeping the API's old certificate", zap.Error(err))
		} else if changed {
			c.log.Info("loaded the API's renewed certificate", zap.Time("expires", c.current.Leaf.NotAfter))
		}
	})
	return c.current, nil
}

func (c *certificate) load() (changed bool, _ error) {
	certPEM, certErr := os.ReadFile(c.certFile)
	keyPEM, keyErr := os.ReadFile(c.keyFile)
	both := bytes.Join([][]byte{certPEM, keyPEM}, []byte{0})
	if bytes.Equal(both, c.tried) {
		return false, nil
	}
	c.tried = both
	if err := errors.Join(certErr, keyErr); err != nil {
		return false, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return false, err
	}
	c.current = &pair
	return true, nil
}
