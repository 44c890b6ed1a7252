package redfish

import (
	"context"
	"crypto/x509"
	"net"
	"strings"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// Config says how to reach one BMC. Only Address is required.
type Config struct {
	// Address is the BMC's host:port. The scheme is always HTTPS.
	Address string
	// Proxy is a host:port that is dialled instead of Address. The Host header stays
	// Address, and a Forwarded header names the BMC.
	Proxy string
	// LegacyTLS also allows RSA key exchange, CBC ciphers, and TLS 1.0 and 1.1.
	LegacyTLS bool
	// RootCAs, when set, must verify the BMC's chain. Names are not checked, because
	// BMCs have leased addresses. Without it a self-signed certificate is accepted.
	RootCAs *x509.CertPool
	// Pinned, when set, is the hex SHA-256 of the only certificate to accept.
	Pinned string
	// AcceptChange, when set, is asked whether another certificate may take the place of Pinned.
	// It is asked before anything is sent.
	AcceptChange func(sha256 string) bool
	// RequestTimeout bounds each handshake and request; the default is a minute.
	// A whole call may take 30 times as long.
	RequestTimeout time.Duration
	// FirmwareTimeout bounds the firmware inventory as a whole, in place of
	// RequestTimeout; the default is four minutes.
	FirmwareTimeout time.Duration
	// OnReply, when set, is called after each handshake and each reply.
	OnReply func()
	// CountResults keeps what a call has returned counted against the memory that all clients share,
	// until the next call or [Client.Close]. Without it an idle client takes nothing from others.
	CountResults bool
	// DryRun, when set, is given each write in place of the BMC, and the write counts as accepted.
	// Only a session's login and logout are still sent.
	DryRun func(Request)
	// OnExchange, when set, is called after each request that was sent.
	OnExchange func(Exchange)
}

// Client talks to one BMC over one connection, which it redials when the BMC closes it.
// It is not safe for concurrent use: cancel a call through its context.
type Client struct {
	config Config
	// headers are the lines that every request carries.
	headers string
	// head is the buffer in which each request is written.
	head []byte
	conn *conn
	// seen is the SHA-256 of the last certificate offered, and trusted that of the first certificate accepted.
	seen, trusted string
	// closesEarly says that the BMC closes each connection after one reply, without saying so.
	closesEarly bool
	memory      footprint

	requests int
	// spent is what the current call has used of its limits.
	spent struct{ requests, bytes int }

	root *Root
	// expand is the query that inlines a collection's members, or "" where none works.
	expand string
	// managerMACs are those of the BMC's own ports, as the last exploration found them.
	managerMACs []inventory.MAC

	auth auth
	// kept is the reply to Login's request for keptLink, so that Explore need not ask for that resource again.
	kept     *reply
	keptLink link
}

// auth is the client's login and what is known about it.
type auth struct {
	login inventory.Login
	// header is the line that carries the login or the session's token; it is "" unless that may be sent.
	header string
	state  LoginState
	// rejected has the logins that the BMC rejected: true if it was asked for a session, false if only by Basic.
	rejected map[inventory.Login]bool
	// firstUnreadable says that the resource which usually proves a login is broken, so the managers are read instead.
	firstUnreadable bool
	// account is the one that a PasswordChangeRequired message named.
	account link
	// secrets are removed from the BMC's messages.
	secrets []string

	bySession bool
	session   session
	// mayNeedSession and lacksSessions are what the last login showed of the BMC's ways to log in.
	mayNeedSession, lacksSessions bool
}

// NewClient returns a client that connects when it is first used.
func NewClient(config Config) *Client {
	if config.RequestTimeout <= 0 {
		config.RequestTimeout = defaultRequestTimeout
	}
	if config.FirmwareTimeout <= 0 {
		config.FirmwareTimeout = defaultFirmwareTimeout
	}
	if config.OnReply == nil {
		config.OnReply = func() {}
	}
	c := &Client{config: config, head: make([]byte, 0, 384), memory: footprint{share: sharedMemory.newShare()}}
	c.auth.rejected = map[inventory.Login]bool{}
	c.headers = "Host: " + escapeTarget(config.Address) +
		"\r\nUser-Agent: muster\r\nAccept: application/json\r\nOData-Version: 4.0\r\n"
	if config.Proxy != "" {
		host := escapeTarget(c.host())
		if strings.Contains(host, ":") {
			host = `"[` + host + `]"` // RFC 7239, section 6
		}
		c.headers += "Forwarded: host=" + host + "\r\n"
	}
	return c
}

// Close ends the session, if there is one, drops the connection, and gives back the client's
// part of the memory that all clients share.
func (c *Client) Close() {
	c.closeSession()
	c.hangUp()
	c.kept = nil
	c.resetBudget()
}

func (c *Client) hangUp() {
	if c.conn != nil {
		c.conn.close()
		c.conn, c.memory.connection = nil, 0
	}
}

// ManagerMACs returns the MACs of all of the BMC's own ports, as [Client.Explore] found them.
// A report has only the likeliest.
func (c *Client) ManagerMACs() []inventory.MAC { return c.managerMACs }

// Certificate returns the hex SHA-256 of the certificate that the BMC last offered,
// accepted or not, or "" if it has offered none.
func (c *Client) Certificate() string { return c.seen }

// Requests returns how many requests have been sent.
func (c *Client) Requests() int { return c.requests }

func (c *Client) host() string {
	host, _, _ := net.SplitHostPort(c.config.Address)
	return host
}

// begin starts the limits of one exported call. The function that it returns ends the call.
func (c *Client) begin(ctx context.Context) (context.Context, context.CancelFunc) {
	c.resetBudget()
	ctx, cancel := context.WithTimeout(ctx, timeoutsPerCall*c.config.RequestTimeout)
	return ctx, func() {
		cancel()
		c.endCall()
	}
}

// endCall gives back the memory of a call whose results have passed to the caller.
func (c *Client) endCall() {
	if !c.config.CountResults {
		c.memory.restart(c.kept)
	}
}

func (c *Client) resetBudget() {
	c.spent.requests, c.spent.bytes = 0, 0
	c.memory.restart(c.kept)
}
