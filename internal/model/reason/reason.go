// Package reason lists why something is not progressing, and what to do about each.
// The labels are public: they appear in the API and in metrics.
//
// The reasons are defined in a file for each phase: changes.go has those of preingestion and init,
// and other.go those of creation, of any phase, and the alerts. To add a reason, define it there,
// return it from a stage's rule, and run this package's tests with -update to list it in the manual.
package reason

import (
	"fmt"
	"maps"
	"slices"
)

// Reason is a stable label. The empty Reason means that nothing is wrong.
type Reason string

type definition struct {
	meaning, advice string
	commands        []template
	routine         bool
}

var definitions = map[Reason]definition{}

// define keeps each label beside its meaning and its next step, so that none can lack one.
func define(label, meaning, advice string, commands ...template) Reason {
	definitions[Reason(label)] = definition{meaning, advice, commands, false}
	return Reason(label)
}

// routine is define for a reason that a healthy site has too.
func routine(label, meaning, advice string, commands ...template) Reason {
	definitions[Reason(label)] = definition{meaning, advice, commands, true}
	return Reason(label)
}

// All returns every reason, sorted.
func All() []Reason { return slices.Sorted(maps.Keys(definitions)) }

// Meaning says in a sentence what has happened.
func (r Reason) Meaning() string { return definitions[r].meaning }

// Routine reports whether the reason is a normal part of ingestion, or only follows from another BMC's reason.
func (r Reason) Routine() bool { return definitions[r].routine }

// Action returns the operator's next step as prose, for no BMC in particular.
func (r Reason) Action() string { return r.NextStep(Target{}).String() }

// State is a BMC's progress in one phase.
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

func Done() Outcome { return Outcome{State: StateDone} }

func (o Outcome) IsDone() bool { return o.State == StateDone }

func (r Reason) Blocked(format string, args ...any) Outcome {
	return Outcome{StateBlocked, r, fmt.Sprintf(format, args...)}
}

func (r Reason) Pending(format string, args ...any) Outcome {
	return Outcome{StatePending, r, fmt.Sprintf(format, args...)}
}

func (r Reason) Skipped(format string, args ...any) Outcome {
	return Outcome{StateSkipped, r, fmt.Sprintf(format, args...)}
}
