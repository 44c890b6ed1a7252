package sim

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"time"
)

// Certificate returns the self-signed certificate that the BMC presents. All share one
// until [BMC.NewCertificate], because making 135,000 would take longer than ingesting them.
func (b *BMC) Certificate() *x509.Certificate {
	defer b.lock()()
	return b.tlsConfig().Certificates[0].Leaf
}

// NewCertificate gives the BMC another key and certificate. It has no effect in proxy mode.
func (b *BMC) NewCertificate() {
	defer b.lock()()
	b.tls = newTLS()
	b.hangUp()
}

func (b *BMC) tlsConfig() *tls.Config { return cmp.Or(b.tls, b.fleet.tls) }

func newTLS() *tls.Config { return selfSigned(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))) }

func newLegacyTLS() *tls.Config {
	config := selfSigned(must(rsa.GenerateKey(rand.Reader, 2048)))
	config.MaxVersion = tls.VersionTLS12
	config.CipherSuites = []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384}
	return config
}

func selfSigned(key crypto.Signer) *tls.Config {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "simulated BMC"},
		NotBefore:   time.Now().AddDate(0, 0, -1),
		NotAfter:    time.Now().AddDate(10, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	leaf := must(x509.ParseCertificate(der))
	return &tls.Config{
		Certificates:     []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}},
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256},
		// One key for all BMCs would let a client resume a session with another of them.
		SessionTicketsDisabled: true,
		// Small first records would cost a system call each.
		DynamicRecordSizingDisabled: true,
	}
}

// must is for calls whose fixed parameters keep them from failing.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
