package store

import (
	"context"
	"strconv"

	"github.com/muster/muster/internal/store/db"
)

// pauseSetting is "true" while every change to hardware is held.
const pauseSetting = "changes_paused"

// ChangesPaused reports whether the operator has paused all changes to hardware.
func ChangesPaused(ctx context.Context, q *db.Queries) (bool, error) {
	value, err := q.SettingGet(ctx, pauseSetting)
	return value == "true", err
}

// PauseChanges holds all changes to hardware, or lets them go on.
func (tx *Tx) PauseChanges(ctx context.Context, paused bool) error {
	_, err := tx.SettingSet(ctx, pauseSetting, strconv.FormatBool(paused))
	return err
}
