// Package refusal is the error for an operator's request that cannot be served as it was sent.
// The API gives each Fault an HTTP status of its own.
package refusal

import (
	"errors"
	"fmt"
)

// Fault says what is wrong with a request.
type Fault int

// The faults.
const (
	// NotFound is a key, rack or id that names nothing.
	NotFound Fault = iota
	// Conflict is a request that the site's present state does not allow.
	Conflict
	// Invalid is a request that no state would allow.
	Invalid
)

// Error is a refusal. Its message is written for the operator.
type Error struct {
	Fault   Fault
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns a refusal with this fault.
func (f Fault) Errorf(format string, args ...any) error {
	return &Error{f, fmt.Sprintf(format, args...)}
}

// Is reports whether err is a refusal with the given fault.
func Is(err error, fault Fault) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Fault == fault
}
