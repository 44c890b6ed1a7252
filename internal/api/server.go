package api

import (
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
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
