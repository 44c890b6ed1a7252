//go:build strict

package client

import (
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// Reason is a stable code for why a BMC is not progressing, or for an alert. The empty Reason means
// that nothing is wrong. docs/troubleshooting.md lists the codes.
type Reason string

// PhaseState is the state of a BMC in one phase.
type PhaseState string

// The states. A pending BMC moves on unaided, a blocked BMC may need the operator,
// and a skipped BMC has no further to go.
const (
	PhasePending PhaseState = "pending"
	PhaseBlocked PhaseState = "blocked"
	PhaseDone    PhaseState = "done"
	PhaseSkipped PhaseState = "skipped"
)

// NextStep is what an operator should do.
type NextStep struct {
	Text     string    `json:"text"`
	Commands []Command `json:"commands" nullable:"false" doc:"Choices, the likeliest first."`
}

// Command is a line for a shell, and when to run it.
type Command struct {
	When string `json:"when,omitempty"`
	Line string `json:"line" doc:"For sh, bash, zsh or fish. A word in angle brackets is one that only the operator knows."`
}

// String gives the step as prose.
func (s NextStep) String() string {
	text := s.Text
	for _, c := range s.Commands {
		if c.When != "" {
			text += " " + c.When + ":"
		}
		text += " `" + c.Line + "`."
	}
	return strings.TrimSpace(text)
}

// Port is an interface of a machine.
type Port struct {
	MAC  inventory.MAC `json:"mac"`
	Role PortRole      `json:"role"`
}

// PortRole is what an interface is for.
type PortRole string

// The roles of an interface. A dormant one is the host port of a DPU other than the primary.
const (
	PortBMC     PortRole = "bmc"
	PortOOB     PortRole = "oob"
	PortBoot    PortRole = "boot"
	PortData    PortRole = "data"
	PortDormant PortRole = "dormant"
)

// Finding is one way in which the stored state is not as it must be.
type Finding struct {
	Check   string `json:"check"`
	Subject string `json:"subject" doc:"The MAC, address, value or machine concerned."`
	Detail  string `json:"detail"`
}
