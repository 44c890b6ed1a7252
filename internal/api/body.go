package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/util/input"
)

// largeBody is about 10,000 entries.
const largeBody = 1 << 20

// admitBody checks a body's size and shape before anything decodes it. The request takes its
// turn first, so that the lane also bounds how many bodies are in memory.
func admitBody(l *lane, limit bodyLimit) func(huma.Context, func(huma.Context)) {
	tooLarge := fmt.Sprintf("the body is larger than %d MiB", limit.bytes>>20)
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		if r.ContentLength > limit.bytes {
			refuse(w, http.StatusRequestEntityTooLarge, tooLarge)
			return
		}
		leave, err := l.enter(r.Context())
		if err != nil {
			refuse(w, http.StatusTooManyRequests, err.Error())
			return
		}
		defer leave()
		_ = ctx.SetReadDeadline(time.Now().Add(bodyTime)) // If the connection has gone, the read will fail.
		data, err := io.ReadAll(io.LimitReader(r.Body, limit.bytes+1))
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			refuse(w, http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %s", bodyTime))
		case err != nil:
			refuse(w, http.StatusBadRequest, "the body is cut short")
		case int64(len(data)) > limit.bytes:
			refuse(w, http.StatusRequestEntityTooLarge, tooLarge)
		default:
			if err := checkShape(data, limit.values); err != nil {
				refuse(w, http.StatusUnprocessableEntity, err.Error())
				return
			}
			large := len(data) > largeBody
			// Buffers let go of the data once huma has its copy. A bytes.Reader would hold it to the request's end.
			r.Body = io.NopCloser(&net.Buffers{data})
			next(ctx)
			if large {
				// The collector would pace itself by this request's peak, and let the heap grow to twice that.
				debug.FreeOSMemory()
			}
		}
	}
}

// checkShape refuses JSON that would cost far more to decode than to send. It leaves syntax,
// and any other format, to the decoder.
func checkShape(data []byte, maxValues int) error {
	data, _ = input.Text(data) // The decoder refuses what is not text.
	data = bytes.TrimSpace(data)
	if len(data) == 0 || data[0] != '{' && data[0] != '[' {
		return nil
	}
	var members [maxDepth + 1]int
	var depth, values int
	var quoted bool
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
			if depth > maxDepth {
				return fmt.Errorf("the body nests deeper than %d levels", maxDepth)
			}
			members[depth] = 1
			values++
		case c == '}' || c == ']':
			depth = max(depth-1, 0)
		case c == ',':
			members[depth]++
			values++
		}
		switch {
		case members[depth] > maxMembers:
			return fmt.Errorf("a list or object in the body has more than %d members", maxMembers)
		case values > maxValues:
			return fmt.Errorf("the body has more than %d values", maxValues)
		}
	}
	return nil
}

// SecretBody is a JSON body that huma leaves undecoded. It may hold a password, which huma's refusals would repeat.
type SecretBody struct {
	RawBody []byte `contentType:"application/json"`
}

func (b SecretBody) raw() []byte { return b.RawBody }

// confidential is bulk for a request that embeds SecretBody. It decodes the body for the handler.
func confidential[In interface{ raw() []byte }, Body, Out any](
	s *server, op huma.Operation, limit bodyLimit, handle func(context.Context, *In, *Body) (Out, error),
) {
	op.SkipValidateBody, op.RequestBody = true, &huma.RequestBody{}
	bulk(s, op, limit, func(ctx context.Context, in *In) (out Out, _ error) {
		var body Body
		if err := decodeQuietly((*in).raw(), &body); err != nil {
			return out, err
		}
		return handle(ctx, in, &body)
	})
	// Huma has described the body as bytes, so its real schema is put in afterwards.
	op.RequestBody.Content["application/json"].Schema = schemaOf[Body](s)
}

// decodeQuietly decodes strictly. Its errors name fields, and never values.
func decodeQuietly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	wrong, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil && !decoder.More():
		return nil
	case wrongType && wrong.Field != "":
		return refusal.Invalid.Errorf("the body's %s has the wrong type; see /openapi.json", wrong.Field)
	case err != nil && strings.HasPrefix(err.Error(), "json: unknown field"):
		return refusal.Invalid.Errorf("the body has an %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return refusal.Invalid.Errorf("the body is not one JSON object of the form in /openapi.json")
}
