package sim

import "github.com/muster/muster/pkg/inventory"

// Mode returns the mode that a DPU runs in.
func (b *BMC) Mode() inventory.DPUMode {
	defer b.lock()()
	return b.mode
}

// SetMode puts a DPU in a mode at once.
func (b *BMC) SetMode(mode inventory.DPUMode) {
	defer b.lock()()
	b.mode, b.pendingMode = mode, ""
}

func (s *state) modeName() string {
	switch {
	case s.faults.BIOSMissing:
	case s.mode == inventory.ModeDPU:
		return "DpuMode"
	case s.mode == inventory.ModeNIC:
		return "NicMode"
	}
	return ""
}

// requestMode changes nothing that can be read until the host has been off.
func (b *BMC) requestMode(r *request) answer {
	var action struct{ Mode string }
	if refusal, ok := r.decode(&action); !ok {
		return refusal
	}
	switch action.Mode {
	case "DpuMode":
		b.pendingMode = inventory.ModeDPU
	case "NicMode":
		b.pendingMode = inventory.ModeNIC
	default:
		return notInList(action.Mode, "Mode")
	}
	b.stats.ModeSets++
	return done()
}
