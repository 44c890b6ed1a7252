package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// standing is what an operator sees of an image.
type standing struct{ done, running, waiting, failed, allowance int64 }

// awaitBMCImage waits until the roll-out of the hosts' first image stands so, in the status.
func awaitBMCImage(s *harness.Site, what string, want standing) (found client.Rollout) {
	s.Await(what, func() bool {
		rollouts := s.Now().Rollouts
		i := slices.IndexFunc(rollouts, func(r client.Rollout) bool { return strings.Contains(r.Description, " bmc ") })
		if i < 0 {
			return false
		}
		found = rollouts[i]
		return want == standing{int64(found.Successes), found.Running, found.Waiting, found.Failed, int64(found.Allowance)}
	})
	return found
}

func flashingOf(bmcs []*sim.BMC) []*sim.BMC {
	return slices.DeleteFunc(slices.Clone(bmcs), func(b *sim.BMC) bool { return !b.Flashing() })
}

// Flashes here last until the test ends them, so that it sees each wave.
func TestAWaveWidensWithEachSuccessAndFallsBackOnAFailure(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 24, OldFirmware: 1, FlashTime: time.Hour})
	s.Settings.Firmware.FailureLimit, s.Settings.Firmware.MaxAttempts = 2, 1
	for name, model := range s.Settings.HostModels {
		model.Ordering = model.Ordering[:min(len(model.Ordering), 1)]
		s.Settings.HostModels[name] = model
	}
	hosts := s.Fleet.Hosts()
	awaitFlashing := func(n int) []*sim.BMC {
		s.Await("the BMCs have the image", func() bool { return len(flashingOf(hosts)) == n })
		return flashingOf(hosts)
	}
	s.Begin()
	s.Replica(server.RolePreingest)
	awaitBMCImage(s, "the canaries run", standing{0, 2, 22, 0, 2})
	s.AwaitSQL(`(SELECT count(*) FROM gate_waiters) = 22
		AND NOT EXISTS (SELECT FROM gate_waiters JOIN due USING (mac, phase))`) // waiting costs no polling
	for _, b := range awaitFlashing(2) {
		b.FinishFlash()
	}
	if r := awaitBMCImage(s, "the second wave runs", standing{2, 10, 12, 0, 10}); r.SecondsLeft == nil {
		t.Errorf("there is no time left in %+v", r)
	}
	awaitFlashing(10)

	// The places beyond the narrower allowance are not given out again, even after a success.
	conn := s.SQL()
	inLastPlace := func() *sim.BMC {
		mac := harness.Scan[string](t, conn,
			`SELECT holder::text FROM gate_slots WHERE gate LIKE 'image/%' AND holder IS NOT NULL ORDER BY slot DESC LIMIT 1`)
		return hosts[slices.IndexFunc(hosts, func(b *sim.BMC) bool { return b.MAC.String() == mac })]
	}
	fail := func(b *sim.BMC) {
		b.SetFaults(sim.Faults{FlashFails: true})
		b.FinishFlash()
	}
	fail(inLastPlace())
	awaitBMCImage(s, "the allowance falls back", standing{2, 9, 12, 1, 3})
	inLastPlace().FinishFlash()
	awaitBMCImage(s, "it widens from there", standing{3, 8, 12, 1, 7})

	// An image that has turned bad goes no further.
	fail(inLastPlace())
	awaitBMCImage(s, "it falls back again", standing{3, 7, 12, 2, 3})
	fail(inLastPlace())
	awaitBMCImage(s, "the roll-out stops", standing{3, 6, 12, 3, 0})
	s.Await("those who wait are told", func() bool { return s.CountReason(reason.RolloutStopped) == 12 })
	wantCount(t, "flashes", s.Fleet.Stats().Flashes, 12)
	wantCount(t, "flashing at once", s.Fleet.Stats().PeakFlashing, 10)
}

func TestARacksSwitchesAndShelvesAreFlashedOneAtATime(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Racks: 1, FlashTime: time.Hour})
	s.Settings.Firmware.FailureLimit = 100
	byKind := map[inventory.Kind][]*sim.BMC{}
	for _, b := range s.Fleet.BMCs() {
		if (b.Kind == inventory.KindSwitch || b.Kind == inventory.KindPowerShelf) && len(byKind[b.Kind]) < 3 {
			b.SetOldFirmware()
			byKind[b.Kind] = append(byKind[b.Kind], b)
		}
	}
	s.Begin()
	for waiting := 2; waiting >= 0; waiting-- {
		s.Await("a switch and a shelf are flashed, and the others wait", func() bool {
			return s.CountReason(reason.RackBusy) == 2*waiting && s.Fleet.Stats().Flashes == 2*(3-waiting)
		})
		for kind, bmcs := range byKind {
			flashing := flashingOf(bmcs)
			if len(flashing) != 1 {
				t.Fatalf("%d of kind %s are flashing", len(flashing), kind)
			}
			flashing[0].FinishFlash()
		}
	}
	s.AwaitReady()
	wantCount(t, "flashing at once", s.Fleet.Stats().PeakFlashing, 2)
}
