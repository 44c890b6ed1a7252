package preingest

import (
	"regexp"
	"testing"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/pkg/inventory"
)

func arrivesOff(v *visit) { v.Report.Power, v.Config.Init.Power = inventory.PowerOff, true }

func editModel(change func(*config.HostModel)) edit {
	return func(v *visit) {
		model := v.Config.HostModels["m"]
		change(&model)
		v.Config.HostModels["m"] = model
	}
}

// ordered gives the model a further component, which is up to date if it shows.
func ordered(shows bool, other string, ordering ...string) edit {
	return func(v *visit) {
		editModel(func(m *config.HostModel) {
			m.Ordering = ordering
			m.Components[other] = config.Component{
				ReportedAs: regexp.MustCompile(other), UpgradeWhenBelow: "1.0", Known: []config.Image{{Version: "1.0"}},
			}
		})(v)
		if shows {
			v.Report.Firmware = append(v.Report.Firmware, inventory.Firmware{ID: other, Version: "1.0"})
		}
	}
}

func TestAPowerOnWaitsOnlyForAUEFIImageThatCanUseIt(t *testing.T) {
	flashes, starts := says(reason.UpdatingFirmware, "flash +host +image +uploads"), says(reason.Booting, "start +host")
	hpe := func(v *visit) {
		v.Report.Vendor = "HPE"
		editModel(func(m *config.HostModel) { m.Vendor = "HPE" })(v)
	}
	drains := editModel(func(m *config.HostModel) { m.Components["uefi"].Known[0].PowerDrains = 1 })
	foundOff := func(v *visit) { v.State.Stop = new(rules.Sequence) }
	for name, c := range map[string]struct {
		edits   []edit
		stopped bool
		want    string
	}{
		"UEFI alone":               {nil, false, flashes},
		"after the BMC":            {[]edit{ordered(true, "bmc", "bmc", "uefi")}, false, flashes},
		"before a card":            {[]edit{ordered(true, "nic", "uefi", "nic")}, false, flashes},
		"after a card":             {[]edit{ordered(true, "nic", "nic", "uefi")}, false, starts},
		"a card is hidden":         {[]edit{ordered(false, "nic", "uefi", "nic")}, false, starts},
		"the vendor wants it on":   {[]edit{hpe}, false, starts},
		"the image needs a drain":  {[]edit{drains}, false, starts},
		"no autoupdate":            {[]edit{func(v *visit) { v.Config.Firmware.Autoupdate = false }}, false, starts},
		"the roll-out has stopped": {nil, true, starts},
		"the upload was put off":   {[]edit{foundOff, flashing(flash{Step: stepUpload, BeforeStart: true})}, false, starts},
	} {
		v := hostVisit(append(c.edits, arrivesOff, oldFirmware)...)
		v.decide()
		if v.wantsUpdate != nil {
			v.admit(*v.wantsUpdate, rollout.Rollout{Stopped: c.stopped})
		}
		if got := summary(v); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnActivationThatIsAFirstPowerOnKeepsItsRules(t *testing.T) {
	v := hostVisit(flashing(flash{Step: stepActivate, Ended: true, BeforeStart: true}))
	f := v.flasher()
	if f.mayActivate() {
		t.Error("the host may be powered on without init.power")
	}
	drained := hostVisit(flashing(flash{Step: stepActivate, Ended: true, BeforeStart: true})).flasher()
	drained.Component, drained.component.Known = "bmc", []config.Image{{Version: "2.0", PowerDrains: 1}}
	if drained.mayActivate() {
		t.Error("a BMC image's drain may power the host on without init.power")
	}
	v.SeenPower = new(inventory.PowerOn)
	if err := f.afterActivation(true, nil); err != nil || !v.State.Started {
		t.Errorf("the host could be started twice: %v, %+v", err, v.State)
	}
	f.to(stepConfirmed)
	v.decide()
	if start := v.State.Start; v.toCount == nil || start == nil || !start.On.Equal(noon) {
		t.Errorf("the success must count, and POST be waited for: %+v, %+v", v.toCount, v.State)
	}
}
