package embedded

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.uber.org/zap"
)

const (
	superuser = "muster"
	database  = "muster"
)

// cluster is PostgreSQL's data on disk, with what is needed to run it.
type cluster struct {
	data      string // Absolute.
	socketDir string
	account   account
	binaries  installation
	log       *zap.Logger
}

// openCluster finds or creates the cluster under dir, which the caller has claimed.
func openCluster(ctx context.Context, dir string, log *zap.Logger) (*cluster, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &cluster{data: filepath.Join(dir, "pgdata"), log: log}
	c.account, err = chooseAccount(c.data)
	if err != nil {
		return nil, err
	}
	major, err := clusterMajor(c.data)
	if err != nil {
		return nil, err
	}
	found := installations(ctx, c.account, searchDirs())
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.binaries, err = choose(found, major)
	if err != nil {
		return nil, err
	}
	if major == 0 {
		if err := c.create(ctx); err != nil {
			return nil, err
		}
	}
	c.socketDir, err = makeSocketDir(c.account, c.data)
	return c, err
}

// clusterMajor returns the version that wrote data, or 0 if there is no such folder.
func clusterMajor(data string) (int, error) {
	if _, err := os.Lstat(data); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s is not a PostgreSQL cluster; restore it or move it away: %w", data, err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major < oldestMajor {
		return 0, fmt.Errorf("%s is not a cluster of PostgreSQL %d or newer: its PG_VERSION holds %.20q", data,
			oldestMajor, text)
	}
	return major, nil
}

// create builds the cluster in a staging folder and renames it, so that an interrupted first
// start leaves no half cluster.
func (c *cluster) create(ctx context.Context) error {
	c.log.Info("creating a PostgreSQL cluster", zap.String("path", c.data), zap.Int("version", c.binaries.major))
	staging := c.data + ".new"
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.Mkdir(staging, 0o700); err != nil {
		return err
	}
	if err := c.account.adopt(staging); err != nil {
		return err
	}
	err := c.run(ctx, staging, "initdb", "--username", superuser, "--encoding", "UTF8", "--locale", "C",
		"--auth-local", "trust", "--auth-host", "reject")
	if err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	if err := os.Rename(staging, c.data); err != nil {
		return err
	}
	return syncDir(filepath.Dir(c.data))
}

// run runs one of PostgreSQL's tools on the cluster at data, to its end.
func (c *cluster) run(ctx context.Context, data, tool string, args ...string) error {
	folder, err := os.Open(data)
	if err != nil {
		return err
	}
	defer folder.Close()
	running, err := c.spawn(ctx, folder, tool, args...)
	if err != nil {
		return err
	}
	<-running.exited
	return cmp.Or(ctx.Err(), running.err)
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

const (
	// The cluster's folder and TMPDIR can both be too long for a socket's
	// name, which holds about 100 bytes, or be closed to the account.
	socketPrefix = "/tmp/muster-pg-"
	socketPort   = "5432" // Only names the socket: nothing listens on TCP.
	socketName   = ".s.PGSQL." + socketPort
)

// makeSocketDir returns a folder that only the account can enter, which is all
// the access control that the server has. Its name follows from the cluster's
// path, so the URL survives a restart and a crash leaves no litter for long.
func makeSocketDir(a account, data string) (string, error) {
	sum := sha256.Sum256([]byte(data))
	dir := fmt.Sprintf("%s%x", socketPrefix, sum[:8])
	if os.Mkdir(dir, 0o700) == nil {
		return dir, a.adopt(dir)
	}
	info, err := os.Lstat(dir)
	if err == nil && info.Mode()&(fs.ModeType|fs.ModePerm) == fs.ModeDir|0o700 && ownerOf(info).uid == a.uid {
		return dir, nil
	}
	// Someone else has taken the name.
	dir, err = os.MkdirTemp(filepath.Split(socketPrefix))
	if err != nil {
		return "", err
	}
	return dir, a.adopt(dir)
}
