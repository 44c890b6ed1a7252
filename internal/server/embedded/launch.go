package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/pace"
)

const (
	pollInterval     = 10 * time.Millisecond
	leftoverPatience = time.Minute
)

// launch starts the server and waits, through any crash recovery, until it takes connections.
func (c *cluster) launch(ctx context.Context) (*child, error) {
	folder, err := os.Open(c.data)
	if err != nil {
		return nil, err
	}
	defer folder.Close() // Without unlocking: the server's copy holds the lock.
	if err := c.clearLeftovers(ctx, folder); err != nil {
		return nil, err
	}
	args := append([]string{
		"-c", "listen_addresses=",
		"-c", "port=" + socketPort,
		"-c", "unix_socket_directories=" + c.socketDir,
		"-c", "unix_socket_permissions=0700",
		"-c", "logging_collector=off",
		"-c", "log_line_prefix=",
	}, PostgresTuning()...)
	server, err := c.spawn(context.WithoutCancel(ctx), folder, "postgres", args...)
	if err != nil {
		return nil, err
	}
	for {
		if pid, _, ready := c.readPIDFile(); ready && pid == server.process.Pid {
			return server, nil
		}
		select {
		case <-server.exited:
			return nil, errors.Join(errors.New("the server ended while starting"), server.err)
		case <-ctx.Done():
			_ = server.stop() // A server stopped while starting may well complain.
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// clearLeftovers locks folder, and removes what a crashed run left. Every
// process of a server inherits that lock, so getting it proves that all are
// gone. PostgreSQL's own test, by process id, is fooled by a reused id.
func (c *cluster) clearLeftovers(ctx context.Context, folder *os.File) error {
	deadline := time.Now().Add(leftoverPatience)
	for asked := false; ; {
		err := tryLock(folder)
		if err == nil {
			break
		}
		if !errors.Is(err, ErrInUse) {
			return err
		}
		if !asked && c.listening() {
			asked = true
			_ = c.run(ctx, c.data, "pg_ctl", "stop", "--mode", "fast", "--no-wait") // It may have just ended.
		}
		if !pace.Sleep(ctx, pollInterval) {
			return ctx.Err()
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("PostgreSQL processes of an earlier run still use %s: end them", c.data)
		}
	}
	// A server started by hand holds no such lock, so its file must stay.
	if _, socketDir, _ := c.readPIDFile(); strings.HasPrefix(socketDir, socketPrefix) {
		if err := os.Remove(c.pidFile()); err != nil {
			return err
		}
	}
	if err := os.Remove(filepath.Join(c.socketDir, socketName+".lock")); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (c *cluster) listening() bool {
	conn, err := net.DialTimeout("unix", filepath.Join(c.socketDir, socketName), time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (c *cluster) pidFile() string { return filepath.Join(c.data, "postmaster.pid") }

// readPIDFile returns what the server says of itself, or zeros while that file is missing or incomplete.
func (c *cluster) readPIDFile() (pid int, socketDir string, ready bool) {
	const pidLine, socketLine, statusLine = 0, 4, 7
	text, _ := os.ReadFile(c.pidFile())
	lines := strings.Split(string(text), "\n")
	if len(lines) <= statusLine {
		return 0, "", false
	}
	pid, _ = strconv.Atoi(lines[pidLine])
	return pid, lines[socketLine], strings.TrimSpace(lines[statusLine]) == "ready"
}

// PostgresTuning returns the server's arguments that suit Muster's load, a
// write-heavy queue. Durability keeps PostgreSQL's defaults: on.
func PostgresTuning() []string {
	return []string{
		"-c", "max_connections=400",
		"-c", "shared_buffers=512MB",
		// A batch takes an advisory lock for each key and serial. With this much room, none has to be halved.
		"-c", "max_locks_per_transaction=256",
		// A site's bring-up should not have to share the disk with checkpoints.
		"-c", "max_wal_size=4GB",
		"-c", "checkpoint_timeout=15min",
		"-c", "autovacuum_vacuum_cost_limit=2000",
		// The data is cached, and no query runs long enough to repay compiling it.
		"-c", "random_page_cost=1.1",
		"-c", "jit=off",
	}
}
