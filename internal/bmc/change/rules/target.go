// Package rules decides whether a BMC may be changed, and has the plain values in which preingestion
// and init say what they want done. It does no I/O: package change loads these values and acts on them.
// Begin with guard.go, which has the checks that every write must pass.
package rules

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

// Target is an explored BMC, and all that decides whether it may be changed.
type Target struct {
	Config *config.Config
	MAC    inventory.MAC
	IP     netip.Addr
	Serial inventory.Serial
	Report *inventory.Report
	// ExploredAt dates the report. Until DisturbedUntil, silence or a new certificate counts as Muster's doing.
	ExploredAt, DisturbedUntil time.Time
	// Entry is the BMC's own entry, and Host is the entry that claims a DPU.
	Entry, Host *inventory.Expected
	// Created says that the BMC has a machine, and MachineReady that this is ready. InService says that the BMC is
	// part of another ready machine: a DPU's host, or the machine with its serial, whose BMC board it has replaced.
	Created, MachineReady, InService bool
	// SitePaused says that the operator has paused all changes.
	SitePaused bool
}

// Owner returns the entry under which the BMC may be changed: its own, or for a DPU its host's.
func (t *Target) Owner() *inventory.Expected {
	if t.Report.Kind == inventory.KindDPU {
		return t.Host
	}
	if t.Entry != nil && t.Entry.Kind == t.Report.Kind {
		return t.Entry
	}
	return nil
}

// Model returns the settings for the BMC's model, which are empty if the site has none.
func (t *Target) Model() config.HostModel {
	model, _ := t.Config.Model(t.Report.Vendor, t.Report.Model)
	return model
}

// Permission says whether a change that a setting enables may be made to one BMC.
type Permission string

const (
	Allowed Permission = "allowed"
	// Paused is allowed once the operator resumes.
	Paused Permission = "paused"
	// Ready is allowed once the operator reprocesses the machine, or a DPU's host.
	Ready Permission = "ready"
	// HostUnknown is for a DPU until exactly one expected host claims it.
	HostUnknown Permission = "host_unknown"
	// OutOfScope is for a BMC that is not expected or not within [changes], or whose host ignores its DPUs.
	OutOfScope Permission = "out_of_scope"
)

// Permission applies the rules that hold for every change but a password's.
func (t *Target) Permission() Permission {
	owner, dpu := t.Owner(), t.Report.Kind == inventory.KindDPU
	switch {
	case owner == nil && dpu && !t.MachineReady:
		return HostUnknown
	case owner == nil, !t.Config.Changes.Covers(owner),
		dpu && cmp.Or(owner.DPUPolicy, t.Config.SiteExplorer.DPUPolicy) == inventory.PolicyIgnore:
		return OutOfScope
	case t.MachineReady, t.InService:
		return Ready
	case t.paused():
		return Paused
	}
	return Allowed
}

func (t *Target) paused() bool {
	owner := t.Owner()
	return t.SitePaused || owner != nil && owner.Paused
}

// ReadOnly reports whether the BMC goes through a phase unchanged, rather than wait to be changed.
func (t *Target) ReadOnly() bool {
	p := t.Permission()
	return p == Ready || p == OutOfScope
}

// Change is something that the settings would have done to a BMC.
type Change struct {
	What, Detail string
	// Rollout is the id of a flash's image.
	Rollout string
}
