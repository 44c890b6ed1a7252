package heap

import (
	"context"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheCollectorRunsEarlyOnlyWhileTheHeapIsLarge(t *testing.T) {
	awaitTight := func(want bool) {
		t.Helper()
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for range 600 {
			runtime.GC()
			metrics.Read(sample)
			if (sample[0].Value.Uint64() == tightPercent) == want && Full() == want {
				return
			}
			time.Sleep(100 * time.Millisecond)
		}
		t.Fatalf("tight never became %t", want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go TightenWhileLarge(ctx)
	block := make([]byte, roomBytes)
	awaitTight(true)
	runtime.KeepAlive(block)
	awaitTight(false)
}

func TestGarbageGetsTheRoomThatIsLeft(t *testing.T) {
	for mib, want := range map[int64]int{0: 100, 160: 100, 200: 60, 240: 30, 300: 20, 4000: 20} {
		if got := percentFor(mib << 20); got != want {
			t.Errorf("with %d MiB live: got %d%%, want %d%%", mib, got, want)
		}
	}
}
