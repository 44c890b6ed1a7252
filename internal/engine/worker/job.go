package worker

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/inventory"
)

// Job is a running conversation with one BMC.
type Job struct {
	key     inventory.MAC
	token   uuid.UUID
	commits chan<- *commit
	cancel  context.CancelFunc
	quiet   *time.Timer
	// doubt cancels the job shortly before its claim could pass to another replica.
	doubt *time.Timer
}

// patience is how long a BMC may be silent before its job gives up its slot.
const patience = 2 * time.Second

// Heard says that the BMC has just answered.
func (j *Job) Heard() {
	if j.quiet != nil {
		j.quiet.Reset(patience)
	}
}
