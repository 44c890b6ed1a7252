package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// These hold back a write that could power on a host with a coolant leak.
var (
	ErrLeak        = errors.New("a leak is reported")
	ErrLeakUnknown = errors.New("its leak detectors do not say that it is dry")
)

// LeakHold says which readings of a host's leak detectors hold a write back. The zero value needs no reading.
type LeakHold struct{ IfWet, IfUnknown bool }

// LeakHold returns the hold for a write to a machine.
func (w Write) LeakHold(r *inventory.Report) LeakHold {
	if r.Kind != inventory.KindHost {
		return LeakHold{}
	}
	switch w.Action {
	case PowerOn, CycleAC: // a host may come on by itself after an AC cycle
		return LeakHold{IfWet: true, IfUnknown: true}
	case Flash:
		stops := redfish.ScopeOf(r, w.Image).StopsSystem
		return LeakHold{IfWet: stops, IfUnknown: stops}
	case Restart, GracefulRestart: // the host runs, but a BMC that finds a leak may switch it off at any moment
		return LeakHold{IfWet: true}
	case PowerOff, Shutdown: // a sound host is not switched off if it could not be switched on again
		return LeakHold{IfUnknown: true}
	default:
		return LeakHold{}
	}
}

// Check judges a reading of the leak detectors, and the error of that reading.
func (h LeakHold) Check(leaks inventory.Leaks, readErr error) error {
	wet := leaks.Wet()
	mute := slices.DeleteFunc(slices.Clone(leaks.Detectors), func(detector inventory.Part) bool {
		return detector.Health == inventory.HealthOK || detector.Health.IsFault()
	})
	switch {
	case len(wet) > 0 && h.IfWet:
		return fmt.Errorf("%w by %s", ErrLeak, locations(wet))
	case readErr != nil && !Unreadable(readErr):
		return readErr
	case len(wet) > 0, !h.IfUnknown:
		return nil
	case readErr != nil: // It is quoted and not wrapped, since it must not pass for a BMC that has gone silent.
		return fmt.Errorf("%w: %s", ErrLeakUnknown, readErr.Error())
	case len(mute) > 0:
		return fmt.Errorf("%w: there is no reading from %s", ErrLeakUnknown, locations(mute))
	}
	return nil
}

func locations(detectors []inventory.Part) string {
	return text.List(column.Of(detectors, func(detector inventory.Part) string { return detector.Location }))
}
