package secrets

import (
	"crypto/x509"
	"fmt"
	"os"
)

// ReadCAs reads a PEM file of certificates to trust.
func ReadCAs(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}
