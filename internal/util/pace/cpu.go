package pace

import (
	"runtime"
	"runtime/metrics"
)

// queuePerCore is how many goroutines may wait for each core before the process counts as short of CPU.
const queuePerCore = 32

// SpareCPU returns how many more goroutines could wait for a core, whichever process has the cores.
// It is negative while this process is short of CPU.
func SpareCPU() int {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(runnable)
	return queuePerCore*runtime.GOMAXPROCS(0) - int(runnable[0].Value.Uint64())
}
