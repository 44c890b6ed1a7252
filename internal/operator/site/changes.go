package site

import (
	"context"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// PauseAll holds every change to hardware, or lets them go on. Reading, pairing and creation never stop.
func (s Site) PauseAll(ctx context.Context, paused bool) (*Result, error) {
	result := &Result{MACs: []inventory.MAC{}, Message: "changes to hardware go on"}
	if paused {
		result.Message = "changes to hardware are paused; what a BMC has already been sent runs to its end"
	}
	err := s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.PauseChanges(ctx, paused); err != nil || paused {
			return err
		}
		if s.Config.Credentials.Rotate != config.RotateOff {
			// A probe during the pause left its password as it was.
			if err := tx.DueAddAll(ctx, string(inventory.PhaseExploration), true); err != nil {
				return err
			}
		}
		if err := tx.DueAddStepping(ctx); err != nil {
			return err
		}
		hosts, err := tx.ProgressBlocked(ctx, reason.ChangingDPUMode, inventory.PhaseIdentification)
		if err != nil {
			return err
		}
		for _, mac := range hosts {
			tx.Schedule(inventory.PhasePreingestion, mac, 0)
		}
		return wakeBlocked(ctx, tx, reason.Paused, inventory.PhasePreingestion, inventory.PhaseInit)
	})
	if err == nil {
		s.Log.Info("an operator paused or resumed changes to hardware", zap.Bool("paused", paused))
	}
	return result, err
}

func wakeBlocked(ctx context.Context, tx *store.Tx, why reason.Reason, phases ...inventory.Phase) error {
	for _, phase := range phases {
		macs, err := tx.ProgressBlocked(ctx, why, phase)
		if err != nil {
			return err
		}
		for _, mac := range macs {
			tx.Schedule(phase, mac, 0)
		}
	}
	return nil
}

// Pause holds a machine, with its DPUs, before creation and before every change; or lets it go on.
func (s Site) Pause(ctx context.Context, key string, paused bool) (*Result, error) {
	return s.mend(ctx, key, RemedyPause(paused))
}

// RemedyPause is Pause as a remedy.
func RemedyPause(paused bool) Remedy {
	what := "resumed"
	if paused {
		what = "paused"
	}
	return Remedy{message: what, hosts: true, apply: func(_ Site, ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
		for _, mac := range macs {
			n, err := tx.ExpectedPause(ctx, paused, mac)
			if err != nil {
				return err
			}
			if n == 0 {
				return Conflict.errorf("%s has no entry; for a DPU, name its host", mac)
			}
			tx.Note(mac, "", what, "by an operator")
			tx.Emit(inventory.ExpectedChanged, mac)
		}
		if paused {
			return nil
		}
		return wakeResumed(ctx, tx, macs)
	}}
}

func wakeResumed(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	rows, err := tx.ExpectedOf(ctx, macs)
	if err != nil {
		return err
	}
	entries, err := store.ImportedEntries(rows)
	if err != nil {
		return err
	}
	pairings, err := store.Pairings(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	for _, mac := range macs {
		if entries[mac].Paused {
			return Conflict.errorf("the entry of %s sets default_pause_ingestion_and_poweron: import it without", mac)
		}
		for _, member := range append(pairings[mac].Members(mac), mac) {
			tx.Schedule(inventory.PhasePreingestion, member, 0)
			tx.Schedule(inventory.PhaseInit, member, 0)
		}
	}
	return nil
}

// refuseMidChange keeps BMCs from being forgotten while they are flashed or power-cycled: they would come
// back to be flashed again, or be left off. One that has only joined a line may go,
// and so may one that is stuck, unless it may be flashing.
func refuseMidChange(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	if err := refuseMidFlash(ctx, tx, macs); err != nil {
		return err
	}
	for _, phase := range []inventory.Phase{inventory.PhasePreingestion, inventory.PhaseInit} {
		held, err := tx.GateHeld(ctx, macs, phase)
		if err != nil {
			return err
		}
		progress, err := store.ProgressIn(ctx, tx.Queries, macs, phase)
		if err != nil {
			return err
		}
		for _, h := range held {
			switch p := progress[h.Holder]; {
			case p == nil, p.Reason == reason.FirmwareQueue, p.Reason == reason.FirmwareCanary:
			case p.State != reason.StateBlocked, p.Reason == reason.Paused:
				return Conflict.errorf("%s is in the middle of a flash or a power cycle: let that end first, and resume it if it is paused", h.Holder)
			}
		}
	}
	return nil
}
