package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/pkg/client"
)

type revealRequest struct {
	Key

	client string
}

// Resolve notes who asks.
func (r *revealRequest) Resolve(ctx huma.Context) []error {
	r.client = ctx.RemoteAddr()
	return nil
}

// addReveal uses POST, so that nothing prefetches it, and neither the read token nor a page of another origin can ask.
func (s *server) addReveal() {
	op := operation(http.MethodPost, "/endpoints/{key}/reveal-login", "reveal-login", "Show a BMC's login, and record that it was shown")
	route(s, op, func(ctx context.Context, in *revealRequest) (*client.RevealedLogin, error) {
		return s.site.RevealLogin(ctx, in.Key.Key, in.client)
	})
}
