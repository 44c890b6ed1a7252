package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server/embedded"
	"github.com/muster/muster/test/harness"
)

// startTLSPostgres runs a server that admits only the role "site", over TLS, with a client certificate and
// a password. The role owns the database "site" and is no superuser. The certificates are in the returned folder.
func (sh *shell) startTLSPostgres() (address, dir string) {
	t := sh.t
	parent, err := os.MkdirTemp("", "muster-test-") // the server's own user must be able to enter it
	sh.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(parent) })
	// The embedded server has no TCP port, but it finds the programs and makes the cluster.
	maker, err := embedded.StartPostgres(t.Context(), parent, zap.NewNop())
	sh.must(err)
	t.Cleanup(func() { sh.must(maker.Stop()) })
	conn, err := pgx.Connect(t.Context(), maker.URL())
	sh.must(err)
	execSQL(t, conn, `CREATE ROLE site LOGIN PASSWORD '`+serverSecret+`@1'`)
	execSQL(t, conn, `CREATE DATABASE site OWNER site`)
	program := postgresProgram(t, conn, "postgres")
	sh.must(conn.Close(t.Context()))
	sh.must(maker.Stop())

	dir = filepath.Join(parent, "pgdata")
	info, err := os.Stat(dir)
	sh.must(err)
	owner := info.Sys().(*syscall.Stat_t)
	sh.must(os.Chmod(parent, 0o711))
	sh.writeCertificates(dir)
	for _, name := range []string{"ca.pem", "server.pem", "server.key"} {
		sh.must(os.Chown(filepath.Join(dir, name), int(owner.Uid), int(owner.Gid)))
	}
	sh.must(os.WriteFile(filepath.Join(dir, "pg_hba.conf"), []byte("hostssl all site 127.0.0.0/8 scram-sha-256 clientcert=verify-ca\n"), 0o600))

	port := sh.freePort()
	server := exec.Command(program, "-D", dir, "-h", "127.0.0.1", "-p", fmt.Sprint(port), "-k", "", "-F", "-l",
		"--ssl_cert_file=server.pem", "--ssl_key_file=server.key", "--ssl_ca_file=ca.pem")
	var log transcript
	server.Dir, server.Stderr, server.SysProcAttr = dir, &log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		server.SysProcAttr.Credential = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
	}
	sh.must(server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT) // it may have failed to start
		if _ = server.Wait(); t.Failed() {
			t.Log(&log)
		}
	})
	return fmt.Sprint("127.0.0.1:", port), dir
}

func TestTLSAndAPasswordForPostgreSQL(t *testing.T) {
	t.Parallel()
	sh := newReplicaShell(t, harness.New(t, sim.Options{}))
	address, dir := sh.startTLSPostgres()
	right := fmt.Sprintf("postgres://site:%s%%401@%s/site?sslmode=verify-full&sslrootcert=%[3]s/ca.pem&sslcert=%[3]s/client.pem&sslkey=%[3]s/client.key",
		serverSecret, address, dir)
	sh.with("MUSTER_DATABASE_URL", right).wantEventsPublished()

	for _, c := range []struct {
		edits []string
		want  string
	}{
		{[]string{"%401", "2"}, "password authentication failed"},
		{[]string{"/site?", "/other?"}, `database "other" does not exist`},
		{[]string{"/ca.pem", "/other-ca.pem"}, "unknown authority"},
		{[]string{"/ca.pem", "/other-ca.pem", "verify-full", "verify-ca"}, "unknown authority"},
		{[]string{"/ca.pem", "/missing.pem"}, "missing.pem: no such file"},
		{[]string{"verify-full", "disable"}, "no encryption"},
		{[]string{"verify-full", "sure"}, "database.url: "},
		{[]string{"%401", "%zz"}, "percent-encoding"},
		{[]string{"%401", "@" + serverSecret}, "percent-encoding"},
		{[]string{"%401", "/1"}, "percent-encoding"},
		{[]string{right, "host=127.0.0.1 password = " + serverSecret + " port=x"}, "invalid port"},
	} {
		sh.with("MUSTER_DATABASE_URL", strings.NewReplacer(c.edits...).Replace(right)).wantRefusal(c.want)
	}
}
