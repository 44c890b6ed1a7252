package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"
)

// stream registers a handler whose answer is too large to encode in one piece. Out describes the answer.
// read must take its own turn among the surveys.
func stream[Out, In, Read any](
	s *server, op huma.Operation, read handler[In, Read], write func(io.Writer, Read) error,
) {
	content := map[string]*huma.MediaType{"application/json": {Schema: schemaOf[Out](s)}}
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content}}
	// A turn in this lane is held until the answer is sent, unlike the turn at the database.
	inMemory := newLane("exports", func() int { return streamsAtOnce })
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
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		result, err := read(ctx, in)
		if err != nil {
			return nil, s.status(op, err)
		}
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			ctx.SetHeader("Content-Type", "application/json")
			if err := write(ctx.BodyWriter(), result); err != nil && ctx.Context().Err() == nil {
				s.site.Log.Warn("an answer was cut short", zap.String("operation", op.OperationID), zap.Error(err))
			}
		}}, nil
	})
}
