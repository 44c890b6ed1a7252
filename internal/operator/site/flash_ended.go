package site

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/preingest"
)

// RemedyFlashEnded is FlashEnded as a remedy.
var RemedyFlashEnded = Remedy{message: "its flash counts as over, and changes go on", apply: Site.endFlashes}

// FlashEnded takes the operator's word that a BMC is writing no firmware. It is refused unless
// the BMC is blocked for want of that knowledge, so that a broad selection cannot cut a healthy flash.
func (s Site) FlashEnded(ctx context.Context, key string) (*Result, error) {
	return s.mend(ctx, key, RemedyFlashEnded)
}

func (Site) endFlashes(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	flashing, err := preingest.MayBeFlashing(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	ended := map[inventory.MAC]bool{}
	for _, phase := range []inventory.Phase{inventory.PhasePreingestion, inventory.PhaseInit} {
		progress, err := store.ProgressIn(ctx, tx.Queries, macs, phase)
		if err != nil {
			return err
		}
		for mac, p := range progress {
			if p.State != reason.StateBlocked || !flashing[mac] && p.Reason != reason.FlashUnconfirmed {
				continue
			}
			if err := tx.StepEndFlash(ctx, mac, phase); err != nil {
				return err
			}
			tx.Note(mac, phase, "flash_ended", "an operator declared that nothing is being written")
			tx.Schedule(phase, mac, 0)
			ended[mac] = true
		}
	}
	for _, mac := range macs {
		if !ended[mac] {
			return Conflict.errorf("%s is not blocked on a flash: `muster explain %s` says where it stands", mac, mac)
		}
	}
	return nil
}

// refuseMidFlash keeps a BMC that may be flashing from being forgotten, which would let its host be switched off.
func refuseMidFlash(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	flashing, err := preingest.MayBeFlashing(ctx, tx.Queries, macs)
	for _, mac := range macs {
		if flashing[mac] {
			return Conflict.errorf("%s may be in the middle of a flash: let that end first or, if it is overdue "+
				"and you know that it is over, run `muster endpoints flash-ended %s`", mac, mac)
		}
	}
	return err
}
