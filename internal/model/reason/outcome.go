package reason

import "fmt"

// State is where a BMC stands in one phase.
type State string

// The states. A pending BMC moves on unaided; a blocked one may need the operator;
// a skipped one has no further to go.
const (
	StatePending State = "pending"
	StateBlocked State = "blocked"
	StateDone    State = "done"
	StateSkipped State = "skipped"
)

// Outcome is a state and its explanation.
type Outcome struct {
	State  State  `json:"state"`
	Reason Reason `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Done returns the outcome of a phase that is passed.
func Done() Outcome { return Outcome{State: StateDone} }

// IsDone reports whether the phase is passed.
func (o Outcome) IsDone() bool { return o.State == StateDone }

// Blocked returns a blocked outcome with this reason.
func (r Reason) Blocked(format string, args ...any) Outcome {
	return Outcome{StateBlocked, r, fmt.Sprintf(format, args...)}
}

// Pending returns a pending outcome with this reason.
func (r Reason) Pending(format string, args ...any) Outcome {
	return Outcome{StatePending, r, fmt.Sprintf(format, args...)}
}

// Skipped returns a skipped outcome with this reason.
func (r Reason) Skipped(format string, args ...any) Outcome {
	return Outcome{StateSkipped, r, fmt.Sprintf(format, args...)}
}
