package api

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/muster/muster/internal/api/peer"
)

// asOwnUser is the context of a request that the service's own user sent.
func asOwnUser(ctx context.Context) context.Context {
	return context.WithValue(ctx, ownerKey{}, ownerFunc(func(context.Context) (peer.UID, error) {
		return peer.UID(os.Geteuid()), nil
	}))
}

func TestOnlyTheServicesUserAndRootMayWrite(t *testing.T) {
	for _, c := range []struct {
		caller, own peer.UID
		want        bool
	}{{1000, 1000, true}, {0, 1000, true}, {0, 0, true}, {1001, 1000, false}, {1000, 0, false}} {
		if got := mayWrite(c.caller, c.own); got != c.want {
			t.Errorf("uid %d on a service of uid %d: got %v", c.caller, c.own, got)
		}
	}
}

func TestACallerWhoIsNotKnownMayNotWrite(t *testing.T) {
	failing := ownerFunc(func(context.Context) (peer.UID, error) { return 0, errors.New("the lookup failed") })
	for _, ctx := range []context.Context{t.Context(), context.WithValue(t.Context(), ownerKey{}, failing)} {
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/api/v1/changes/pause", nil)
		answer := httptest.NewRecorder()
		routes().ServeHTTP(answer, request)
		if answer.Code != http.StatusForbidden {
			t.Errorf("got %d %s", answer.Code, answer.Body)
		}
	}
}
