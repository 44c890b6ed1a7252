package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/pkg/client"
)

const prefix = "/api/v1"

// handler answers one route. The tags of In describe its path, query and body.
type handler[In, Out any] = func(context.Context, *In) (Out, error)

// These describe a route by its path, its id in OpenAPI, and a summary for the manual.
// The read token may call any GET, so a route that changes or reveals anything needs another method.
var (
	get    = operations(http.MethodGet)
	post   = operations(http.MethodPost)
	patch  = operations(http.MethodPatch)
	remove = operations(http.MethodDelete)
)

func operations(method string) func(path, id, summary string) huma.Operation {
	return func(path, id, summary string) huma.Operation {
		return huma.Operation{Method: method, Path: prefix + path, OperationID: id, Summary: summary}
	}
}

// route registers a handler that reads or changes a few keys, or one page.
func route[In, Out any](s *server, op huma.Operation, handle handler[In, Out]) {
	register(s, op, inLane(s.ordinary, handle))
}

// survey registers a handler whose cost grows with the site.
func survey[In, Out any](s *server, op huma.Operation, handle handler[In, Out]) {
	register(s, op, inLane(s.surveys, handle))
}

// bulk registers a handler that takes a body, and may change the whole site.
func bulk[In, Out any](s *server, op huma.Operation, limit bodyLimit, handle handler[In, Out]) {
	op.MaxBodyBytes, op.BodyReadTimeout = -1, -1 // admitBody enforces both.
	op.Middlewares = append(op.Middlewares, admitBody(s.bulk, limit))
	register(s, op, handle)
}

// schemaOf adds a type to the OpenAPI description, for a body that huma does not handle itself.
func schemaOf[T any](s *server) *huma.Schema {
	return s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

type body[T any] struct{ Body T }

// register adds a handler outside the lanes, and turns its errors into statuses.
func register[In, Out any](s *server, op huma.Operation, handle handler[In, Out]) {
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.status(op, err)
		}
		return &body[Out]{out}, nil
	})
}

// Key names one BMC. Like the other parts of a request it is exported, since huma reads no other embedded struct.
type Key struct {
	Key string `path:"key" maxLength:"256" doc:"A MAC, address, serial, name or machine id."`
}

// Paging is the query of every list.
type Paging struct {
	Cursor string `query:"cursor" maxLength:"256" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"5000" default:"500"`
}

// noInput, byKey and byPage adapt a method that takes nothing, the key in the path, or a cursor and a limit.
func noInput[Out any](call func(context.Context) (Out, error)) handler[struct{}, Out] {
	return func(ctx context.Context, _ *struct{}) (Out, error) { return call(ctx) }
}

func byKey[Out any](call func(context.Context, string) (Out, error)) handler[Key, Out] {
	return func(ctx context.Context, in *Key) (Out, error) { return call(ctx, in.Key) }
}

func byPage[Out any](call func(context.Context, string, int) (Out, error)) handler[Paging, Out] {
	return func(ctx context.Context, in *Paging) (Out, error) { return call(ctx, in.Cursor, in.Limit) }
}

// pagesOf makes a handler of a method that returns a whole list.
func pagesOf[T any](list func(context.Context) ([]T, error)) handler[Paging, client.Page[T]] {
	return func(ctx context.Context, in *Paging) (client.Page[T], error) {
		all, err := list(ctx)
		if err != nil {
			return client.Page[T]{}, err
		}
		return query.PageOf(all, in.Cursor, in.Limit)
	}
}
