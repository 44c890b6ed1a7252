package rollout

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

const canaries = 3

// after applies results that are spelt s for a success, f for a failure and d for a doubt.
func after(results string) (r Rollout) {
	kinds := map[rune]Kind{'s': Success, 'f': Failure, 'd': Doubt}
	for _, letter := range results {
		r = r.After(Result{Kind: kinds[letter]}, canaries)
	}
	return r
}

func TestTheAllowanceFollowsTheResults(t *testing.T) {
	twoWaves := strings.Repeat("s", 3+15)
	for name, c := range map[string]struct {
		results   string
		allowance int
		narrowed  bool
	}{
		"a new image":                 {"", 3, false},
		"one canary":                  {"s", 7, false},
		"all canaries":                {"sss", 15, false},
		"two waves":                   {twoWaves, 75, false},
		"a failure goes back a wave":  {twoWaves + "f", 17, true},
		"and another":                 {twoWaves + "ff", 5, true},
		"a third stops it":            {twoWaves + "fff", 0, true},
		"a late success leaves it so": {twoWaves + "fffs", 0, true},
		"a success ends the run":      {twoWaves + "ffsf", 4, true},
		"doubts never stop it":        {twoWaves + "dddd", 3, true},
	} {
		if r := after(c.results); r.Allowance(canaries) != c.allowance || r.Narrowed() != c.narrowed {
			t.Errorf("%s: the allowance is %d in %+v, want %d", name, r.Allowance(canaries), r, c.allowance)
		}
	}
}

// spread flashes a fleet, ending the running flashes in a random order. works is given each flash's number.
func spread(rng *rand.Rand, fleet int, works func(n int) bool) (r Rollout, failed int) {
	var running []int
	for started := 0; ; {
		for ; started < fleet && len(running) < r.Allowance(canaries); started++ {
			running = append(running, started)
		}
		if len(running) == 0 {
			return r, failed
		}
		i := rng.IntN(len(running))
		result := Result{Kind: Success}
		if !works(running[i]) {
			result.Kind = Failure
			failed++
		}
		running[i] = running[len(running)-1]
		running = running[:len(running)-1]
		r = r.After(result, canaries)
	}
}

func TestAnImageThatTurnsBadReachesAtMostTheWaveThatItHadEarned(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, good := range []int{0, 1, 3, 18, 93} {
		for range 200 {
			r, failed := spread(rng, 5000, func(n int) bool { return n < good })
			// Each success may also end a run of failures, of which each makes room for one more BMC.
			if most := 2*canaries - 1 + good*(growth-1) + min(good, 3)*(canaries-1); !r.Stopped || failed > most {
				t.Fatalf("after %d good flashes it failed on %d BMCs, want at most %d: %+v", good, failed, most, r)
			}
		}
	}
}

func TestAFewSickBMCsDoNotStopAnImage(t *testing.T) {
	r, failed := spread(rand.New(rand.NewPCG(1, 2)), 5000, func(n int) bool { return n%100 != 99 })
	if r.Stopped || failed != 50 || r.Successes != 4950 {
		t.Errorf("%d failed: %+v", failed, r)
	}
}

func TestWaves(t *testing.T) {
	for _, c := range []struct {
		results               string
		bmcs, siteLimit, want int
	}{
		{"", 0, 0, 0}, {"", 3, 0, 1}, {"", 4, 0, 2}, {"", 468, 0, 4}, {"", 2343, 0, 5}, {"", 50_000, 0, 7},
		{"sss", 90, 0, 2}, {"", 50, 16, 4}, {"", 5, 1, 5}, {"fff", 9, 0, 0},
	} {
		if got := after(c.results).Waves(c.bmcs, canaries, c.siteLimit); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestOnlyAWaitBeyondATypicalFlashIsDoubted(t *testing.T) {
	var r Rollout
	if r.Doubts(time.Hour) {
		t.Error("there is a doubt before any flash was timed")
	}
	for _, took := range []time.Duration{10 * time.Minute, 0, 18 * time.Minute} {
		r = r.After(Result{Kind: Success, Took: took}, canaries)
	}
	if r.Doubts(11*time.Minute) || !r.Doubts(12*time.Minute) {
		t.Errorf("a typical flash takes %s, want 11m", r.Typical)
	}
}
