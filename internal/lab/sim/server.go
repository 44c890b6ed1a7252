package sim

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// conn is a connection to a BMC or, in proxy mode, to any of them.
type conn struct {
	*net.TCPConn
	fleet *Fleet
	local netip.Addr

	// These are guarded by the fleet's lock. bmc is the one that the connection last
	// spoke to, and busy is set while that decides an answer for it.
	bmc          *BMC
	busy, closed bool
}

// attach counts the connection as one of b's.
func (c *conn) attach(b *BMC) {
	if c.bmc != b && !c.closed {
		c.detach()
		c.bmc = b
		b.conns = append(b.conns, c)
		b.stats.Connections++
	}
}

func (c *conn) detach() {
	if c.bmc != nil {
		c.bmc.conns = slices.DeleteFunc(c.bmc.conns, func(other *conn) bool { return other == c })
	}
}

func (c *conn) Close() error {
	c.fleet.mu.Lock()
	if !c.closed {
		c.closed = true
		c.detach()
		c.fleet.conns.add(-1)
	}
	c.fleet.mu.Unlock()
	return c.TCPConn.Close()
}

// reset ends a connection with RST, the nearest that a shared socket comes to refusing it.
func reset(c *net.TCPConn) {
	_ = c.SetLinger(0) // at worst the peer sees an orderly close
	_ = c.Close()
}

// hangUp ends the BMC's connections, except one whose request caused it. Answers in flight still arrive.
func (b *BMC) hangUp() {
	for _, c := range b.conns {
		if !c.busy {
			_ = c.CloseRead() // it fails only if the connection has ended anyway
		}
	}
}

type listener struct {
	*net.TCPListener
	fleet *Fleet
}

func (l listener) Accept() (net.Conn, error) {
	for {
		tcp, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if c := l.fleet.admit(tcp); c != nil {
			return c, nil
		}
		reset(tcp)
	}
}

func (f *Fleet) admit(tcp *net.TCPConn) *conn {
	c := &conn{TCPConn: tcp, fleet: f, local: tcp.LocalAddr().(*net.TCPAddr).AddrPort().Addr()}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.opts.Proxy {
		b := f.at(c.local)
		if b == nil {
			return nil
		}
		c.attach(b)
	}
	f.conns.add(1)
	return c
}

type connKey struct{}

func (f *Fleet) serve(l *net.TCPListener) {
	f.opts.Port = l.Addr().(*net.TCPAddr).AddrPort().Port()
	f.server = &http.Server{
		Handler:     http.HandlerFunc(f.handle),
		BaseContext: func(net.Listener) context.Context { return f.ctx },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, c.(*tls.Conn).NetConn())
		},
		// Close waits for each connection's goroutine.
		ConnState: func(_ net.Conn, s http.ConnState) {
			switch s {
			case http.StateNew:
				f.wg.Add(1)
			case http.StateClosed:
				f.wg.Done()
			default:
			}
		},
		ErrorLog: log.New(panicsOnly{}, "", 0),
	}
	secure := tls.NewListener(listener{l, f}, &tls.Config{GetConfigForClient: f.handshake})
	f.wg.Go(func() { _ = f.server.Serve(secure) }) // it returns only at Close
}

// panicsOnly drops the server's complaints about handshakes, which faults break on purpose.
type panicsOnly struct{}

func (panicsOnly) Write(line []byte) (int, error) {
	if strings.HasPrefix(string(line), "http: panic") {
		log.Printf("simulator: %s", line)
	}
	return len(line), nil
}

// handshake picks the BMC's TLS settings. A proxy does not know the BMC yet.
func (f *Fleet) handshake(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	config, faults := f.tls, &noFaults
	f.mu.Lock()
	if b := hello.Conn.(*conn).bmc; b != nil {
		config, faults = b.tls, b.faults
	}
	f.mu.Unlock()
	switch {
	case faults.Hang:
		_, _ = io.Copy(io.Discard, hello.Conn) // until the client gives up
		return nil, io.EOF
	case faults.RSAKeyExchange:
		return f.legacyTLS(), nil
	}
	return config, nil
}

// addressed returns the address that a request is for.
func (f *Fleet) addressed(c *conn, r *http.Request) netip.Addr {
	if !f.opts.Proxy {
		return c.local
	}
	host := r.Host
	first, _, _ := strings.Cut(r.Header.Get("Forwarded"), ",")
	for pair := range strings.SplitSeq(first, ";") {
		if key, value, _ := strings.Cut(strings.TrimSpace(pair), "="); strings.EqualFold(key, "host") {
			host = strings.Trim(value, `"`)
		}
	}
	host, _, _ = strings.Cut(host, ":")
	addr, _ := netip.ParseAddr(host) // the zero address is no BMC's
	return addr
}

// Certificate returns the self-signed certificate that the BMC presents. All share one
// until [BMC.NewCertificate], because making 135,000 would take longer than ingesting them.
func (b *BMC) Certificate() *x509.Certificate {
	defer b.lock()()
	return b.tls.Certificates[0].Leaf
}

// NewCertificate gives the BMC another key and certificate. It has no effect in proxy mode.
func (b *BMC) NewCertificate() {
	defer b.lock()()
	b.tls = newTLS()
	b.hangUp()
}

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
