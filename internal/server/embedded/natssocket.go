package embedded

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/muster/muster/internal/util/pace"
)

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
