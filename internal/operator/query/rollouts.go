package query

import (
	"context"

	"github.com/muster/muster/pkg/client"
)

// Rollouts lists the firmware images that have succeeded or failed on some BMC.
func (s Reader) Rollouts(ctx context.Context) (client.Page[client.Rollout], error) {
	rows, err := s.Store.RolloutAll(ctx)
	items := make([]client.Rollout, len(rows))
	for i, r := range rows {
		items[i] = client.Rollout(r)
	}
	return client.Page[client.Rollout]{Items: items}, err
}
