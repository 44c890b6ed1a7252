package preingest

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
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
		"it died in the upload":     {flash{Step: stepSent, Silent: long}, true},
		"the image never arrived":   {flash{Step: stepConfirm, Since: long}, false},
	} {
		v := hostVisit(flashing(c.flash))
		v.doubt(rollout.Rollout{Typical: 12 * time.Minute})
		if doubted := v.toCount != nil; doubted != c.doubted || doubted && !v.State.Flash.Doubted {
			t.Errorf("%s: got %+v", name, v.toCount)
		}
	}
}

func TestABMCThatDiesBeforeItAnswersAnUploadCountsOnce(t *testing.T) {
	v := hostVisit(flashing(flash{Step: stepSent, Late: true, Silent: noon.Add(-time.Hour)}))
	v.decide()
	if v.toCount == nil || v.toCount.Kind != rollout.Failure {
		t.Fatalf("it counts as %+v", v.toCount)
	}

	// It comes back with no trace of the image, and dies again on the next upload.
	v.toCount = nil
	v.flasher().fail("no trace")
	v.decide()
	flashing(flash{Step: stepSent, Late: true, Silent: noon.Add(-time.Hour)})(v)
	v.decide()
	if v.toCount != nil {
		t.Errorf("it counts again, as %+v", v.toCount)
	}
}

func TestAPausedFlashKeepsItsPlaceOnlyIfTheWholeSiteIsPaused(t *testing.T) {
	for name, c := range map[string]struct {
		pause    edit
		released []string
	}{
		"the site":    {paused, []string{siteLimit}},
		"its machine": {func(v *visit) { v.Entry.Paused = true }, []string{waveLimit("id"), siteLimit}},
	} {
		v := hostVisit(c.pause, flashing(flash{Step: stepActivate, Ended: true, Began: noon.Add(-time.Hour)}))
		v.Held = []string{"host/" + hostMAC.String(), waveLimit("id"), siteLimit}
		v.decide()
		if v.Outcome.Reason != reason.Paused || !v.KeepSlots || !slices.Equal(v.Release, c.released) {
			t.Errorf("%s: it releases %v, and is %+v", name, v.Release, v.Outcome)
		}
		v.countSuccess(v.State.Flash)
		if v.toCount.Took != 0 {
			t.Errorf("%s: the pause counts towards the typical time, with %s", name, v.toCount.Took)
		}
	}
}

func TestABMCThatIsHeldUpKeepsItsPlaceInTheWaveOnceItHasTheImage(t *testing.T) {
	lockdown := &redfish.Error{Class: redfish.ClassLockdown}
	for _, obstacle := range []error{rules.ErrLeak, rules.ErrLeakUnknown, rules.ErrFlashing, lockdown} {
		for at, wantKept := range map[step]bool{stepUpload: false, stepActivate: true} {
			v := hostVisit(flashing(flash{Step: at}))
			v.Held, v.KeepSlots = []string{waveLimit("id"), siteLimit}, true
			_, err := v.flasher().afterStep(*v.State.Flash, obstacle, false)
			v.EndConversation(err)
			keeps := func(limit string) bool { return v.KeepSlots && !slices.Contains(v.Release, limit) }
			if keeps(waveLimit("id")) != wantKept || keeps(siteLimit) {
				t.Errorf("%v, at step %s: it releases %v, and keeps the rest: %t", obstacle, at, v.Release, v.KeepSlots)
			}
		}
	}
}
