// Package client is the Go client of Muster's HTTP API, and holds the types that the API sends.
//
// Begin with [New]. Each file holds the types and the methods of one topic. A method that lists
// something returns an iterator that fetches pages as it goes; [Collect] reads all of them.
// A refusal by the service is an [*Error], and a failure to reach it is a [*ConnectionError].
package client

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/text"
)

// Client calls one Muster service. It is safe for concurrent use.
//
// A call may take up to five minutes, unless its context ends sooner. While the service
// answers that it is busy, the call is repeated for up to half of that time.
type Client struct {
	server string
	opts   Options
	http   *http.Client
}

// Options configures a Client. The zero value suits a service on loopback that has no token.
type Options struct {
	// Token is the admin token or the read token.
	Token string
	// RootCAs verifies the service's certificate. Nil means the system's CAs.
	RootCAs *x509.CertPool
	// ServerSetting and CASetting name the places where the program's user sets the URL and the CAs.
	// If they are given, a ConnectionError tells the user which to check.
	ServerSetting, CASetting string
}

// New returns a client of the service at a URL such as http://127.0.0.1:8080. It does not connect yet.
func New(server string, opts Options) (*Client, error) {
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the service's URL must begin with http:// or https://, and name a host")
	}
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: opts.RootCAs},
		TLSHandshakeTimeout:   10 * time.Second,
		ForceAttemptHTTP2:     true,
		IdleConnTimeout:       90 * time.Second,
		ExpectContinueTimeout: 10 * time.Second, // longer than the service makes a request wait its turn
	}
	return &Client{server: strings.TrimRight(server, "/"), opts: opts, http: &http.Client{
		Transport: transport,
		// The API never redirects, and following a redirect could send the token without TLS.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Close closes the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Error is an answer from the service other than success.
type Error struct {
	// Status is the HTTP status code.
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	// Problems lists what is wrong with a request or with an imported file.
	Problems []Problem `json:"errors"`
}

// Problem is one fault in a request, and where it is.
type Problem struct {
	Location string `json:"location"`
	Message  string `json:"message"`
}

// Error gives the detail and then a line for each of the first problems, without control characters.
func (e *Error) Error() string {
	const maxLine, maxProblems = 2000, 100
	lines := []string{text.Clean(cmp.Or(e.Detail, e.Title), maxLine)}
	for _, p := range e.Problems[:min(len(e.Problems), maxProblems)] {
		lines = append(lines, text.Clean(p.Location+": "+p.Message, maxLine))
	}
	if len(e.Problems) > maxProblems {
		lines = append(lines, "… and more.")
	}
	return strings.Join(lines, "\n")
}

// StatusCode returns the HTTP status of the Error in err's chain, or 0 if there is none.
func StatusCode(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// ConnectionError means that no answer came. The service may still have acted on the request.
type ConnectionError struct {
	Host string
	Err  error

	serverSetting, caSetting string
}

func (e *ConnectionError) Error() string {
	hint := func(setting, to string) string {
		if setting == "" {
			return ""
		}
		return " (set " + setting + to + ")"
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](e.Err); ok {
		advice := hint(e.caSetting, " to its issuer's")
		return fmt.Sprintf("the certificate of %s is not trusted%s: %v", e.Host, advice, untrusted.Err)
	}
	return fmt.Sprintf("no Muster answers at %s%s: %v", e.Host, hint(e.serverSetting, ""), e.Err)
}

func (e *ConnectionError) Unwrap() error { return e.Err }
