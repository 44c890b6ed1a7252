package preingest

import (
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Some BMCs cut their host's power to write an image, as a Supermicro does for its BIOS. Muster shuts such a
// host down first, so that its operating system is asked, and powers it on again however the flash ends.

// shutdownFor returns the shutdown that must be over before an image is sent, or nil if it needs none.
func (f flasher) shutdownFor(image redfish.Image) *rules.Sequence {
	if f.Report.Kind != inventory.KindHost || !redfish.ScopeOf(f.Report, image).StopsSystem {
		return nil
	}
	if f.State.Stop == nil {
		f.State.Stop = new(rules.Sequence)
	}
	if stop := f.State.Stop; len(stop.Actions) == 0 {
		stop.Actions = []rules.Action{rules.PowerOff}
	}
	return f.State.Stop
}

// awaitShutdown leaves the flash at its upload, which a later visit tries again, unless the host will not go off.
func (f flasher) awaitShutdown(err error) error {
	f.Since = f.State.Stop.Since
	if err == nil && f.Stuck(f.State.Stop) {
		f.fail("the host must be off for this image, and does not switch off")
	}
	return err
}

// restoreAfterFlash comes before the end of a flash is dealt with, since that may block the BMC.
func (v *visit) restoreAfterFlash() bool {
	f := v.State.Flash
	return f != nil && flashSteps[f.Step] == nil && v.restoreHost()
}

// restoreHost powers on a host that was shut down for a flash.
func (v *visit) restoreHost() bool {
	stop := v.State.Stop
	v.State.Stop = nil
	if stop == nil || !stop.SwitchedOff {
		return false
	}
	v.State.Start = &start{Power: stop.Restoring()}
	return v.continueStart()
}
