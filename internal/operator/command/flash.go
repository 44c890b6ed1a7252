package command

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/preingest"
)

// ActionFlashEnded takes the operator's word that a BMC is writing no firmware. It is refused unless
// the BMC is blocked for want of that knowledge, so that a broad selection cannot cut a healthy flash.
var ActionFlashEnded = Action{message: "its flash counts as over, and changes go on", apply: siteTx.endFlashes}

func (tx siteTx) endFlashes(ctx context.Context, macs []inventory.MAC) error {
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
			tx.Wake(phase, mac, 0)
			ended[mac] = true
		}
	}
	for _, mac := range macs {
		if !ended[mac] {
			return refusal.Conflict.Errorf("%s is not blocked on a flash: `muster explain %s` says where it stands",
				mac, mac)
		}
	}
	return nil
}

// refuseMidChange keeps BMCs from being forgotten while they are flashed or power-cycled: they would come
// back to be flashed again, or be left off. A BMC that is only queued may be deleted. So may a blocked BMC,
// unless it may be flashing: forgetting that would let its host be switched off.
func (tx siteTx) refuseMidChange(ctx context.Context, macs []inventory.MAC) error {
	flashing, err := preingest.MayBeFlashing(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	for _, mac := range macs {
		if flashing[mac] {
			return refusal.Conflict.Errorf("%s may be in the middle of a flash: let that end first or, "+
				"if it is overdue and you know that it is over, run `muster endpoints flash-ended %s`", mac, mac)
		}
	}
	for _, phase := range []inventory.Phase{inventory.PhasePreingestion, inventory.PhaseInit} {
		held, err := tx.SlotsHeld(ctx, macs, phase)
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
				return refusal.Conflict.Errorf("%s is in the middle of a flash or a power cycle: "+
					"let that end first, and resume it if it is paused", h.Holder)
			}
		}
	}
	return nil
}
