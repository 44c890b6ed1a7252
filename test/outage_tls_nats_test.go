package test

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
)

// startNATS runs a server with more lines of configuration, and returns its address.
func (sh *shell) startNATS(settings string) string {
	sh.write("nats.conf", fmt.Sprintf("listen: \"127.0.0.1:-1\"\njetstream { store_dir: %q }\n%s", sh.t.TempDir(), settings))
	opts, err := server.ProcessConfigFile(filepath.Join(sh.dir, "nats.conf"))
	sh.must(err)
	opts.NoSigs, opts.NoLog = true, true
	nats, err := server.NewServer(opts)
	sh.must(err)
	nats.Start()
	sh.t.Cleanup(func() {
		nats.Shutdown()
		nats.WaitForShutdown()
	})
	if !nats.ReadyForConnections(commandPatience) {
		sh.t.Fatal("NATS does not start")
	}
	return nats.Addr().String()
}

func TestTLSAndAPasswordForNATS(t *testing.T) {
	t.Parallel()
	sh := newReplicaShell(t, harness.New(t, sim.Options{}))
	sh.writeCertificates(sh.dir)
	sh.with("MUSTER_NATS_CA_FILE", "ca.pem").wantRefusal("NATS does not offer")

	address := sh.startNATS(fmt.Sprintf(`authorization { user: muster, password: "%[2]s@1" }
		tls { cert_file: "%[1]s/server.pem", key_file: "%[1]s/server.key", ca_file: "%[1]s/ca.pem", verify: true }`, sh.dir, serverSecret))
	sh.set("MUSTER_NATS_URL", "tls://muster:"+serverSecret+"%401@"+address)
	sh.set("MUSTER_NATS_CA_FILE", "ca.pem")
	anonymous := sh.serve()
	anonymous.awaitLog("NATS is not connected")
	anonymous.signal(syscall.SIGTERM).exit(0).complains(": tls")
	anonymous.keepsSecrets()

	sh.set("MUSTER_NATS_CERT_FILE", "client.pem")
	sh.set("MUSTER_NATS_KEY_FILE", "client.key")
	sh.wantEventsPublished()
	sh.with("MUSTER_NATS_URL", "tls://muster:"+serverSecret+"@"+address).wantRefusal("NATS refuses the login")
	sh.with("MUSTER_NATS_CA_FILE", "other-ca.pem").wantRefusal("cannot trust the certificate of NATS")
	sh.with("MUSTER_NATS_CA_FILE", "missing.pem").wantRefusal("nats.ca_file: ")
	sh.with("MUSTER_NATS_KEY_FILE", "server.key").wantRefusal("nats.key_file: ")
}

func TestACredentialsFileForNATS(t *testing.T) {
	t.Parallel()
	sh := newReplicaShell(t, harness.New(t, sim.Options{}))
	create := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		sh.must(err)
		id, err := pair.PublicKey()
		sh.must(err)
		return pair, id
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		sh.must(err)
		return token
	}
	operator, operatorID := create(nkeys.PrefixByteOperator)
	account, accountID := create(nkeys.PrefixByteAccount)
	stranger, _ := create(nkeys.PrefixByteAccount)
	_, systemID := create(nkeys.PrefixByteAccount)
	for name, by := range map[string]nkeys.KeyPair{"muster.creds": account, "stranger.creds": stranger} {
		user, userID := create(nkeys.PrefixByteUser)
		seed, err := user.Seed()
		sh.must(err)
		file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), by), seed)
		sh.must(err)
		sh.write(name, string(file))
	}
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage = jwt.NoLimit
	sh.set("MUSTER_NATS_URL", sh.startNATS(fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }",
		sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator))))

	sh.with("MUSTER_NATS_CREDENTIALS_FILE", "muster.creds").wantEventsPublished()
	sh.with("MUSTER_NATS_CREDENTIALS_FILE", "stranger.creds").wantRefusal("NATS refuses the login")
	sh.with("MUSTER_NATS_CREDENTIALS_FILE", "missing.creds").wantRefusal("nats.credentials_file: ")
}
