package change

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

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

// powerGate spaces the power-ons in a rack. Hosts with no rack may all share one feed, so they count as one rack.
func (s *Subject) powerGate() (_ store.Gate, limited bool) {
	interval := s.Config.Changes.PowerOnInterval.Duration
	return store.Gate{Name: "power/" + s.rack(), Size: 1, Period: interval}, interval > 0
}

func (s *Subject) rack() string {
	if owner := s.Owner(); owner != nil {
		return owner.Rack
	}
	return ""
}

// awaitPowerTurn says that the host is in line at its powerGate.
func (v *Visit[S]) awaitPowerTurn() {
	interval := v.Config.Changes.PowerOnInterval.Duration
	if v.rack() == "" {
		v.Stand(reason.PowerQueue.Pending("of the hosts with no rack, one is powered on every %s", interval))
		return
	}
	v.Stand(reason.PowerQueue.Pending("one machine in its rack is powered on every %s", interval))
}

// Hold takes a place at a gate, to keep until Release. If there is none, the BMC waits in line with that outcome.
func (v *Visit[S]) Hold(ctx context.Context, tx *store.Tx, gate store.Gate, inLine reason.Outcome) (bool, error) {
	if v.release = false; slices.Contains(v.held, gate.Name) {
		return true, nil
	}
	passed, err := tx.Pass(ctx, gate, v.phase, []inventory.MAC{v.MAC})
	if passed == 1 {
		v.held = append(v.held, gate.Name)
	} else {
		v.Stand(inLine)
	}
	return passed == 1, err
}

// HoldHost is Hold for the claim that the BMC shares with its host or its DPUs. It comes before any other gate.
func (v *Visit[S]) HoldHost(ctx context.Context, tx *store.Tx) (bool, error) {
	gate := v.hostGate()
	if len(v.held) > 0 && !slices.Contains(v.held, gate.Name) {
		if v.Owner() == nil {
			v.release = false // a DPU whose host has dropped out of sight is still in it
			return true, nil
		}
		// It has changed hosts, and must not wait for the new one with a place that the new one waits for.
		if err := v.leave(ctx, tx, v.held); err != nil {
			return false, err
		}
	}
	return v.Hold(ctx, tx, gate, reason.HostBusy.Pending("another part of the same machine is being changed"))
}

// StepAside keeps the host's claim, and gives up the places that other machines wait for.
// A run that calls neither this nor Hold gives up all of them.
func (v *Visit[S]) StepAside(ctx context.Context, tx *store.Tx) error {
	v.release = false
	return v.leave(ctx, tx, slices.DeleteFunc(slices.Clone(v.held), func(gate string) bool { return strings.HasPrefix(gate, hostGates) }))
}

func (v *Visit[S]) leave(ctx context.Context, tx *store.Tx, gates []string) error {
	if len(gates) == 0 {
		return nil
	}
	v.held = slices.DeleteFunc(slices.Clone(v.held), func(gate string) bool { return slices.Contains(gates, gate) })
	return tx.GateLeave(ctx, []inventory.MAC{v.MAC}, gates)
}
