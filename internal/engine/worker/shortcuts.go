package worker

import (
	"context"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// Shortcuts let a stage take BMCs through the next stage in its own transaction, where that stage would only pass
// them on. Each is the next stage's own code. It is nil if the settings give that stage work, or if this replica
// does not have its role.
type Shortcuts struct {
	// Preingestion takes the BMCs that have just given their first reports.
	Preingestion func(context.Context, *store.Tx, map[inventory.MAC]*inventory.Report) error
	// Init reports whether a new host with this pairing, and its new DPUs, are ready as they are.
	Init func(*record.Pairing) bool
}
