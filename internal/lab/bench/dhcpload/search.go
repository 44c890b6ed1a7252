package dhcpload

import "math"

const (
	firstRate, minRate = 2000, 50
	// maxDrops is the share of exchanges that may fail at the peak.
	// A trial that drops less than nearMiss may have failed by chance, and is repeated once.
	maxDrops, nearMiss = 0.01, 0.1
	// precision is how near the rates that pass and fail must come.
	precision = 1.05
	// keepingUp is the share of the asked rate that perfdhcp must send, for a higher one to be worth asking.
	keepingUp = 0.9
	overload  = 3
)

func (t Trial) passed() bool { return t.Clients > 0 && t.DropShare < maxDrops }

// search brackets the peak by doubling or halving the rate, narrows the bracket, and then overloads the server.
func search(maxRate int, try func(rate int) (Trial, error)) (r Result, _ error) {
	good, bad, repeated := 0, 0, false
	for rate := min(firstRate, maxRate); rate >= minRate; {
		t, err := try(rate)
		if err != nil {
			return r, err
		}
		r.Trials = append(r.Trials, t)
		switch {
		case t.passed():
			good, r.PeakPerSecond = rate, max(r.PeakPerSecond, t.ServedPerSecond)
			r.PeakIsLowerBound = rate == maxRate || t.OfferedPerSecond < keepingUp*float64(rate)
		case bad == 0 && !repeated && t.DropShare < nearMiss:
			// A false failure on the way up could halve the result.
			repeated = true
			continue
		default:
			bad = rate
		}
		if r.PeakIsLowerBound || bad > 0 && float64(bad) <= precision*float64(good) {
			break
		}
		switch {
		case bad == 0:
			rate = min(2*rate, maxRate)
		case good == 0:
			rate /= 2
		default:
			rate = int(math.Sqrt(float64(good) * float64(bad)))
		}
	}
	if r.PeakPerSecond == 0 {
		return r, nil
	}
	t, err := try(int(math.Ceil(overload * r.PeakPerSecond)))
	r.Overload, r.OverloadShare = &t, t.ServedPerSecond/r.PeakPerSecond
	return r, err
}
