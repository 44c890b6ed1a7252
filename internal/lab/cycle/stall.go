package cycle

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// errStalled ends a run that would otherwise skip waits for ever.
var errStalled = errors.New("nothing moves")

// stillness counts the cycles that have changed nothing.
type stillness struct {
	phases map[inventory.Phase]client.PhaseCounts
	cycles int
	since  time.Time
}

// A BMC may need a few fresh reports to finish one phase, and each waits for a full rotation.
// One that has stood still for more rotations than this, and for stillTime in real time, is stuck.
const (
	stillRotations = 20
	stillTime      = time.Minute
)

func (e *engine) checkStall(ctx context.Context, endpoints int) error {
	status, err := e.Status(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(status.Phases, e.still.phases) || !e.fleet.Settled() {
		e.still = stillness{phases: status.Phases, since: time.Now()}
	}
	rotation := 1 + endpoints/e.Knobs.ExplorationsPerRun
	if e.still.cycles++; e.still.cycles > stillRotations*rotation && time.Since(e.still.since) > stillTime {
		return errStalled
	}
	return nil
}
