package embedded

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/util/pace"
)

const (
	natsCheckInterval = time.Second
	// natsRoom is the free space below which a disk counts as full.
	natsRoom = 4 << 20
	// natsLongestPause is the longest wait between restarts that do not help for long.
	natsLongestPause = 15 * time.Second
)

// DiskError says so if the server's disk is full.
func (n *NATS) DiskError() error {
	var disk syscall.Statfs_t
	known := syscall.Statfs(n.opts.StoreDir, &disk) == nil && disk.Blocks > 0
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree // root may use the reserved blocks too
	}
	if known && free*uint64(disk.Bsize) < natsRoom {
		return fmt.Errorf("the disk that holds %s is full: free some space", n.opts.StoreDir)
	}
	return nil
}

// complaints returns what the server finds wrong with itself.
func complaints(srv *server.Server) (list []string) {
	for _, e := range srv.Healthz(&server.HealthzOptions{Details: true}).Errors {
		list = append(list, e.Error)
	}
	return list
}

// supervise replaces the server when it has failed, as soon as the disk has room.
// After one failed write, JetStream stores nothing more until it is started again.
func (n *NATS) supervise(ctx context.Context, incurable []string) {
	var previous []string
	var restarts int
	var lastRestart time.Time
	for pace.Sleep(ctx, pace.UntilBeat(natsCheckInterval)) {
		current := complaints(n.server.Load())
		// A stream that is just being made or deleted causes a complaint for a moment.
		lasting := slices.DeleteFunc(slices.Clone(current), func(complaint string) bool {
			return !slices.Contains(previous, complaint) || slices.Contains(incurable, complaint)
		})
		previous = current
		if len(lasting) == 0 || n.DiskError() != nil {
			continue
		}
		if time.Since(lastRestart) > 4*natsLongestPause {
			restarts = 0
		}
		restarts++
		lastRestart = time.Now()
		n.log.Error("embedded NATS has failed; starting it again", zap.Strings("complaints", lasting))
		n.shutDown()
		var err error
		incurable, err = n.launch()
		if err != nil {
			n.log.Error("embedded NATS does not start", zap.Error(err))
		}
		pace.Sleep(ctx, pace.Backoff(time.Second, natsLongestPause, restarts))
	}
}

// natsLogger passes the server's log to zap. The server reports a failed start
// only through Fatalf, so that is kept, and does not end the process.
type natsLogger struct {
	*zap.SugaredLogger

	fatal atomic.Pointer[error]
}

func (l *natsLogger) Tracef(format string, v ...any)  { l.Debugf(format, v...) }
func (l *natsLogger) Noticef(format string, v ...any) { l.Debugf(format, v...) }

func (l *natsLogger) Fatalf(format string, v ...any) {
	err := fmt.Errorf(format, v...)
	l.fatal.CompareAndSwap(nil, &err)
	l.Error(err)
}
