package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
)

// maxProblems bounds the answer to a file in which everything is wrong.
const maxProblems = 1000

// status turns a handler's error into an answer. An unexpected error goes to the log, and not to the client.
func (s *server) status(op huma.Operation, err error) error {
	if busy, ok := errors.AsType[busyError](err); ok {
		headers := http.Header{"Retry-After": {retryAfter}}
		return huma.ErrorWithHeaders(huma.Error429TooManyRequests(busy.Error()), headers)
	}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		var details []error
		for _, choice := range refused.Choices[:min(len(refused.Choices), maxProblems)] {
			details = append(details, &huma.ErrorDetail{Location: choice.Name, Message: choice.Text})
		}
		return huma.NewError(int(refused.Fault), refused.Message, details...)
	}
	if problems, ok := errors.AsType[expected.Problems](err); ok {
		var details []error
		for _, p := range problems[:min(len(problems), maxProblems)] {
			message := strings.TrimPrefix(p.Field+": "+p.Cause, ": ")
			details = append(details, &huma.ErrorDetail{Location: p.Where, Message: message})
		}
		summary := fmt.Sprintf("nothing was imported; problems found: %d", len(problems))
		return huma.Error422UnprocessableEntity(summary, details...)
	}
	if store.Unavailable(err) {
		return huma.Error503ServiceUnavailable("the database does not answer")
	}
	s.site.Log.Error("request failed", zap.String("operation", op.OperationID), zap.Error(err))
	return huma.Error500InternalServerError("Muster failed on this request; its log has the cause")
}

// retryAfter is in seconds. Every limit has room again by then, or is worth asking again.
const retryAfter = "1"

// refuse answers a request that has not reached its handler.
func refuse(w http.ResponseWriter, status int, detail string) {
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", retryAfter)
	}
	// Otherwise the server would wait for an unwanted body before it answers.
	w.Header().Set("Connection", "close")
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // the client has gone
}
