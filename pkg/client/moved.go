//go:build !strict

package client

import (
	"fmt"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
)

// Until their users are ready, these are aliases. The build tag strict gives the final types.
type (
	Reason     = reason.Reason
	PhaseState = reason.State
	NextStep   = reason.NextStep
	Command    = reason.Command
	Port       = record.Port
	PortRole   = record.PortRole
	Finding    = record.Finding
)

const (
	PhasePending = reason.StatePending
	PhaseBlocked = reason.StateBlocked
	PhaseDone    = reason.StateDone
	PhaseSkipped = reason.StateSkipped
	PortBMC      = record.PortBMC
	PortOOB      = record.PortOOB
	PortBoot     = record.PortBoot
	PortData     = record.PortData
	PortDormant  = record.PortDormant
)

// Check refuses a reason that does not exist.
func (f Filter) Check() error {
	if f.Reason == "" || f.Reason.Meaning() != "" {
		return nil
	}
	var all []string
	for _, r := range reason.All() {
		all = append(all, string(r))
	}
	return fmt.Errorf("%.64q is not a reason; `muster status` shows those in use, of: %s", f.Reason, strings.Join(all, ", "))
}
