package worker

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/muster/muster/test/harness/poll"
)

func TestLoansStopAtTheMostAndEndWithTheNextJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(2, 5, 1)
		var started atomic.Int32
		want := func(when string, n int32) {
			t.Helper()
			synctest.Wait()
			if got := started.Load(); got != n {
				t.Fatalf("%s, %d jobs have started, want %d", when, got, n)
			}
		}
		s.lend(3) // with slots free, there is nothing to lend
		for range 6 {
			go func() {
				s.take()
				started.Add(1)
			}()
		}
		want("at first", 2)
		if !s.silence() || s.silence() {
			t.Fatal("want room for one silent job")
		}
		want("once one is silent", 3)
		s.lend(1)
		want("after one loan", 4)
		s.lend(100)
		want("after all loans", 5)
		s.freeSilent()
		s.free()
		s.free()
		want("with both loans ended", 5)
		s.free()
		want("with a fixed slot free", 6)
	})
}

func TestJobsThatOnlyWaitAreLentSlots(t *testing.T) {
	r := newRig(t)
	const most, all = 12, 20
	var running atomic.Int32
	answer := make(chan struct{})
	stage := jobs(2, func(ctx context.Context, _ *Job) {
		defer running.Add(-1)
		if n := running.Add(1); n > most {
			t.Errorf("%d jobs run at once, want at most %d", n, most)
		}
		select {
		case <-answer:
		case <-ctx.Done():
		}
	})
	stage.MostSlots = most
	r.replica(stage)
	r.change(keys(all)...)
	poll.Until(t, "every slot is lent", func() bool { return running.Load() >= most })
	close(answer)
	r.awaitRows(all, done)
}
