package test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/lab/freeport"
	"github.com/muster/muster/internal/server/embedded"
)

// stockCluster is a PostgreSQL cluster as initdb leaves it. Tests run copies of it.
type stockCluster struct {
	dir, program string
	// owner is the user that servers run as. It is nil unless the tests run as root.
	owner *syscall.Credential
}

// serverDir returns a folder that the servers' user may write to.
func (c stockCluster) serverDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "muster-test-") //nolint:usetesting // another user cannot enter t.TempDir
	mustSucceed(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if c.owner != nil {
		mustSucceed(t, os.Chown(dir, int(c.owner.Uid), int(c.owner.Gid)))
	}
	return dir
}

func newStockCluster(t *testing.T) (c stockCluster) {
	// The embedded server finds the programs and makes the cluster. Its tuning is not stored there.
	parent := c.serverDir(t)
	maker, err := embedded.StartPostgres(t.Context(), parent, zap.NewNop())
	mustSucceed(t, err)
	t.Cleanup(func() { mustSucceed(t, maker.Stop()) })
	conn, err := pgx.Connect(t.Context(), maker.URL())
	mustSucceed(t, err)
	c.dir, c.program = filepath.Join(parent, "pgdata"), postgresProgram(t, conn, "postgres")
	mustSucceed(t, conn.Close(t.Context()))
	mustSucceed(t, maker.Stop())

	const access = "local all all trust\nhost all all 127.0.0.1/32 trust\nhost replication all 127.0.0.1/32 trust\n"
	mustSucceed(t, os.WriteFile(filepath.Join(c.dir, "pg_hba.conf"), []byte(access), 0o600))
	if os.Geteuid() == 0 {
		info, err := os.Stat(c.dir)
		mustSucceed(t, err)
		stat := info.Sys().(*syscall.Stat_t)
		c.owner = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
	}
	return c
}

// testServer is a PostgreSQL or a pooler that a test has started.
type testServer struct {
	t       *testing.T
	dir     string
	port    int
	process *os.Process
	frozen  []int
}

func (c stockCluster) newServer(t *testing.T) *testServer {
	address, err := freeport.Range{First: 20000, Last: 29999}.Pick(t.Context())
	mustSucceed(t, err)
	return &testServer{t: t, dir: c.serverDir(t), port: int(address.Port())}
}

// start runs a copy of the cluster: a streaming standby of the given primary, or a primary if that is nil.
func (c stockCluster) start(t *testing.T, primary *testServer, settings ...string) *testServer {
	s := c.newServer(t)
	mustSucceed(t, exec.Command("cp", "-a", c.dir+"/.", s.dir).Run())
	args := append([]string{"-D", s.dir, "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", s.dir, "-F"}, settings...)
	if primary != nil {
		mustSucceed(t, os.WriteFile(filepath.Join(s.dir, "standby.signal"), nil, 0o644))
		// A standby needs at least the limits of the server that made the cluster.
		args = append(args, "--max_connections=400", "--max_locks_per_transaction=256")
		args = append(args, "--primary_conninfo="+databaseAt(primary))
	}
	s.run(c.owner, c.program, args...)
	return s
}

// startPooler runs PgBouncer in front of a server.
func (c stockCluster) startPooler(t *testing.T, program string, server *testServer, settings string) *testServer {
	s := c.newServer(t)
	file := filepath.Join(s.dir, "pgbouncer.ini")
	text := fmt.Sprintf("[databases]\nmuster = host=127.0.0.1 port=%d user=muster\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\n%s\n",
		server.port, s.port, settings)
	mustSucceed(t, os.WriteFile(file, []byte(text), 0o644))
	s.run(c.owner, program, file)
	return s
}

// run returns once the server takes connections.
func (s *testServer) run(user *syscall.Credential, program string, args ...string) {
	var log transcript
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = s.dir, &log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT, Credential: user}
	mustSucceed(s.t, cmd.Start())
	s.process = cmd.Process
	s.t.Cleanup(func() {
		s.thaw()
		_ = cmd.Process.Signal(syscall.SIGQUIT) // it may have failed to start
		_ = cmd.Wait()
		if s.t.Failed() {
			s.t.Log(&log)
		}
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		conn, err := pgx.Connect(s.t.Context(), databaseAt(s))
		if err == nil {
			mustSucceed(s.t, conn.Close(s.t.Context()))
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatal(err)
		}
	}
}

// databaseAt returns a URL that lists the servers in order.
func databaseAt(servers ...*testServer) string {
	var hosts []string
	for _, s := range servers {
		hosts = append(hosts, fmt.Sprint("127.0.0.1:", s.port))
	}
	return "postgres://muster@" + strings.Join(hosts, ",") + "/muster?sslmode=disable"
}

func (s *testServer) socket() string { return filepath.Join(s.dir, fmt.Sprint(".s.PGSQL.", s.port)) }

func (s *testServer) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), databaseAt(s))
	mustSucceed(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// set changes a setting of the running server.
func (s *testServer) set(name, value string) {
	conn := s.connect()
	execSQL(s.t, conn, fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", name, value))
	execSQL(s.t, conn, "SELECT pg_reload_conf()")
}

func (s *testServer) promote() { execSQL(s.t, s.connect(), "SELECT pg_promote()") }

// freeze stops all of the server's processes. The kernel goes on acknowledging what is sent to them.
func (s *testServer) freeze() {
	pid := s.process.Pid
	mustSucceed(s.t, s.process.Signal(syscall.SIGSTOP))
	s.frozen = []int{pid}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is well formed
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // a process may end at any time
		var child, parent int
		var name, state string
		_, _ = fmt.Sscan(string(stat), &child, &name, &state, &parent) // parent stays 0 on an error
		if parent == pid && syscall.Kill(child, syscall.SIGSTOP) == nil {
			s.frozen = append(s.frozen, child)
		}
	}
}

func (s *testServer) thaw() {
	for _, pid := range s.frozen {
		_ = syscall.Kill(pid, syscall.SIGCONT) // it may have been ending when it was stopped
	}
	s.frozen = nil
}
