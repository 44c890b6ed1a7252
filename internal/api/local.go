package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/muster/muster/internal/api/peer"
)

// ownerKey is the context's key for an ownerFunc.
type ownerKey struct{}

// ownerFunc finds the local user at the other end of a request's connection.
type ownerFunc func(context.Context) (peer.UID, error)

// withOwner lets the guard ask who opened a connection. Nothing is looked up until a request needs it.
func withOwner(ctx context.Context, conn net.Conn) context.Context {
	if wrapper, ok := conn.(interface{ NetConn() net.Conn }); ok {
		conn = wrapper.NetConn() // TLS wraps the socket.
	}
	return context.WithValue(ctx, ownerKey{}, ownerFunc(func(ctx context.Context) (peer.UID, error) {
		return peer.Owner(ctx, conn)
	}))
}

// checkLocalUser says why a request may not write or reveal anything, on a service that has no token.
func checkLocalUser(r *http.Request) error {
	own := peer.UID(os.Geteuid())
	caller, err := callerOf(r)
	if err != nil {
		return fmt.Errorf("%s, and Muster cannot tell who sent this request: %w", whoMayWrite(own), err)
	}
	if !mayWrite(caller, own) {
		return fmt.Errorf("%s, and this request is from uid %d: use sudo, or set api.token_file",
			whoMayWrite(own), caller)
	}
	return nil
}

func mayWrite(caller, own peer.UID) bool { return caller == own || caller == 0 }

func whoMayWrite(own peer.UID) string {
	users := "root"
	if own != 0 {
		users = fmt.Sprintf("the service's own user (uid %d) and root", own)
	}
	return "without api.token_file, only " + users + " may change anything or reveal a login"
}

func callerOf(r *http.Request) (peer.UID, error) {
	owner, ok := r.Context().Value(ownerKey{}).(ownerFunc)
	if !ok {
		return 0, errors.New("its connection is unknown")
	}
	return owner(r.Context())
}
