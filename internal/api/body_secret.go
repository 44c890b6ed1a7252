package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/muster/muster/internal/operator/refusal"
)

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
			return out, refusal.Invalid.Errorf("%v", err)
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
		return fmt.Errorf("the body's %s has the wrong type; see /openapi.json", wrong.Field)
	case err != nil && strings.HasPrefix(err.Error(), "json: unknown field"):
		return fmt.Errorf("the body has an %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return errors.New("the body is not one JSON object of the form in /openapi.json")
}
