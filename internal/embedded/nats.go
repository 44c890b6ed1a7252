package embedded

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
)

const natsPatience = time.Minute

// NATS is a JetStream server inside this process.
type NATS struct {
	server *server.Server
	token  string
	url    string
	socket *natsSocket
	stop   func()
}

// StartNATS runs a server on dir/jetstream that opens no port. This process reaches it through
// Option, and its user's other programs through the Unix socket dir/nats.sock.
func StartNATS(dir string, log *zap.Logger) (*NATS, error) {
	return startNATS(&server.Options{StoreDir: dir, DontListen: true}, log)
}

// ListenNATS is StartNATS for clients in other processes too. It listens on
// 127.0.0.1, on a free port if port is 0, and demands a token. The token is
// kept in dir, so a restart on the same port has the same URL.
func ListenNATS(dir string, port int, log *zap.Logger) (*NATS, error) {
	if port == 0 {
		port = server.RANDOM_PORT
	}
	return startNATS(&server.Options{StoreDir: dir, Host: "127.0.0.1", Port: port}, log)
}

func startNATS(opts *server.Options, log *zap.Logger) (_ *NATS, err error) {
	dir := opts.StoreDir
	defer func() {
		if err != nil {
			err = fmt.Errorf("embedded NATS in %s: %w", dir, err)
		}
	}()
	lock, err := claim(dir, "nats.lock")
	if err != nil {
		return nil, err
	}
	n := &NATS{}
	n.stop = sync.OnceFunc(func() {
		if n.socket != nil {
			n.socket.close()
		}
		if n.server != nil {
			n.server.Shutdown()
			n.server.WaitForShutdown()
		}
		release(lock)
	})
	if err := n.run(opts, log); err != nil {
		n.Stop()
		return nil, err
	}
	return n, nil
}

func (n *NATS) run(opts *server.Options, log *zap.Logger) (err error) {
	if !opts.DontListen {
		if n.token, err = storedToken(filepath.Join(opts.StoreDir, "nats.token")); err != nil {
			return err
		}
	}
	opts.Authorization, opts.JetStream, opts.NoSigs = n.token, true, true
	if n.server, err = server.NewServer(opts); err != nil {
		return err
	}
	logger := &natsLogger{log: log.Sugar()}
	n.server.SetLogger(logger, false, false)
	n.server.Start()
	if err := logger.fatal.Load(); err != nil {
		return *err
	}
	if !n.server.ReadyForConnections(natsPatience) {
		return fmt.Errorf("not ready after %s", natsPatience)
	}
	if !opts.DontListen {
		n.url = (&url.URL{Scheme: "nats", User: url.User(n.token), Host: n.server.Addr().String()}).String()
	} else if n.socket, err = openNATSSocket(opts.StoreDir, n.server); err != nil {
		// Muster itself needs none, and a long path or some file systems allow none.
		log.Info("other programs cannot read the events: the embedded NATS has no socket", zap.Error(err))
	}
	return nil
}

// Option makes nats.Connect, given an empty URL, reach the server in memory.
func (n *NATS) Option() nats.Option {
	return func(o *nats.Options) error {
		o.InProcessServer, o.Token = n.server, n.token
		return nil
	}
}

// URL holds the address and the token. It is empty unless ListenNATS made the server.
func (n *NATS) URL() string { return n.url }

// Stop returns once the server has ended. It may be called again.
func (n *NATS) Stop() { n.stop() }

func storedToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if len(text) > 0 { // An empty token would let anyone in.
		return string(text), nil
	}
	token := rand.Text()
	return token, os.WriteFile(path, []byte(token), 0o600)
}
