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

func TestTLSAndAPasswordForNATS(t *testing.T) {
	t.Parallel()
	sh := harness.New(t, sim.Options{}).ReplicaShell()
	writeCertificates(t, sh.Dir)
	wantStartRefused(sh.With("MUSTER_NATS_CA_FILE", "ca.pem"), "NATS does not offer")

	address := startConfiguredNATS(sh.Shell, fmt.Sprintf(`authorization { user: muster, password: "%[2]s@1" }
		tls { cert_file: "%[1]s/server.pem", key_file: "%[1]s/server.key", ca_file: "%[1]s/ca.pem", verify: true }`, sh.Dir, serverSecret))
	sh.Set("MUSTER_NATS_URL", "tls://muster:"+serverSecret+"%401@"+address)
	sh.Set("MUSTER_NATS_CA_FILE", "ca.pem")
	anonymous := sh.Serve()
	anonymous.AwaitLog("NATS is not connected")
	anonymous.Signal(syscall.SIGTERM).Exit(0).Complains(": tls")
	wantNoSecret(anonymous)

	sh.Set("MUSTER_NATS_CERT_FILE", "client.pem")
	sh.Set("MUSTER_NATS_KEY_FILE", "client.key")
	wantEventsPublished(sh)
	wantStartRefused(sh.With("MUSTER_NATS_URL", "tls://muster:"+serverSecret+"@"+address), "NATS refuses the login")
	wantStartRefused(sh.With("MUSTER_NATS_CA_FILE", "other-ca.pem"), "cannot trust the certificate of NATS")
	wantStartRefused(sh.With("MUSTER_NATS_CA_FILE", "missing.pem"), "nats.ca_file: ")
	wantStartRefused(sh.With("MUSTER_NATS_KEY_FILE", "server.key"), "nats.key_file: ")
}

func TestACredentialsFileForNATS(t *testing.T) {
	t.Parallel()
	sh := harness.New(t, sim.Options{}).ReplicaShell()
	create := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		sh.Must(err)
		id, err := pair.PublicKey()
		sh.Must(err)
		return pair, id
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		sh.Must(err)
		return token
	}
	operator, operatorID := create(nkeys.PrefixByteOperator)
	account, accountID := create(nkeys.PrefixByteAccount)
	unknown, _ := create(nkeys.PrefixByteAccount)
	_, systemID := create(nkeys.PrefixByteAccount)
	for name, by := range map[string]nkeys.KeyPair{"muster.creds": account, "unknown.creds": unknown} {
		user, userID := create(nkeys.PrefixByteUser)
		seed, err := user.Seed()
		sh.Must(err)
		file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), by), seed)
		sh.Must(err)
		sh.Write(name, string(file))
	}
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage = jwt.NoLimit
	sh.Set("MUSTER_NATS_URL",
		startConfiguredNATS(sh.Shell,
			fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }",
				sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID),
					operator), accountID, sign(claims, operator))))

	wantEventsPublished(sh.With("MUSTER_NATS_CREDENTIALS_FILE", "muster.creds"))
	wantStartRefused(sh.With("MUSTER_NATS_CREDENTIALS_FILE", "unknown.creds"), "NATS refuses the login")
	wantStartRefused(sh.With("MUSTER_NATS_CREDENTIALS_FILE", "missing.creds"), "nats.credentials_file: ")
}

// startConfiguredNATS runs a server with JetStream and more lines of configuration, and returns its address.
func startConfiguredNATS(sh *harness.Shell, settings string) string {
	sh.Write("nats.conf", "jetstream {}\n"+settings)
	opts, err := server.ProcessConfigFile(filepath.Join(sh.Dir, "nats.conf"))
	sh.Must(err)
	return harness.StartNATS(sh.T, opts).Addr().String()
}
