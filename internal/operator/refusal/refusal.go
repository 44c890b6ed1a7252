// Package refusal is the error for an operator's request that cannot be served as it was sent.
package refusal

import (
	"errors"
	"fmt"
	"net/http"
)

// Fault says what is wrong with a request. Its value is the HTTP status with which the API answers.
type Fault int

const (
	// NotFound is a key, rack or id that names nothing.
	NotFound Fault = http.StatusNotFound
	// Conflict is a request that the site's present state does not allow.
	Conflict Fault = http.StatusConflict
	// Invalid is a request that no state would allow.
	Invalid Fault = http.StatusBadRequest
)

// Error is a refusal. Its message is written for the operator.
type Error struct {
	Fault   Fault
	Message string
	// Choices are what the operator may have meant, for a request that does not say.
	Choices []Choice
}

// Choice is one line under a refusal's message.
type Choice struct{ Name, Text string }

func (e *Error) Error() string { return e.Message }

func (f Fault) Errorf(format string, args ...any) error {
	return &Error{Fault: f, Message: fmt.Sprintf(format, args...)}
}

func Is(err error, fault Fault) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Fault == fault
}
