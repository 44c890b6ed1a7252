// Package reason lists why something is not progressing, and what to do about each.
// The labels are public: they appear in the API and in metrics.
package reason

import (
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

// Routine reports whether the reason is part of ingestion, or only the echo of another BMC's.
func (r Reason) Routine() bool { return definitions[r].routine }

// Action returns the operator's next step as prose, for no BMC in particular.
func (r Reason) Action() string { return r.NextStep(Target{}).String() }
