package query

import (
	"context"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
)

// Rollouts lists the firmware images that have succeeded or failed on some BMC.
func (s Reader) Rollouts(ctx context.Context) ([]client.Rollout, error) {
	rows, err := s.Store.RolloutAll(ctx)
	return column.Of(rows, func(row db.Rollout) client.Rollout { return client.Rollout(row) }), err
}
