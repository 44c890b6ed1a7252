package embedded

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/internal/util/pace"
)

// natsSocket joins a Unix socket to a server that listens nowhere. The file's mode controls access.
type natsSocket struct {
	path     string
	listener net.Listener
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// openNATSSocket needs the folder's lock: it replaces the socket that a crash left.
func openNATSSocket(dir string, srv nats.InProcessConnProvider) (*natsSocket, error) {
	// It is made in a closed folder, so that it is never open to others, even if dir is.
	closed := filepath.Join(dir, ".nats")
	if err := errors.Join(os.RemoveAll(closed), os.Mkdir(closed, 0o700)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(closed)
	made, path := filepath.Join(closed, "new"), filepath.Join(dir, "nats.sock")
	listener, err := net.Listen("unix", made)
	if err != nil {
		return nil, err
	}
	err = os.Chmod(made, 0o600)
	if err == nil {
		err = os.Rename(made, path)
	}
	if err != nil {
		listener.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &natsSocket{path: path, listener: listener, cancel: cancel}
	s.running.Go(func() {
		for ctx.Err() == nil {
			if client, err := listener.Accept(); err == nil {
				s.running.Go(func() { s.join(ctx, client, srv) })
			} else {
				pace.Sleep(ctx, time.Second) // out of files, or closed
			}
		}
	})
	return s, nil
}

func (s *natsSocket) join(ctx context.Context, client net.Conn, srv nats.InProcessConnProvider) {
	defer client.Close()
	inner, err := srv.InProcessConn()
	if err != nil {
		return
	}
	defer inner.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for _, ends := range [][2]net.Conn{{client, inner}, {inner, client}} {
		s.running.Go(func() {
			defer hangUp()
			_, _ = io.Copy(ends[0], ends[1]) // either end may go at any time
		})
	}
	<-ctx.Done()
}

func (s *natsSocket) close() {
	s.cancel()
	s.listener.Close()
	s.running.Wait()
	_ = os.Remove(s.path) // the next start replaces it anyway
}
