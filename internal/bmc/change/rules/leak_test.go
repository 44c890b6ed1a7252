package rules

import (
	"errors"
	"testing"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func TestOnlyAHostThatIsKnownToBeDryIsPoweredOn(t *testing.T) {
	unreadable, silent := &redfish.Error{Class: redfish.ClassRedfish}, &redfish.Error{Class: redfish.ClassTimeout}
	for name, c := range map[string]struct {
		action   Action
		detector inventory.Health
		readErr  error
		want     error
	}{
		"dry":                         {PowerOn, inventory.HealthOK, nil, nil},
		"wet":                         {PowerOn, inventory.HealthCritical, nil, ErrLeak},
		"damp":                        {CycleAC, inventory.HealthWarning, nil, ErrLeak},
		"wet, and partly unread":      {PowerOn, inventory.HealthCritical, unreadable, ErrLeak},
		"partly unread":               {PowerOn, inventory.HealthOK, unreadable, ErrLeakUnknown},
		"a detector says nothing":     {PowerOn, inventory.HealthUnknown, nil, ErrLeakUnknown},
		"the BMC is silent":           {PowerOn, inventory.HealthOK, silent, silent},
		"a wet host is not restarted": {GracefulRestart, inventory.HealthCritical, nil, ErrLeak},
		"an unread one is":            {GracefulRestart, inventory.HealthOK, unreadable, nil},
		"a wet host may go off":       {Shutdown, inventory.HealthCritical, unreadable, nil},
		"an unread one stays on":      {Shutdown, inventory.HealthOK, unreadable, ErrLeakUnknown},
	} {
		hold := Write{Action: c.action}.LeakHold(&inventory.Report{Kind: inventory.KindHost})
		err := hold.Check(inventory.Leaks{Detectors: []inventory.Part{{Health: c.detector}}}, c.readErr)
		if !errors.Is(err, c.want) || errors.Is(err, ErrLeakUnknown) && BMCFault(err) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
