package dhcp

import (
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

func TestHeardTellsARetransmissionFromASecondRelay(t *testing.T) {
	t.Parallel()
	start := time.Now()
	h := newHeard(1, start)
	for i, step := range []struct {
		mac  byte
		at   time.Duration
		want familiarity
	}{
		{1, 0, unheard},
		{1, time.Millisecond, justHeard},
		{2, time.Second, unheard},
		{1, time.Second, persistent},
		{3, time.Second, unheard},
		{4, time.Second, unheard},
		{5, time.Second, unheard}, // in place of 2, which has been quiet longest
		{1, time.Minute, persistent},
		{2, time.Minute, unheard},
	} {
		if got := h.note(inventory.MAC{2, step.mac}, start.Add(step.at)); got != step.want {
			t.Errorf("step %d: got %d, want %d", i, got, step.want)
		}
	}
}
