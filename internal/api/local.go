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
	sender, err := senderOf(r)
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

func senderOf(r *http.Request) (peer.UID, error) {
	owner, ok := r.Context().Value(ownerKey{}).(ownerFunc)
	if !ok {
		return 0, errors.New("its connection is unknown")
	}
	return owner(r.Context())
}
