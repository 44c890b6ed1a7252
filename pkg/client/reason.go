package client

import "github.com/muster/muster/internal/model/reason"

// Reason is a stable code for why a BMC is not progressing, or for an alert. The empty Reason means
// that nothing is wrong. docs/troubleshooting.md lists the codes.
type Reason = reason.Reason

// PhaseState is the state of a BMC in one phase.
type PhaseState = reason.State

// The states. A pending BMC moves on unaided, a blocked BMC may need the operator,
// and a skipped BMC has no further to go.
const (
	PhasePending = reason.StatePending
	PhaseBlocked = reason.StateBlocked
	PhaseDone    = reason.StateDone
	PhaseSkipped = reason.StateSkipped
)

// NextStep is what an operator should do: a Text, and Commands with the likeliest first.
type NextStep = reason.NextStep

// Command is a Line for a shell, and When to run it.
type Command = reason.Command
