package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

// Cluster is a PostgreSQL data folder as initdb leaves it. Tests run copies of it, to freeze or to fail over.
type Cluster struct {
	Dir string
	// Owner is the user that servers run as. It is nil unless the tests run as root.
	Owner *syscall.Credential

	program string
}

// NewCluster runs initdb.
func NewCluster(t testing.TB) (c Cluster) {
	t.Helper()
	// The embedded server finds the programs and makes the cluster. Its tuning is not stored there.
	parent := c.ServerDir(t)
	maker := StartPostgres(t, parent)
	conn := Connect(t, maker.URL())
	c.Dir, c.program = filepath.Join(parent, "pgdata"), PostgresProgram(t, conn, "postgres")
	Must(t, conn.Close(t.Context()))
	Must(t, maker.Stop())

	const access = "local all all trust\nhost all all 127.0.0.1/32 trust\nhost replication all 127.0.0.1/32 trust\n"
	Must(t, os.WriteFile(filepath.Join(c.Dir, "pg_hba.conf"), []byte(access), 0o600))
	if os.Geteuid() == 0 {
		info, err := os.Stat(c.Dir)
		Must(t, err)
		stat := info.Sys().(*syscall.Stat_t)
		c.Owner = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
	}
	return c
}

// ServerDir returns a folder that the servers' user may write to.
func (c Cluster) ServerDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "muster-test-") //nolint:usetesting // another user cannot enter t.TempDir
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c.Own(t, dir)
	return dir
}

// Own gives a file to the servers' user.
func (c Cluster) Own(t testing.TB, path string) {
	t.Helper()
	if c.Owner != nil {
		Must(t, os.Chown(path, int(c.Owner.Uid), int(c.Owner.Gid)))
	}
}

// Server is a PostgreSQL or a pooler that a test has started.
type Server struct {
	Port int

	t      testing.TB
	dir    string
	pid    int
	frozen []int
}

// Start runs a copy of the cluster: a streaming standby of the given primary, or a primary if that is nil.
func (c Cluster) Start(t testing.TB, primary *Server, settings ...string) *Server {
	t.Helper()
	s := &Server{t: t, dir: c.ServerDir(t), Port: FreePort(t)}
	Must(t, exec.Command("cp", "-a", c.Dir+"/.", s.dir).Run())
	args := append([]string{"-D", s.dir, "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", s.dir, "-F"}, settings...)
	if primary != nil {
		Must(t, os.WriteFile(filepath.Join(s.dir, "standby.signal"), nil, 0o644))
		// A standby needs at least the limits of the server that made the cluster.
		args = append(args, "--max_connections=400", "--max_locks_per_transaction=256")
		args = append(args, "--primary_conninfo="+DatabaseAt(primary))
	}
	s.run(c.Owner, c.program, args...)
	return s
}

// StartPooler runs PgBouncer in front of a server.
func (c Cluster) StartPooler(t testing.TB, server *Server, settings string) *Server {
	t.Helper()
	program := testenv.Program(t, "pgbouncer")
	s := &Server{t: t, dir: c.ServerDir(t), Port: FreePort(t)}
	file := filepath.Join(s.dir, "pgbouncer.ini")
	text := fmt.Sprintf("[databases]\nmuster = host=127.0.0.1 port=%d user=muster\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\n%s\n",
		server.Port, s.Port, settings)
	Must(t, os.WriteFile(file, []byte(text), 0o644))
	s.run(c.Owner, program, file)
	return s
}

// run returns once the server takes connections.
func (s *Server) run(user *syscall.Credential, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT, Credential: user}
	running := Start(s.t, cmd)
	s.pid = cmd.Process.Pid
	s.t.Cleanup(func() {
		s.Thaw()
		running.Stop(syscall.SIGQUIT) // After SIGTERM, PostgreSQL would wait for its clients.
	})
	poll.NoError(s.t, func() error {
		conn, err := pgx.Connect(s.t.Context(), DatabaseAt(s))
		if err != nil {
			return err
		}
		return conn.Close(s.t.Context())
	})
}

// DatabaseAt returns a URL that lists the servers in order.
func DatabaseAt(servers ...*Server) string {
	var hosts []string
	for _, s := range servers {
		hosts = append(hosts, fmt.Sprint("127.0.0.1:", s.Port))
	}
	return "postgres://muster@" + strings.Join(hosts, ",") + "/muster?sslmode=disable"
}

// Socket returns the path of the server's Unix socket.
func (s *Server) Socket() string { return filepath.Join(s.dir, fmt.Sprint(".s.PGSQL.", s.Port)) }

// Connect opens a connection of the test's own.
func (s *Server) Connect() *pgx.Conn { return Connect(s.t, DatabaseAt(s)) }

// Set changes a setting of the running server.
func (s *Server) Set(name, value string) {
	conn := s.Connect()
	Exec(s.t, conn, fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", name, value))
	Exec(s.t, conn, "SELECT pg_reload_conf()")
}

// Promote makes a standby the primary.
func (s *Server) Promote() { Exec(s.t, s.Connect(), "SELECT pg_promote()") }

// Freeze stops all of the server's processes. The kernel goes on acknowledging what is sent to them.
func (s *Server) Freeze() {
	Must(s.t, syscall.Kill(s.pid, syscall.SIGSTOP))
	s.frozen = []int{s.pid}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is well formed.
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // A process may end at any time.
		var child, parent int
		var name, state string
		_, _ = fmt.Sscan(string(stat), &child, &name, &state, &parent) // On an error, parent stays 0.
		if parent != s.pid {
			continue
		}
		if err := syscall.Kill(child, syscall.SIGSTOP); err == nil {
			s.frozen = append(s.frozen, child)
		}
	}
}

// Thaw lets a frozen server go on.
func (s *Server) Thaw() {
	for _, pid := range s.frozen {
		_ = syscall.Kill(pid, syscall.SIGCONT) // The process may have been ending when it was stopped.
	}
	s.frozen = nil
}
