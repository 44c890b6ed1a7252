package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
)

func TestTLSAndAPasswordForPostgreSQL(t *testing.T) {
	t.Parallel()
	sh := harness.New(t, sim.Options{}).ReplicaShell()
	address, dir := startTLSPostgres(t)
	right := fmt.Sprintf("postgres://site:%s%%401@%s/site?sslmode=verify-full&sslrootcert=%[3]s/ca.pem&sslcert=%[3]s/client.pem&sslkey=%[3]s/client.key",
		serverSecret, address, dir)
	wantEventsPublished(sh.With("MUSTER_DATABASE_URL", right))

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
		wantStartRefused(sh.With("MUSTER_DATABASE_URL", strings.NewReplacer(c.edits...).Replace(right)), c.want)
	}
}

// startTLSPostgres runs a server that admits the role "site" only over TLS, with a client certificate and a password.
// The role owns the database "site" and is no superuser. The certificates are in the returned folder.
func startTLSPostgres(t *testing.T) (address, dir string) {
	cluster := harness.NewCluster(t)
	writeCertificates(t, cluster.Dir)
	for _, name := range []string{"ca.pem", "server.pem", "server.key"} {
		cluster.Own(t, filepath.Join(cluster.Dir, name))
	}
	const access = "host all muster 127.0.0.1/32 trust\nhostssl all site 127.0.0.0/8 scram-sha-256 clientcert=verify-ca\n"
	harness.Must(t, os.WriteFile(filepath.Join(cluster.Dir, "pg_hba.conf"), []byte(access), 0o600))

	server := cluster.Start(t, nil, "-l", "--ssl_cert_file=server.pem", "--ssl_key_file=server.key",
		"--ssl_ca_file=ca.pem")
	conn := server.Connect()
	harness.Exec(t, conn, `CREATE ROLE site LOGIN PASSWORD '`+serverSecret+`@1'`)
	harness.Exec(t, conn, `CREATE DATABASE site OWNER site`)
	return fmt.Sprint("127.0.0.1:", server.Port), cluster.Dir
}
