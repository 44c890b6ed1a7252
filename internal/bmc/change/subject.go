// Package change is what preingestion and init share: who may be changed, how a change
// is recorded before it is sent, and the loop that runs a stored state machine per BMC.
package change

import (
	"cmp"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// Subject is an explored BMC, and all that decides whether it may be changed.
type Subject struct {
	*bmc.Access

	Report *inventory.Report
	// Machine is nil before creation.
	Machine *db.Machine

	// inService says that the BMC is part of a ready machine other than Machine: a DPU's
	// host, or the one with its serial, whose BMC board it has replaced.
	inService, allPaused bool
}

func isReady(m *db.Machine) bool { return m != nil && m.ReadyAt != nil }

// Owner returns the entry under which the BMC may be changed: its own, or for a DPU its host's.
func (s *Subject) Owner() *inventory.Expected {
	if s.Report.Kind == inventory.KindDPU {
		return s.Host
	}
	if s.Entry != nil && s.Entry.Kind == s.Report.Kind {
		return s.Entry
	}
	return nil
}

// Permission says whether a change that a setting enables may be made to one BMC.
type Permission string

// The permissions.
const (
	Allowed Permission = "allowed"
	// Paused: allowed once the operator resumes.
	Paused Permission = "paused"
	// Ready: allowed once the operator reprocesses the machine, or a DPU's host.
	Ready Permission = "ready"
	// HostUnknown: a DPU that no one expected host has claimed yet.
	HostUnknown Permission = "host_unknown"
	// OutOfScope: not expected, not within [changes], or a card of a host that ignores its cards.
	OutOfScope Permission = "out_of_scope"
)

// Permission applies the rules that hold for every change but a password's.
func (s *Subject) Permission() Permission {
	owner, dpu := s.Owner(), s.Report.Kind == inventory.KindDPU
	switch {
	case owner == nil && dpu && !isReady(s.Machine):
		return HostUnknown
	case owner == nil, !s.Config.Changes.Covers(owner),
		dpu && cmp.Or(owner.DPUPolicy, s.Config.SiteExplorer.DPUPolicy) == inventory.PolicyIgnore:
		return OutOfScope
	case isReady(s.Machine), s.inService:
		return Ready
	case s.paused():
		return Paused
	}
	return Allowed
}

func (s *Subject) paused() bool {
	owner := s.Owner()
	return s.allPaused || owner != nil && owner.Paused
}

// ReadOnly reports whether the BMC goes through a phase unchanged, rather than wait to be changed.
func (s *Subject) ReadOnly() bool {
	p := s.Permission()
	return p == Ready || p == OutOfScope
}

// PasswordDue reports whether the next probe would change the BMC's password.
func (s *Subject) PasswordDue() (bool, error) {
	if s.Config.Credentials.Rotate == config.RotateOff || s.allPaused || s.State.Known == nil {
		return false, nil
	}
	current, err := s.Proven()
	return current == nil || s.Target(current.Login, false) != nil, err
}

// Change is something that the settings would have done to a BMC.
type Change struct {
	What   string `json:"what" enum:"password,clock,firmware,dpu_mode,bios,network_boot,power"`
	Detail string `json:"detail"`
}

// Poll returns the wait before the next look at something that began at since: short at
// first, when a quick BMC may be done, and never above longest. Each look costs a connection and a login.
func Poll(since, now time.Time, longest time.Duration) time.Duration {
	return pace.Jitter(min(now.Sub(since)/2+time.Second, longest))
}
