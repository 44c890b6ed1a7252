package redfish

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"net"
	"slices"
	"strings"
)

var (
	// A post-quantum key share costs CPU, and its large hello hangs some BMCs.
	classicalCurves = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}

	modernSuites = []uint16{
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
	}
	legacySuites = []uint16{
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256,
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
	}
)

// connect dials the BMC unless there is a connection, and explains a failed handshake.
func (c *Client) connect(ctx context.Context) error {
	if c.conn != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.RequestTimeout)
	defer cancel()
	conn, err := c.handshake(ctx, c.config.LegacyTLS, c.verify)
	if err == nil {
		return c.keep(ctx, conn)
	}
	if errors.Is(err, errTooLong) {
		return failure(ClassTooLarge, "the TLS handshake with %s takes more than %d KiB",
			c.config.Address, maxHandshakeBytes>>10)
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return networkError(ctx, "connecting to "+cmp.Or(c.config.Proxy, c.config.Address), err)
	}
	if header, ok := errors.AsType[tls.RecordHeaderError](err); ok && header.Conn != nil {
		return failure(ClassNotRedfish, "%s does not speak TLS", c.config.Address)
	}
	if ctx.Err() == nil && !c.config.LegacyTLS && c.speaksLegacyTLS(ctx) {
		return failure(ClassLegacyTLS, "%s offers only outdated TLS "+
			"(RSA key exchange, CBC ciphers or a version before 1.2): "+
			"update its firmware, or set site_explorer.allow_legacy_tls = true", c.config.Address)
	}
	return networkError(ctx, "TLS handshake with "+c.config.Address, err)
}

// keep makes conn the client's connection, once there is memory for its certificates.
func (c *Client) keep(ctx context.Context, conn *conn) error {
	size := 2 * (maxHandshakeBytes - conn.socket.quota) // as they came, and parsed
	if err := c.memory.reserve(ctx, size); err != nil {
		conn.close()
		return crowdedError("connecting to " + c.config.Address)
	}
	c.conn, c.memory.connection = conn, size
	c.config.OnReply()
	return nil
}

func (c *Client) handshake(ctx context.Context, legacy bool, verify func(tls.ConnectionState) error) (*conn, error) {
	dialer := net.Dialer{KeepAlive: -1} // every wait has a deadline
	tcp, err := dialer.DialContext(ctx, "tcp", cmp.Or(c.config.Proxy, c.config.Address))
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		InsecureSkipVerify:     true, // VerifyConnection applies the site's policy
		VerifyConnection:       verify,
		MinVersion:             tls.VersionTLS12,
		CipherSuites:           modernSuites,
		CurvePreferences:       classicalCurves,
		SessionTicketsDisabled: true,
	}
	if legacy {
		config.MinVersion = tls.VersionTLS10
		config.CipherSuites = slices.Concat(modernSuites, legacySuites)
	}
	opened := &conn{socket: &socket{Conn: tcp, quota: maxHandshakeBytes}}
	opened.tls = tls.Client(opened.socket, config)
	if err := opened.tls.HandshakeContext(ctx); err != nil {
		_ = tcp.Close()
		return nil, err
	}
	opened.reader = bufio.NewReader(opened)
	return opened, nil
}

// speaksLegacyTLS tries a handshake that carries no request. Old BMCs turn a modern hello
// down in too many ways, silence included, for the first failure to tell.
func (c *Client) speaksLegacyTLS(ctx context.Context) bool {
	conn, err := c.handshake(ctx, true, nil)
	if err != nil {
		return false
	}
	defer conn.close()
	return slices.Contains(legacySuites, conn.tls.ConnectionState().CipherSuite)
}

func (c *Client) verify(state tls.ConnectionState) error {
	leaf := state.PeerCertificates[0] // never empty on the client's side
	sum := sha256.Sum256(leaf.Raw)
	c.seen = hex.EncodeToString(sum[:])
	if c.config.RootCAs != nil {
		options := x509.VerifyOptions{Roots: c.config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		if _, err := leaf.Verify(options); err != nil {
			return failure(ClassCertificate,
				"the BMC's certificate does not verify against the configured CAs: %v", err)
		}
	}
	if want := cmp.Or(c.trusted, c.config.Pinned); want != "" && !strings.EqualFold(want, c.seen) {
		// A login may already have been sent to the trusted certificate, so only the first connection may change it.
		accepted := c.trusted == "" && c.config.AcceptChange != nil && c.config.AcceptChange(c.seen)
		if !accepted {
			return failure(ClassCertificate, "the BMC's certificate has changed: its SHA-256 is %s, not %s",
				c.seen, want)
		}
	}
	c.trusted = c.seen
	return nil
}
