package test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/test/harness"
)

// writeCertificates writes ca.pem, the server.pem and client.pem that it signed, an unrelated
// other-ca.pem, and a .key file for each.
func writeCertificates(t *testing.T, dir string) {
	type issuer struct {
		cert *x509.Certificate
		key  *ecdsa.PrivateKey
	}
	issue := func(name string, by *issuer) *issuer {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		harness.Must(t, err)
		self := &issuer{key: key, cert: &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
			NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
			BasicConstraintsValid: true, IsCA: by == nil,
		}}
		if by == nil {
			by = self
		}
		cert, err := x509.CreateCertificate(rand.Reader, self.cert, by.cert, key.Public(), by.key)
		harness.Must(t, err)
		private, err := x509.MarshalPKCS8PrivateKey(key)
		harness.Must(t, err)
		harness.Must(t, os.WriteFile(filepath.Join(dir, name+".pem"),
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
		harness.Must(t, os.WriteFile(filepath.Join(dir, name+".key"),
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
		return self
	}
	ca := issue("ca", nil)
	issue("server", ca)
	issue("client", ca)
	issue("other-ca", nil)
}

// Every password in these tests holds this word, which no output may.
const serverSecret = "hunter2"

func wantNoSecret(c *harness.Command) {
	c.T.Helper()
	if strings.Contains(c.Stdout.String()+c.Stderr.String(), serverSecret) {
		c.T.Errorf("it shows a password: %s", c)
	}
}

func wantStartRefused(sh harness.ReplicaShell, text string) {
	sh.T.Helper()
	refused := sh.Run(1, harness.ServeLine)
	refused.Complains(text)
	wantNoSecret(refused)
}

// wantEventsPublished shows that both servers are in use: an import is stored, and its event acknowledged.
func wantEventsPublished(sh harness.ReplicaShell) {
	sh.T.Helper()
	serve := sh.Serve()
	sh.Write("one.json", `{"expected_machines": [{"bmc_mac_address": "02:00:00:00:00:01", "bmc_username": "root",
		"bmc_password": "secret", "chassis_serial_number": "`+rand.Text()+`"}]}`)
	sh.Run(0, "expected import one.json")
	serve.Await("an event is published", func() bool { return sh.Metric("muster_events_published_total") > 0 })
	wantNoSecret(serve.Signal(syscall.SIGTERM).Exit(0))
}
