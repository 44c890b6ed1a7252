package dhcpload

import "testing"

// model serves up to its capacity, from a generator that has one too.
func model(capacity, generator float64) func(int) (Trial, error) {
	return func(rate int) (Trial, error) {
		offered := min(float64(rate), generator)
		served := min(offered, capacity)
		return Trial{Rate: rate, Clients: int(offered), OfferedPerSecond: offered, ServedPerSecond: served, DropShare: 1 - served/offered}, nil
	}
}

func TestSearch(t *testing.T) {
	for _, c := range []struct {
		name                      string
		capacity, generator, peak float64
		hiccup, lowerBound        bool
	}{
		{name: "below the first rate", capacity: 700, generator: 1e6, peak: 700},
		{name: "above it", capacity: 11900, generator: 1e6, peak: 11900},
		{name: "after a hiccup", capacity: 11900, generator: 1e6, peak: 11900, hiccup: true},
		{name: "a slow generator", capacity: 1e6, generator: 9000, peak: 9000, lowerBound: true},
		{name: "the highest rate", capacity: 1e6, generator: 1e6, peak: 50000, lowerBound: true},
		{name: "no service", generator: 1e6},
	} {
		hiccup := c.hiccup
		r, err := search(50000, func(rate int) (Trial, error) {
			if hiccup {
				hiccup = false
				return model(0.97*float64(rate), c.generator)(rate)
			}
			return model(c.capacity, c.generator)(rate)
		})
		if err != nil || r.PeakPerSecond > c.peak || r.PeakPerSecond < c.peak/precision || r.PeakIsLowerBound != c.lowerBound || len(r.Trials) > 10 {
			t.Errorf("%s: %+v, %v", c.name, r, err)
		}
		if (r.Overload != nil) != (c.peak > 0) || r.Overload != nil && float64(r.Overload.Rate) != 3*r.PeakPerSecond {
			t.Errorf("%s: a peak of %v, and the overload %+v", c.name, r.PeakPerSecond, r.Overload)
		}
	}
}
