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
	"time"
)

// writeCertificates writes ca.pem, the server.pem and client.pem that it signed, an unrelated
// other-ca.pem, and a .key file for each.
func (sh *shell) writeCertificates(dir string) {
	type issuer struct {
		cert *x509.Certificate
		key  *ecdsa.PrivateKey
	}
	issue := func(name string, by *issuer) *issuer {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		sh.must(err)
		self := &issuer{key: key, cert: &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
			NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), BasicConstraintsValid: true, IsCA: by == nil,
		}}
		if by == nil {
			by = self
		}
		cert, err := x509.CreateCertificate(rand.Reader, self.cert, by.cert, key.Public(), by.key)
		sh.must(err)
		private, err := x509.MarshalPKCS8PrivateKey(key)
		sh.must(err)
		sh.must(os.WriteFile(filepath.Join(dir, name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
		sh.must(os.WriteFile(filepath.Join(dir, name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
		return self
	}
	ca := issue("ca", nil)
	issue("server", ca)
	issue("client", ca)
	issue("other-ca", nil)
}

// Every password in these tests holds this word, which no output may.
const serverSecret = "hunter2"

func (c *command) keepsSecrets() {
	c.t.Helper()
	if strings.Contains(c.stdout.String()+c.stderr.String(), serverSecret) {
		c.t.Errorf("it shows a password: %s", c)
	}
}

// with returns a shell that has one more variable.
func (sh replicaShell) with(name, value string) replicaShell {
	sh.shell = new(*sh.shell)
	sh.env = append(sh.env[:len(sh.env):len(sh.env)], name+"="+value)
	return sh
}

func (sh replicaShell) wantRefusal(text string) {
	sh.t.Helper()
	refused := sh.run(1, serveLine)
	refused.complains(text)
	refused.keepsSecrets()
}

// wantEventsPublished shows that both servers are in use: an import is stored, and its event acknowledged.
func (sh replicaShell) wantEventsPublished() {
	sh.t.Helper()
	serve := sh.serve()
	sh.write("one.json", `{"expected_machines": [{"bmc_mac_address": "02:00:00:00:00:01", "bmc_username": "root",
		"bmc_password": "secret", "chassis_serial_number": "`+rand.Text()+`"}]}`)
	sh.run(0, "expected import one.json")
	serve.await("an event is published", func() bool { return sh.metric("muster_events_published_total") > 0 })
	serve.signal(syscall.SIGTERM).exit(0).keepsSecrets()
}
