package api

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

// TLS returns a configuration that serves the pair of files, and picks up a renewed pair.
// It offers no HTTP/2, so that a connection is one request at a time.
func TLS(certFile, keyFile string, log *zap.Logger) (*tls.Config, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log, look: rate.Sometimes{Interval: time.Second}}
	if _, err := c.load(); err != nil {
		return nil, fmt.Errorf("api.tls_cert_file, api.tls_key_file: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}, nil
}

type certificate struct {
	certFile, keyFile string
	log               *zap.Logger
	look              rate.Sometimes

	mu      sync.Mutex
	current *tls.Certificate
	// tried is what the files last held, so that each fault is logged once.
	tried []byte
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.look.Do(func() {
		// The two files are not replaced in one step, so a pair that does not match may be half renewed.
		if changed, err := c.load(); err != nil {
			c.log.Warn("keeping the API's old certificate", zap.Error(err))
		} else if changed {
			c.log.Info("loaded the API's renewed certificate", zap.Time("expires", c.current.Leaf.NotAfter))
		}
	})
	return c.current, nil
}

func (c *certificate) load() (changed bool, _ error) {
	certPEM, certErr := os.ReadFile(c.certFile)
	keyPEM, keyErr := os.ReadFile(c.keyFile)
	both := bytes.Join([][]byte{certPEM, keyPEM}, []byte{0})
	if bytes.Equal(both, c.tried) {
		return false, nil
	}
	c.tried = both
	if err := errors.Join(certErr, keyErr); err != nil {
		return false, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return false, err
	}
	c.current = &pair
	return true, nil
}
