package preingest

import (
	"slices"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/pkg/redfish"
)

// A host that arrives off with old UEFI would boot twice: to be powered on, and to run the image. Where its BMC
// has no use for a running host, the image goes first, and its activation is the host's power-on.
// After any setback the host is powered on as others are, so that its DPUs do not stay dark.

const componentUEFI = "uefi"

// flashesBeforeStart reports whether the power-on of a host is left to its UEFI image.
// Only the BMC's own image may come earlier, since a host that is off may show stale versions of other parts.
func (v *visit) flashesBeforeStart() bool {
	model := v.Model()
	if !v.Config.Firmware.Autoupdate || v.State.StartFirst || baseline.Unverified(model, v.Report) != "" {
		return false
	}
	updating := v.State.Updating || baseline.Outdated(model, v.Report.Firmware) != ""
	isDue := slices.ContainsFunc(updates(model, v.Report), func(u update) bool { return u.Component == componentUEFI })
	if !updating || !isDue {
		return false
	}
	earlier := model.Ordering[:slices.Index(model.Ordering, componentUEFI)]
	comesFirst := len(earlier) == 0 || slices.Equal(earlier, []string{"bmc"})
	image, _ := model.Components[componentUEFI].Target()
	scope := redfish.ScopeOf(v.Report, redfish.Image{Component: componentUEFI})
	return comesFirst && image.PowerDrains == 0 && (scope.AwaitsBoot || scope.StopsSystem)
}

// mayActivate reports whether the settings allow a flash's activation. A host's first power-on needs init.power.
func (f flasher) mayActivate() bool {
	image, _ := f.component.Target()
	startsHost := f.BeforeStart && (f.Component == componentUEFI || image.PowerDrains > 0)
	return f.Config.Firmware.Autoupdate && (f.Config.Init.Power || !startsHost)
}

// noteFirstBoot follows an activation that has left the host on.
func (f flasher) noteFirstBoot() {
	if f.BeforeStart {
		f.BeforeStart, f.HostOn, f.State.Started = false, f.Now, true
	}
}

// startIfSetBack lets a power-on wait no longer if the flash before it was not sent, or has come to nothing.
func (v *visit) startIfSetBack(f *flash) {
	if !f.BeforeStart || !slices.Contains([]step{stepUpload, stepFailed, stepDropped}, f.Step) {
		return
	}
	v.State.StartFirst = true
	if stop := v.State.Stop; stop != nil && !stop.SwitchedOff {
		v.State.Stop = nil // the host was off already
	}
}

// afterConfirmed asks for the report that the next step needs. If the flash has powered the host on,
// that waits for the end of POST, which the new version may precede.
func (v *visit) afterConfirmed(f *flash) {
	if f.HostOn.IsZero() {
		v.askReport(0)
		return
	}
	v.State.Start = &start{On: f.HostOn}
	v.KeepOnlyInterlock()
	v.Retry(inPOST, 0)
}
