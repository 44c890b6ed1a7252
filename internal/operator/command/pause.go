package command

import (
	"context"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// PauseAll holds every change to hardware, or lets them go on. Reading, pairing and creation never stop.
func (s Runner) PauseAll(ctx context.Context, paused bool) (*client.Result, error) {
	result := &client.Result{MACs: []inventory.MAC{}, Message: "changes to hardware go on"}
	if paused {
		result.Message = "changes to hardware are paused; what a BMC has already been sent runs to its end"
	}
	err := s.transact(ctx, false, nil, func(ctx context.Context, tx siteTx) error {
		if err := tx.PauseChanges(ctx, paused); err != nil || paused {
			return err
		}
		if s.Config.Credentials.Rotate != config.RotateOff {
			// A probe during the pause left its password as it was.
			if err := tx.WakeAll(ctx, inventory.PhaseExploration, true); err != nil {
				return err
			}
		}
		if err := tx.WakeChanging(ctx); err != nil {
			return err
		}
		hosts, err := tx.ProgressBlocked(ctx, reason.ChangingDPUMode, inventory.PhaseIdentification)
		if err != nil {
			return err
		}
		for _, mac := range hosts {
			tx.Wake(inventory.PhasePreingestion, mac, 0)
		}
		return tx.wakeBlocked(ctx, reason.Paused, inventory.PhasePreingestion, inventory.PhaseInit)
	})
	if err == nil {
		s.Log.Info("an operator paused or resumed changes to hardware", zap.Bool("paused", paused))
	}
	return result, err
}

func (tx siteTx) wakeBlocked(ctx context.Context, why reason.Reason, phases ...inventory.Phase) error {
	for _, phase := range phases {
		macs, err := tx.ProgressBlocked(ctx, why, phase)
		if err != nil {
			return err
		}
		for _, mac := range macs {
			tx.Wake(phase, mac, 0)
		}
	}
	return nil
}

// ActionPause holds a machine, with its DPUs, before creation and before every change; or lets it go on.
func ActionPause(paused bool) Action {
	what := "resumed"
	if paused {
		what = "paused"
	}
	apply := func(tx siteTx, ctx context.Context, macs []inventory.MAC) error {
		for _, mac := range macs {
			n, err := tx.ExpectedPause(ctx, paused, mac)
			if err != nil {
				return err
			}
			if n == 0 {
				return refusal.Conflict.Errorf("%s has no entry; for a DPU, name its host", mac)
			}
			tx.Note(mac, "", what, "by an operator")
			tx.Emit(inventory.ExpectedChanged, mac)
		}
		if paused {
			return nil
		}
		return tx.wakeResumed(ctx, macs)
	}
	return Action{message: what, hosts: true, apply: apply}
}

// wakeResumed follows the end of an operator's pause. It wakes the hosts and their DPUs,
// and refuses a host that is still paused by its imported entry.
func (tx siteTx) wakeResumed(ctx context.Context, macs []inventory.MAC) error {
	entries, err := store.Entries(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	pairings, err := store.Pairings(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	for _, mac := range macs {
		if entries[mac].Paused {
			return refusal.Conflict.Errorf("the entry of %s sets default_pause_ingestion_and_poweron: "+
				"import it without", mac)
		}
		for _, member := range append(pairings[mac].Members(mac), mac) {
			tx.Wake(inventory.PhasePreingestion, member, 0)
			tx.Wake(inventory.PhaseInit, member, 0)
		}
	}
	return nil
}

// ResumeRollout lets a stopped image go to more BMCs.
func (s Runner) ResumeRollout(ctx context.Context, id string) (*client.Result, error) {
	result := &client.Result{MACs: []inventory.MAC{}, Message: "the roll-out goes on"}
	return result, s.transact(ctx, false, nil, func(ctx context.Context, tx siteTx) error {
		n, err := tx.RolloutResume(ctx, text.Clean(id, query.MaxKey))
		if err != nil {
			return err
		}
		if n == 0 {
			return refusal.NotFound.Errorf("no roll-out has the id %q: `muster rollouts list` shows them", id)
		}
		return tx.wakeBlocked(ctx, reason.RolloutStopped, inventory.PhasePreingestion)
	})
}
