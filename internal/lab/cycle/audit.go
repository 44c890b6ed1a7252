package cycle

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
)

// audit reloads all reports, and brings each BMC's health alert up to date in a transaction of its own.
func (t *turn) audit(ctx context.Context) error {
	endpoints, err := t.reload(ctx, scope{withReports: true})
	if err != nil {
		return err
	}
	for _, e := range endpoints {
		var detail string
		if e.failing {
			detail = "its last probe failed"
		}
		err := t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			created, err := hasMachine(ctx, tx.Queries, e.mac)
			if created {
				tx.Alert(e.mac, reason.BMCUnreachable, detail)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
