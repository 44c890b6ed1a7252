// Package api is the HTTP interface: the JSON routes, their OpenAPI description, health and metrics.
package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/text"
)

// Options is what the handler needs beyond the site.
type Options struct {
	Version string
	// Token is the admin's. Without one, only loopback names are served, every local user may read,
	// and the service's own user and root are the admins.
	Token string
	// ReadToken, if set, is good for GET alone.
	ReadToken string
	// Started reports whether the database is migrated and the key checked.
	Started func() bool
	// Ready says why the replica cannot do its work, or returns nil.
	Ready func(context.Context) error
}

type server struct {
	lanes

	site operator.Site
	api  huma.API
}

// New returns the handler of every route.
func New(s operator.Site, opts Options) http.Handler {
	mux := http.NewServeMux()
	cfg := huma.DefaultConfig("Muster", opts.Version)
	// No documentation page, which would load outside scripts, and no $schema links in bodies.
	cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", nil
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	cfg.Security = []map[string][]string{{"token": {}}}
	// An answer may be printed as it is, by curl.
	escaped := huma.Format{
		Marshal:   func(w io.Writer, v any) error { return huma.DefaultJSONFormat.Marshal(text.Escaping(w), v) },
		Unmarshal: huma.DefaultJSONFormat.Unmarshal,
	}
	cfg.Formats = map[string]huma.Format{"application/json": escaped, "json": escaped}
	srv := &server{site: s, api: humago.New(mux, cfg), lanes: newLanes(func() int { return s.Config.Database.MaxConnections })}
	srv.api.UseMiddleware(admitQuery)
	srv.addReads()
	srv.addWrites()
	srv.addReveal()
	srv.addChanges()
	srv.addExpected()
	srv.addAdoptions()
	srv.addExport()
	srv.addPage(mux)

	// A name may hold a slash, and someone who types it into a URL will not escape it.
	mux.HandleFunc("GET /api/v1/explain/{head}/{tail...}", func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.URL.RawPath = "/api/v1/explain/" + url.PathEscape(r.PathValue("head")+"/"+r.PathValue("tail"))
		mux.ServeHTTP(w, r)
	})
	addHealth(mux, opts.Ready, s.Metrics.Registry)
	return &guard{Options: opts, next: mux, clients: newClients(time.Now)}
}

type body[T any] struct{ Body T }

// route registers a handler that reads or changes a few keys, or one page.
// The read token may call any GET, so what changes or reveals anything needs another method.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	register(s, op, inLane(s.ordinary, handle))
}

// survey registers a handler whose cost grows with the site.
func survey[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	register(s, op, inLane(s.surveys, handle))
}

// bulk registers a handler that takes a body, and may change the whole site.
func bulk[In, Out any](s *server, op huma.Operation, limit bodyLimit, handle func(context.Context, *In) (Out, error)) {
	op.MaxBodyBytes, op.BodyReadTimeout = -1, -1 // admitBody sees to both
	op.Middlewares = append(op.Middlewares, admitBody(s.bulk, limit))
	register(s, op, handle)
}

// register turns a handler's errors into statuses.
func register[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	op.Path = "/api/v1" + op.Path
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.status(op, err)
		}
		return &body[Out]{out}, nil
	})
}

func operation(method, path, id, summary string) huma.Operation {
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}
}

// maxProblems bounds the answer to a file in which everything is wrong.
const maxProblems = 1000

func (s *server) status(op huma.Operation, err error) error {
	if busy, ok := errors.AsType[busyError](err); ok {
		return huma.ErrorWithHeaders(huma.Error429TooManyRequests(busy.Error()), http.Header{"Retry-After": {retryAfter}})
	}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		codes := map[refusal.Fault]int{refusal.NotFound: http.StatusNotFound, refusal.Conflict: http.StatusConflict, refusal.Invalid: http.StatusBadRequest}
		return huma.NewError(codes[refused.Fault], refused.Message)
	}
	if problems, ok := errors.AsType[expected.Problems](err); ok {
		var details []error
		for _, p := range problems[:min(len(problems), maxProblems)] {
			details = append(details, &huma.ErrorDetail{Location: p.Where, Message: strings.TrimPrefix(p.Field+": "+p.Cause, ": ")})
		}
		return huma.Error422UnprocessableEntity(fmt.Sprintf("nothing was imported; problems found: %d", len(problems)), details...)
	}
	if store.Unavailable(err) {
		return huma.Error503ServiceUnavailable("the database does not answer")
	}
	s.site.Log.Error("request failed", zap.String("operation", op.OperationID), zap.Error(err))
	return huma.Error500InternalServerError("Muster failed on this request; its log has the cause")
}
