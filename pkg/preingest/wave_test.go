package preingest

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/pkg/inventory"
)

func TestAFlashClaimsItsSlotsInOneOrder(t *testing.T) {
	capped := func(v *visit) { v.Config.Firmware.ConcurrencyLimit = 16 }
	asSwitch := func(v *visit) { v.Report.Kind, v.Entry.Kind = inventory.KindSwitch, inventory.KindSwitch }
	placed := func(v *visit) { v.Held = []string{"host/" + hostMAC.String(), waveLimit("id")} }
	shuttingDown := func(v *visit) { v.State.Stop = new(rules.Sequence) }
	watching := func(v *visit) { v.Watch.Waiting = noon }
	wide, narrowed := rollout.Rollout{Successes: 3, Extra: 12}, rollout.Rollout{Successes: 3, Extra: 2}
	for name, c := range map[string]struct {
		edits   []edit
		rollout rollout.Rollout
		claims  string
		// yields says that the BMC gives up its interlock to wait for its wave.
		yields bool
	}{
		"by default":                   {nil, wide, "+host +image +uploads", true},
		"under the operator's limit":   {[]edit{capped}, wide, "+host +image +firmware +uploads", true},
		"a switch":                     {[]edit{asSwitch}, wide, "+rack +image +uploads", true},
		"it has waited for an upload":  {[]edit{placed}, wide, "+uploads", false},
		"and the wave has narrowed":    {[]edit{placed}, narrowed, "+host +image +uploads", true},
		"but its host is going down":   {[]edit{placed, shuttingDown}, narrowed, "+uploads", false},
		"someone else may be flashing": {[]edit{watching}, narrowed, "+host +image +uploads", false},
	} {
		v := hostVisit(c.edits...)
		v.admit(update{ID: "id"}, c.rollout)
		yields := slices.ContainsFunc(v.Claims, func(claim rules.Claim) bool { return claim.WaitsWithoutSlots })
		if got := summary(v); got != says(reason.UpdatingFirmware, "flash", c.claims) || yields != c.yields {
			t.Errorf("%s: got %q, and yields is %v", name, got, yields)
		}
		if v.State.Flash != nil {
			t.Errorf("%s: there is a flash before the slots are taken", name)
		}
	}
}

func TestAStoppedImageClaimsNothing(t *testing.T) {
	v := hostVisit()
	v.admit(update{}, rollout.Rollout{Successes: 9, Stopped: true})
	if got := summary(v); got != says(reason.RolloutStopped) {
		t.Errorf("got %q", got)
	}
}

func TestALateSwitchKeepsItsRack(t *testing.T) {
	v := hostVisit(flashing(flash{Step: stepTask, Late: true}))
	v.Held = []string{"rack/switch/a1", waveLimit("id")}
	v.decide()
	if !v.KeepSlots || !slices.Equal(v.Release, []string{waveLimit("id")}) {
		t.Errorf("it releases %v", v.Release)
	}
}

func TestAStalledFlashIsDoubtedOnce(t *testing.T) {
	long, short := noon.Add(-13*time.Minute), noon.Add(-2*time.Minute)
	for name, c := range map[string]struct {
		flash   flash
		doubted bool
	}{
		"the BMC restarts":          {flash{Step: stepTask, Since: long, Silent: short, ReachedBMC: true}, false},
		"it stays away":             {flash{Step: stepTask, Silent: long, ReachedBMC: true}, true},
		"the version does not show": {flash{Step: stepConfirm, Since: long, ReachedBMC: true}, true},
		"it has been doubted":       {flash{Step: stepTask, Silent: long, ReachedBMC: true, Doubted: true}, false},
		"the image never arrived":   {flash{Step: stepSent, Silent: long}, false},
	} {
		v := hostVisit(flashing(c.flash))
		v.doubt(rollout.Rollout{Typical: 12 * time.Minute})
		if doubted := v.toCount != nil; doubted != c.doubted || doubted && !v.State.Flash.Doubted {
			t.Errorf("%s: got %+v", name, v.toCount)
		}
	}
}
