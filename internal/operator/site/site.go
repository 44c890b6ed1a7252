// Package site answers an operator's questions about the stored state, and carries out
// their requests. Its types are the API's JSON.
package site

import (
	"fmt"

	"github.com/muster/muster/internal/engine/worker"
)

// Site is the operator's side of the service.
type Site struct{ *worker.Env }

// Fault is a kind of request that cannot be served as it stands.
type Fault int

// The faults.
const (
	NotFound Fault = iota
	Conflict
	Invalid
)

// Error is a refusal whose cause lies with the request.
type Error struct {
	Fault   Fault
	Message string
}

func (e *Error) Error() string { return e.Message }

func (f Fault) errorf(format string, args ...any) error {
	return &Error{f, fmt.Sprintf(format, args...)}
}

var errCursor = Invalid.errorf("the cursor is not one that this list gave")

// page makes a Page of items that were read with the given limit.
func page[T any](items []T, limit int, cursor func(T) string) Page[T] {
	p := Page[T]{Items: append([]T{}, items...)}
	if len(items) == limit {
		p.Next = cursor(items[limit-1])
	}
	return p
}
