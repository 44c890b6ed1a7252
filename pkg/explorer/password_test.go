package explorer

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

func TestAPasswordMustFitTheBMCsLimits(t *testing.T) {
	t.Parallel()
	for limits, want := range map[[2]int]string{{0, 0}: "", {4, 4}: "", {5, 0}: "at least 5", {0, 3}: "at most 3"} {
		err := checkFit(credentials.Candidate{Login: inventory.Login{Password: "éééé"}}, limits[0], limits[1])
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("limits %v: got %v, want %q", limits, err, want)
		}
	}
}

func TestLeavingAPasswordAloneFailsOnlyABMCThatDemandsANewOne(t *testing.T) {
	t.Parallel()
	demand := &redfish.Error{Class: redfish.ClassPasswordChange}
	for name, c := range map[string]struct {
		rotate  config.Rotation
		demand  error
		changes bool
		fails   string
	}{
		"rotation on":       {rotate: config.RotateUnique, changes: true},
		"on, and demanded":  {rotate: config.RotateUnique, demand: demand, changes: true},
		"rotation off":      {rotate: config.RotateOff},
		"off, but demanded": {rotate: config.RotateOff, demand: demand, fails: "credentials.rotate is off"},
	} {
		p := newProbe(t)
		p.Config.Credentials.Rotate = c.rotate
		target, err := p.newPassword(c.demand)
		if (target != nil) != c.changes || (err == nil) != (c.fails == "") || !strings.Contains(fmt.Sprint(err), c.fails) {
			t.Errorf("%s: got %v, %v", name, target, err)
		}
	}
}

func TestOnlyARefusalIsBlamedOnThePassword(t *testing.T) {
	t.Parallel()
	for class, want := range map[redfish.Class]bool{redfish.ClassRedfish: true, redfish.ClassBusy: false} {
		p := newProbe(t)
		err := p.passwordWritten(credentials.Candidate{Source: credentials.FromSite}, &redfish.Error{Class: class})
		if _, blamed := errors.AsType[*reasonError](err); blamed != want || err == nil || p.rotated != "" {
			t.Errorf("%s: got %v, rotated to %q", class, err, p.rotated)
		}
	}
}
