package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/util/pace"
)

const (
	natsPatience = time.Minute
	// natsMaxStore takes the place of the server's own limit, which is three quarters of the space that
	// is free at its start. A stream's whole limit must fit in that, however little the stream holds.
	natsMaxStore = 1 << 50
)

// NATS is a JetStream server inside this process. If it fails it is started again, until Stop.
type NATS struct {
	opts   *server.Options
	log    *zap.Logger
	server atomic.Pointer[server.Server]
	// tasks are the supervisor and the socket's goroutines.
	tasks sync.WaitGroup
	stop  func()
}

// StartNATS runs a server on dir/jetstream that opens no port. This process reaches it through
// Option, and its user's other programs through the Unix socket dir/nats.sock.
func StartNATS(dir string, log *zap.Logger) (*NATS, error) {
	return startNATS(&server.Options{StoreDir: dir, DontListen: true}, log)
}

// ListenNATS is StartNATS for clients in other processes too. It listens on 127.0.0.1, on a free port
// if port is 0, and demands a token. The token is kept in dir, so a restart on the same port has the same URL.
func ListenNATS(dir string, port int, log *zap.Logger) (*NATS, error) {
	return startNATS(&server.Options{StoreDir: dir, Host: "127.0.0.1", Port: cmp.Or(port, server.RANDOM_PORT)}, log)
}

func startNATS(opts *server.Options, log *zap.Logger) (*NATS, error) {
	opts.JetStream, opts.JetStreamMaxStore, opts.NoSigs = true, natsMaxStore, true
	n := &NATS{opts: opts, log: log, stop: func() {}}
	if err := n.start(); err != nil {
		n.Stop()
		return nil, fmt.Errorf("embedded NATS in %s: %w", opts.StoreDir, err)
	}
	return n, nil
}

// start claims the folder, launches the first server, and opens the port or the socket.
func (n *NATS) start() error {
	lock, err := claim(n.opts.StoreDir, "nats.lock")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	n.stop = sync.OnceFunc(func() {
		cancel()
		n.tasks.Wait()
		n.shutDown()
		release(lock)
	})
	if !n.opts.DontListen {
		n.opts.Authorization, err = storedToken(filepath.Join(n.opts.StoreDir, "nats.token"))
		if err != nil {
			return err
		}
	}
	incurable, err := n.launch()
	if err != nil {
		return err
	}
	if !n.opts.DontListen {
		n.opts.Port = n.server.Load().Addr().(*net.TCPAddr).Port // for URL, and for a restart
	} else if err := n.openSocket(ctx); err != nil {
		// Muster itself needs no socket, and a long path or some file systems do not allow one.
		n.log.Info("other programs cannot read the events: the embedded NATS has no socket", zap.Error(err))
	}
	n.tasks.Go(func() { n.supervise(ctx, incurable) })
	return nil
}

// launch starts a server. It returns the complaints that another start would not cure:
// those that this server has from the beginning, although its disk has room.
func (n *NATS) launch() (incurable []string, _ error) {
	hadRoom := n.DiskError() == nil
	srv, err := server.NewServer(n.opts.Clone())
	if err != nil {
		return nil, err
	}
	logger := &natsLogger{SugaredLogger: n.log.Sugar()}
	srv.SetLogger(logger, false, false)
	srv.Start()
	n.server.Store(srv)
	if err := logger.fatal.Load(); err != nil {
		return nil, *err
	}
	if !srv.ReadyForConnections(natsPatience) {
		return nil, fmt.Errorf("not ready after %s", natsPatience)
	}
	if !hadRoom {
		return nil, nil
	}
	return complaints(srv), nil
}

func (n *NATS) shutDown() {
	if srv := n.server.Load(); srv != nil {
		srv.Shutdown()
		srv.WaitForShutdown()
	}
}

func (n *NATS) InProcessConn() (net.Conn, error) { return n.server.Load().InProcessConn() }

// Option makes nats.Connect, given an empty URL, reach the server in memory.
func (n *NATS) Option() nats.Option {
	return func(o *nats.Options) error {
		o.InProcessServer, o.Token = n, n.opts.Authorization
		return nil
	}
}

// URL holds the address and the token of a server that ListenNATS made.
func (n *NATS) URL() string {
	port := strconv.Itoa(n.opts.Port)
	return fmt.Sprintf("nats://%s@%s", url.User(n.opts.Authorization), net.JoinHostPort(n.opts.Host, port))
}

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

// openSocket joins a Unix socket to the server until ctx ends. The file's mode controls access.
// It needs the folder's lock, since it replaces the socket that a crash left.
func (n *NATS) openSocket(ctx context.Context) error {
	// It is made in a closed folder, so that it is never open to others, even if the server's folder is.
	closed := filepath.Join(n.opts.StoreDir, ".nats")
	if err := errors.Join(os.RemoveAll(closed), os.Mkdir(closed, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(closed)
	made, path := filepath.Join(closed, "new"), filepath.Join(n.opts.StoreDir, "nats.sock")
	listener, err := net.Listen("unix", made)
	if err != nil {
		return err
	}
	err = os.Chmod(made, 0o600)
	if err == nil {
		err = os.Rename(made, path)
	}
	if err != nil {
		listener.Close()
		return err
	}
	n.tasks.Go(func() {
		<-ctx.Done()
		listener.Close()
		_ = os.Remove(path) // the next start replaces it anyway
	})
	n.tasks.Go(func() {
		for ctx.Err() == nil {
			if client, err := listener.Accept(); err == nil {
				n.tasks.Go(func() { n.join(ctx, client) })
			} else {
				pace.Sleep(ctx, time.Second) // out of files, or closed
			}
		}
	})
	return nil
}

// join copies between a client and the server, until either hangs up or ctx ends.
func (n *NATS) join(ctx context.Context, client net.Conn) {
	defer client.Close()
	inner, err := n.InProcessConn()
	if err != nil {
		return
	}
	defer inner.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for _, ends := range [][2]net.Conn{{client, inner}, {inner, client}} {
		n.tasks.Go(func() {
			defer hangUp()
			_, _ = io.Copy(ends[0], ends[1]) // either end may go at any time
		})
	}
	<-ctx.Done()
}
