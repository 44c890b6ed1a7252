package rules

import (
	"errors"
	"fmt"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// ErrLeak holds back a write that could power on a machine with a coolant leak.
var ErrLeak = errors.New("a leak is reported")

// MayPowerOn reports whether a write could leave a host running that was off. A restart could,
// since a BMC that detects a leak may switch its host off at any moment.
func (w Write) MayPowerOn(r *inventory.Report) bool {
	if r.Kind != inventory.KindHost {
		return false
	}
	switch w.Action {
	case PowerOn, Restart, GracefulRestart, CycleAC:
		return true
	case Flash:
		return redfish.ScopeOf(r, w.Image).StopsSystem
	default:
		return false
	}
}

// CheckDry judges a reading of the leak detectors, and the error of that reading. A detector that
// cannot be read may be wet.
func CheckDry(leaks inventory.Leaks, readErr error) error {
	if wet := leaks.Wet(); len(wet) > 0 {
		locations := column.Of(wet, func(detector inventory.Part) string { return detector.Location })
		return fmt.Errorf("%w by %s", ErrLeak, text.List(locations))
	}
	if readErr != nil {
		return fmt.Errorf("it is not powered on until its leak detectors can be read: %w", readErr)
	}
	return nil
}
