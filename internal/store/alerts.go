package store

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// Alert raises an alert on a BMC, or clears it when detail is empty.
func (tx *Tx) Alert(mac inventory.MAC, why reason.Reason, detail string) {
	put(&tx.notes.alerts, rowKey[reason.Reason]{mac, why}, text.Clean(detail, detailLimit))
}

func (tx *Tx) flushAlerts(ctx context.Context) error {
	var (
		raise          = db.AlertRaiseParams{Now: tx.Now}
		clearMACs      []inventory.MAC
		clearedReasons []string
	)
	for _, key := range sortedKeys(tx.notes.alerts) {
		if detail := tx.notes.alerts[key]; detail != "" {
			raise.MACs, raise.Reasons = append(raise.MACs, key.mac), append(raise.Reasons, string(key.name))
			raise.Details = append(raise.Details, detail)
		} else {
			clearMACs, clearedReasons = append(clearMACs, key.mac), append(clearedReasons, string(key.name))
		}
	}
	if len(raise.MACs) > 0 {
		rows, err := tx.AlertRaise(ctx, raise)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if row.Since.Equal(tx.Now) {
				tx.Note(row.MAC, "", "alert", string(row.Reason)+": "+row.Detail)
			}
		}
	}
	if len(clearMACs) == 0 {
		return nil
	}
	rows, err := tx.AlertClear(ctx, clearMACs, clearedReasons)
	for _, row := range rows {
		tx.Note(row.MAC, "", "alert_cleared", string(row.Reason))
	}
	return err
}
