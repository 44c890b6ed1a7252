package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/muster/muster/internal/api/peer"
)

// role is what a request may do.
type role uint8

const (
	anonymous role = iota
	reader
	admin
	roleCount
)

// guard checks every request before its route sees it. The routes outside /api
// hold nothing about any one machine, and need no token, for the sake of probes and scrapers.
type guard struct {
	Options

	next        http.Handler
	clients     *clients
	crossOrigin http.CrossOriginProtection
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	// A web page can point its own name at 127.0.0.1, but cannot hide that name.
	if g.Token == "" && !isLoopback(r.Host) {
		refuse(w, http.StatusForbidden,
			"without api.token_file, Muster answers only to localhost and loopback addresses")
		return
	}
	who, needsToken := caller{role: anonymous}, strings.HasPrefix(r.URL.Path, "/api/")
	if needsToken {
		who = g.identify(r)
	}
	leave, err := g.clients.admit(origin(r.RemoteAddr), who.role, who.guessed)
	if err != nil {
		refuse(w, http.StatusTooManyRequests, err.Error())
		return
	}
	defer leave()
	switch {
	case needsToken && who.role == anonymous:
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, "the bearer token is missing or wrong: set MUSTER_TOKEN")
	case who.role == reader && !onlyReads(r):
		refuse(w, http.StatusForbidden, who.whyNotAdmin)
	case g.crossOrigin.Check(r) != nil:
		refuse(w, http.StatusForbidden, "a page of another origin may not change anything")
	case needsToken && !g.Started():
		refuse(w, http.StatusServiceUnavailable, "Muster is still starting")
	default:
		g.next.ServeHTTP(w, r)
	}
}

func onlyReads(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// caller is what the guard knows of a request's sender.
type caller struct {
	role role
	// guessed is set when the request holds a token that is wrong.
	guessed bool
	// whyNotAdmin is the refusal for a reader who tries to write.
	whyNotAdmin string
}

func (g *guard) identify(r *http.Request) caller {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case g.Token == "":
		return identifyLocal(r)
	case !strings.EqualFold(scheme, "Bearer") || token == "":
		return caller{role: anonymous}
	case sameToken(token, g.Token):
		return caller{role: admin}
	case sameToken(token, g.ReadToken):
		const why = "this token may only read: set MUSTER_TOKEN to the one in api.token_file"
		return caller{role: reader, whyNotAdmin: why}
	}
	return caller{role: anonymous, guessed: true}
}

// sameToken compares digests, so that its time shows neither content nor length.
func sameToken(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

type ownerKey struct{}

// ownerFunc finds the local user at the other end of a request's connection.
type ownerFunc func(context.Context) (peer.UID, error)

// withOwner lets the guard ask who opened a connection. Nothing is looked up until a request needs it.
func withOwner(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, ownerKey{}, ownerFunc(func(ctx context.Context) (peer.UID, error) {
		return peer.Owner(ctx, socketOf(conn))
	}))
}

// identifyLocal is for a service with no token. Every local user may read, so a read needs no lookup.
func identifyLocal(r *http.Request) caller {
	if onlyReads(r) {
		return caller{role: reader}
	}
	own := peer.UID(os.Geteuid())
	sender, err := peer.UID(0), errors.New("its connection is unknown")
	if owner, ok := r.Context().Value(ownerKey{}).(ownerFunc); ok {
		sender, err = owner(r.Context())
	}
	if err == nil && mayWrite(sender, own) {
		return caller{role: admin}
	}
	why := fmt.Sprintf("this request is from uid %d: use sudo, or set api.token_file", sender)
	if err != nil {
		why = "Muster cannot tell who sent this request: " + err.Error()
	}
	admins := "root"
	if own != 0 {
		admins = fmt.Sprintf("the service's own user (uid %d) and root", own)
	}
	const refusal = "without api.token_file, only %s may change anything or reveal a login, and %s"
	return caller{role: reader, whyNotAdmin: fmt.Sprintf(refusal, admins, why)}
}

func mayWrite(sender, own peer.UID) bool { return sender == own || sender == 0 }
