package worker

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

func TestTheSweepWaitsForEventsOnlyWhileTheyFlow(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		q, at := newQueue(4), time.Now().Add(-time.Hour)
		q.addEvent(t.Context(), inventory.Event{MAC: keys(1)[0], At: at})
		time.Sleep(2 * store.LostAfter)
		if got := q.horizon(); got == nil || !got.Equal(at) {
			t.Errorf("with an event in the queue, the horizon is %v", got)
		}
		q.take(t.Context(), 1)
		if got := q.horizon(); got != nil {
			t.Errorf("with no event for a while, the horizon is %v", got)
		}
	})
}

func TestEventsWaitForRoomButDoNotCrowdOutTheSweep(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		q, macs := newQueue(2), keys(4)
		go func() {
			for _, mac := range macs[:3] {
				q.addEvent(t.Context(), inventory.Event{MAC: mac})
			}
		}()
		synctest.Wait()
		q.addSwept([]item{{key: macs[3], trigger: byTimer}})
		if got := q.take(t.Context(), 4); len(got) != 3 || got[2].key != macs[3] {
			t.Errorf("the first batch is %v", got)
		}
		if got := q.take(t.Context(), 4); len(got) != 1 || got[0].key != macs[2] {
			t.Errorf("the second batch is %v", got)
		}
	})
}
