package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/operator/refusal"
)

// withRawBody is a request whose body huma leaves undecoded.
type withRawBody[In any] interface {
	*In
	raw() []byte
}

type secretBody struct {
	RawBody []byte `contentType:"application/json"`
}

func (b *secretBody) raw() []byte { return b.RawBody }

// confidential is bulk for a JSON body that may hold a password, which huma's own refusals would repeat.
func confidential[In any, P withRawBody[In], Body, Out any](
	s *server, op huma.Operation, limit bodyLimit, handle func(context.Context, P, *Body) (Out, error),
) {
	op.SkipValidateBody = true
	bulk(s, op, limit, func(ctx context.Context, in *In) (out Out, _ error) {
		var body Body
		if err := decodeQuietly(P(in).raw(), &body); err != nil {
			return out, refusal.Invalid.Errorf("%v", err)
		}
		return handle(ctx, in, &body)
	})
	// Huma has described the body as bytes, so its real schema is put in afterwards.
	api := s.api.OpenAPI()
	schema := api.Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")
	path := api.Paths[op.Path]
	for _, registered := range []*huma.Operation{path.Post, path.Patch} {
		if registered != nil && registered.OperationID == op.OperationID {
			registered.RequestBody.Content["application/json"].Schema = schema
		}
	}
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
		return fmt.Errorf("the body's %s has the wrong type; see /openapi.json", wrong.Field)
	case err != nil && strings.HasPrefix(err.Error(), "json: unknown field"):
		return fmt.Errorf("the body has an %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return errors.New("the body is not one JSON object of the form in /openapi.json")
}
