package initializer

import (
	"testing"
	"time"
)

func TestABootIsLeftAloneForAsLongAsItsModelNeedsAtLeast(t *testing.T) {
	var b bootTime
	for _, c := range []struct {
		what     string
		age      time.Duration
		finished bool
		times    int
		want     time.Duration
	}{
		{"no boot has ended", 80 * time.Second, false, 1, 80 * time.Second},
		{"a younger one runs", 10 * time.Second, false, 1, 80 * time.Second},
		{"one ends", 160 * time.Second, true, 1, 150 * time.Second},
		{"one hangs", time.Hour, false, 1, 150 * time.Second},
		{"others are slow", 320 * time.Second, true, recentBoots - 1, 150 * time.Second},
		{"all are slow", 320 * time.Second, true, 1, 300 * time.Second},
		{"one is quick", 16 * time.Second, true, 1, 15 * time.Second},
	} {
		for range c.times {
			b = b.after(c.age, c.finished)
		}
		if b.least() != c.want {
			t.Errorf("%s: got %s, want %s", c.what, b.least(), c.want)
		}
	}
}

func TestOnlyTheWaitForABootHasALull(t *testing.T) {
	for name, c := range map[string]struct {
		edits       []edit
		least, want time.Duration
	}{
		"it boots":             {[]edit{rebooted, at(stepVerify)}, time.Minute, time.Minute},
		"the guess is wild":    {[]edit{rebooted, at(stepVerify)}, time.Hour, 6 * time.Minute},
		"it has yet to obey":   {[]edit{rebooted, at(stepPower)}, time.Minute, 0},
		"it was not restarted": {[]edit{at(stepVerify)}, time.Minute, 0},
	} {
		m := host(c.edits...)
		m.leastBoot = c.least
		if m.lull() != c.want {
			t.Errorf("%s: got %s", name, m.lull())
		}
	}
}
