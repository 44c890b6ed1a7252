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
			if (sample[0].Value.Uint64() == tightPercent) == want {
				return
			}
			time.Sleep(100 * time.Millisecond)
		}
		t.Fatalf("tight never became %t", want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go TightenWhileLarge(ctx)
	block := make([]byte, tightBytes)
	awaitTight(true)
	runtime.KeepAlive(block)
	awaitTight(false)
}
