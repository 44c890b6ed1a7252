package worker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyResultsThatCanWaitAreHeldForOthers(t *testing.T) {
	t.Parallel()
	// A result says whether it can wait. The later ones arrive half a second apart.
	for name, c := range map[string]struct {
		first  bool
		later  []bool
		inHand int
		want   int
		waited time.Duration
	}{
		"an urgent result":        {false, []bool{true}, 2, 1, 0},
		"the only job":            {true, nil, 1, 1, 0},
		"until every job is done": {true, []bool{true, true}, 3, 3, time.Second},
		"until one is urgent":     {true, []bool{false, true}, 3, 2, time.Second / 2},
		"a job that hangs":        {true, []bool{true}, 3, 2, longestHold},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := &loop[bool]{results: make(chan *task[bool], 8), claimed: map[*Job]time.Time{}}
			l.CanWait = func(result bool) bool { return result }
			for range c.inHand {
				l.claimed[new(Job)] = time.Now()
			}
			for i, result := range c.later {
				time.AfterFunc(time.Duration(i+1)*time.Second/2, func() { l.results <- &task[bool]{result: result} })
			}
			began := time.Now()
			got := l.awaitOthers([]*task[bool]{{result: c.first}})
			if len(got) != c.want || time.Since(began) != c.waited {
				t.Errorf("%s: %d results after %s", name, len(got), time.Since(began))
			}
		})
	}
}
