package api

import (
	"context"
	"net/http"

	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/internal/text"
)

func (s *server) addFinds() {
	survey(s, operation(http.MethodGet, "/comparison", "compare-expected", "The expected inventory against what was found"),
		func(ctx context.Context, in *struct {
			Rack string `query:"rack" maxLength:"256"`
		}) (*site.Comparison, error) {
			return s.site.Compare(ctx, text.Clean(in.Rack, len(in.Rack)))
		})
}
