package api

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestSharedSurveyRestsInProportionToItsCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			runs    int
			counts  = "first"
			failure error
		)
		s := &shared[int]{
			lane:   newLane("surveys", func() int { return 1 }),
			counts: func(context.Context) (string, error) { return counts, failure },
			survey: func(context.Context) (int, error) { time.Sleep(time.Second); runs++; return runs, nil },
		}
		want := func(when string, run int) {
			t.Helper()
			if v, err := s.get(t.Context()); err != nil || v.value != run {
				t.Errorf("%s: got %+v (%v), want run %d", when, v, err, run)
			}
		}

		// The first to ask leaves, and the others still get its survey.
		gone, leave := context.WithCancel(t.Context())
		leave()
		_, _ = s.get(gone) // its own error is of no interest
		var wg sync.WaitGroup
		for range 50 {
			wg.Go(func() { want("at once", 1) })
		}
		wg.Wait()

		counts = "second"
		time.Sleep(29 * time.Second)
		want("just after a change", 1)
		time.Sleep(2 * time.Second)
		want("once it has rested", 2)
		time.Sleep(299 * time.Second)
		want("while the counts stand", 2)
		time.Sleep(2 * time.Second)
		want("at last, though they stand", 3)

		counts = "third"
		time.Sleep(time.Minute)
		done, _ := s.lane.enter(t.Context()) // it is free
		want("while the lane is taken", 3)
		done()
		failure = errors.New("no database")
		if _, err := s.get(t.Context()); !errors.Is(err, failure) {
			t.Errorf("an outage is hidden: %v", err)
		}
		failure = nil
		want("after an outage", 4)
	})
}
