package api

import (
	"context"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// exportsAtOnce bounds the copies of the inventory that are in memory for each route.
const exportsAtOnce = 2

type exportRequest struct {
	Kinds    []string `query:"kind" enum:"host,dpu,switch,power_shelf" doc:"By default, all."`
	Racks    []string `query:"rack,explode" maxItems:"1000" doc:"Give it once for each rack."`
	NotReady bool     `query:"include_not_ready" doc:"Also machines that are only created, blocked or unreachable."`

	client string
}

// Resolve notes who asks.
func (r *exportRequest) Resolve(ctx huma.Context) []error {
	r.client = ctx.RemoteAddr()
	return nil
}

func (r *exportRequest) filter() query.ExportFilter {
	filter := query.ExportFilter{Racks: r.Racks, NotReady: r.NotReady}
	for _, kind := range r.Kinds {
		filter.Kinds = append(filter.Kinds, inventory.Kind(kind))
	}
	return filter
}

func (s *server) addExport() {
	read := func(ctx context.Context, in *exportRequest) (*export.Handoff, error) {
		return s.site.Export(ctx, in.filter())
	}
	streamExport[export.Handoff](s, operation(http.MethodGet, "/export", "export", "All machines, as other tools need them"),
		read, export.WriteHandoff)
	streamExport[[]export.TargetGroup](s, operation(http.MethodGet, "/export/prometheus", "export-prometheus", "BMCs, for Prometheus's HTTP service discovery"),
		read, export.WriteTargets)
	streamExport[export.Handoff](s, operation(http.MethodPost, "/export/reveal-logins", "export-logins", "All machines with their BMCs' logins; records that they were shown"),
		func(ctx context.Context, in *exportRequest) (*export.Handoff, error) {
			return s.site.ExportLogins(ctx, in.filter(), in.client)
		}, export.WriteHandoff)

	bulk(s, operation(http.MethodPost, "/export/refresh", "export-refresh", "Probe machines now, for their power states"), selectionLimit,
		func(ctx context.Context, in *struct{ Body client.ExportRefresh }) (*client.ExportRefreshed, error) {
			return s.site.RefreshForExport(ctx, in.Body.MACs)
		})
}

// streamExport is survey for an answer that is too large to encode in one piece. Out describes it.
func streamExport[Out any](s *server, op huma.Operation,
	read func(context.Context, *exportRequest) (*export.Handoff, error), write func(io.Writer, *export.Handoff) error,
) {
	op.Path = "/api/v1" + op.Path
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Out](), true, "")
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}}
	// Held until the answer is sent, unlike the turn at the database.
	inMemory := newLane("exports", func() int { return exportsAtOnce })
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		leave, err := inMemory.enter(ctx.Context())
		if err != nil {
			_, w := humago.Unwrap(ctx)
			refuse(w, http.StatusTooManyRequests, err.Error())
			return
		}
		defer leave()
		next(ctx)
	})
	read = inLane(s.surveys, read)
	huma.Register(s.api, op, func(ctx context.Context, in *exportRequest) (*huma.StreamResponse, error) {
		h, err := read(ctx, in)
		if err != nil {
			return nil, s.status(op, err)
		}
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			ctx.SetHeader("Content-Type", "application/json")
			_ = write(ctx.BodyWriter(), h) // the client has gone
		}}, nil
	})
}
