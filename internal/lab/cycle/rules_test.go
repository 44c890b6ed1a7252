package cycle

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

func TestFlaggedAndFirstProbesComeBeforeRoutineOnes(t *testing.T) {
	macs := func(last ...byte) (list []inventory.MAC) {
		for _, b := range last {
			list = append(list, inventory.MAC{5: b})
		}
		return list
	}
	probed := map[inventory.MAC]int{{5: 1}: 7, {5: 2}: 3, {5: 3}: 5, {5: 4}: 9}
	for budget, want := range map[int][]inventory.MAC{1: macs(4, 6), 2: macs(4, 6, 5), 4: macs(4, 6, 5, 2, 3), noCap: macs(4, 6, 5, 2, 3, 1)} {
		flagged, first, routine := selection(macs(1, 6, 2, 3, 4, 5), probed, func(mac inventory.MAC) bool { return mac[5] == 4 }, budget)
		if got := slices.Concat(flagged, first, routine); !slices.Equal(got, want) {
			t.Errorf("a budget of %d: %v, want %v", budget, got, want)
		}
	}
}

func TestClockAddsOnlyEarlierSkips(t *testing.T) {
	var c clock
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	c.skip(at(10), 20*time.Second)
	c.skip(at(15), 100*time.Second)
	for stored, want := range map[int64]int64{9: 9, 11: 31, 16: 136} {
		if got := c.of(at(stored)).Unix(); got != want {
			t.Errorf("%d s is %d s on the clock, want %d s", stored, got, want)
		}
	}
}

func TestEveryKnobCanBeSetByNameAndRefusesBadValues(t *testing.T) {
	for _, preset := range presets {
		want := knobs(t, preset)
		var got Knobs
		for key, value := range want.Settings() {
			if err := got.Set(key, value); err != nil {
				t.Error(err)
			}
		}
		if got != want {
			t.Errorf("%s, set key by key: %+v, want %+v", preset, got, want)
		}
	}
	k := knobs(t, PresetScale)
	before := k.Settings()
	for _, bad := range [][2]string{
		{"site_explorer.explorations_per_run", "0"}, {"site_explorer.explorations_per_run", "3000000000"},
		{"site_explorer.run_interval", "30"}, {"site_explorer.run_interval", "-1s"}, {"database.url", "1"},
	} {
		if k.Set(bad[0], bad[1]) == nil || !maps.Equal(k.Settings(), before) {
			t.Errorf("%s=%s was taken", bad[0], bad[1])
		}
	}
}
