// Package hardware is what preingestion and init share: who may be changed, how a change
// is recorded before it is sent, and the loop that runs a stored state machine per BMC.
package hardware

import (
	"cmp"
	"context"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/worker"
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

// Load returns a Subject for each of the MACs that has a report.
func Load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Subject, error) {
	return load(ctx, env, q, macs, bmc.Load)
}

// loadMachines returns a Subject that knows only its machine, for each of the MACs that has one.
func loadMachines(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]*Subject, error) {
	machines, err := store.Machines(ctx, q, macs)
	subjects := make(map[inventory.MAC]*Subject, len(machines))
	for mac, m := range machines {
		subjects[mac] = &Subject{Access: bmc.Unknown(env, mac), Report: &inventory.Report{Kind: m.Kind}, Machine: m}
	}
	return subjects, err
}

func load(ctx context.Context, env *worker.Env, q *db.Queries, macs []inventory.MAC, access bmc.Loader) (map[inventory.MAC]*Subject, error) {
	reports, err := store.Reports(ctx, q, macs)
	if err != nil || len(reports) == 0 {
		return nil, err
	}
	var explored, withBaseline []inventory.MAC
	for mac, r := range reports {
		explored = append(explored, mac)
		if model, _ := env.Config.Model(r.Vendor, r.Model); len(model.Components) > 0 {
			withBaseline = append(withBaseline, mac)
		}
	}
	if err := store.AddFirmware(ctx, q, reports, withBaseline); err != nil {
		return nil, err
	}
	all, err := access(ctx, env, q, explored)
	if err != nil {
		return nil, err
	}
	var (
		paused bool
		ready  map[inventory.Serial]bool
	)
	if env.Config.ChangesHardware() {
		if paused, err = store.ChangesPaused(ctx, q); err != nil {
			return nil, err
		}
		if err := bmc.FindHosts(ctx, q, all); err != nil {
			return nil, err
		}
		if ready, err = readySerials(ctx, q, all); err != nil {
			return nil, err
		}
	}
	for _, a := range all {
		if a.Host != nil {
			explored = append(explored, a.Host.BMCMAC)
		}
	}
	machines, err := store.Machines(ctx, q, explored)
	subjects := make(map[inventory.MAC]*Subject, len(all))
	for mac, a := range all {
		inService := ready[a.Endpoint.Serial] || a.Host != nil && isReady(machines[a.Host.BMCMAC])
		subjects[mac] = &Subject{Access: a, Report: reports[mac], Machine: machines[mac], inService: inService, allPaused: paused}
	}
	return subjects, err
}

// readySerials finds which of the BMCs' serials belong to a ready machine.
func readySerials(ctx context.Context, q *db.Queries, all map[inventory.MAC]*bmc.Access) (map[inventory.Serial]bool, error) {
	var serials []string
	for _, a := range all {
		serials = append(serials, string(a.Endpoint.Serial))
	}
	found, err := q.MachineSerialsReady(ctx, serials)
	ready := map[inventory.Serial]bool{}
	for _, serial := range found {
		ready[serial] = true
	}
	return ready, err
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
	case owner.Paused, s.allPaused:
		return Paused
	}
	return Allowed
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

// hostGates starts the name of every hostGate.
const hostGates = "host/"

// hostGate is the one claim that a host and its DPUs share for flashes, resets and power.
func (s *Subject) hostGate() store.Gate {
	mac := s.MAC
	if owner := s.Owner(); owner != nil {
		mac = owner.BMCMAC
	}
	return store.Gate{Name: hostGates + mac.String(), Size: 1}
}

// powerGate spaces the power-ons in a rack. A machine with no rack shares a feed with no one that Muster knows of.
func (s *Subject) powerGate() (_ store.Gate, limited bool) {
	interval := s.Config.Changes.PowerOnInterval.Duration
	if owner := s.Owner(); owner != nil && owner.Rack != "" && interval > 0 {
		return store.Gate{Name: "power/" + owner.Rack, Size: 1, Period: interval}, true
	}
	return store.Gate{}, false
}

// Change is something that the settings would have done to a BMC.
type Change struct {
	What   string `json:"what" enum:"password,clock,firmware,dpu_mode,bios,network_boot,power"`
	Detail string `json:"detail"`
}

// Poll returns the wait before the next look at something that began at since: short at
// first, when a quick BMC may be done, and never above longest.
func Poll(since, now time.Time, longest time.Duration) time.Duration {
	return pace.Jitter(min(now.Sub(since)/2+250*time.Millisecond, longest))
}
