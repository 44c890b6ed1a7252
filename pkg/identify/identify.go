// Package identify is the stage that pairs hosts with their DPUs, by serial.
//
// It keeps explored_managed_hosts up to date one endpoint at a time. An index from
// serials to the endpoints that have or list them shows whom a change concerns; no one
// else is read. It never talks to a BMC.
package identify

import (
	"context"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

const phase = inventory.PhaseIdentification

// Run identifies until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	worker.Run(ctx, env, worker.Stage[struct{}]{
		Phase: phase,
		Plan: func(ctx context.Context, batch *worker.Batch[struct{}]) error {
			return identify(ctx, batch.Tx, env.Config, batch.Keys)
		},
	})
	return nil
}

// inputs is what the other stages have stored about some endpoints. Its facts are whole after followStarts.
type inputs struct {
	// facts has those with a report.
	facts    map[inventory.MAC]*facts
	machines map[inventory.MAC]*db.Machine
}

func loadInputs(ctx context.Context, q *db.Queries, cfg *config.Config, macs []inventory.MAC) (in inputs, err error) {
	reports, err := store.Reports(ctx, q, macs)
	if err != nil || len(reports) == 0 {
		return in, err
	}
	var withFirmware []inventory.MAC
	for mac, r := range reports {
		if needsFirmware(r) {
			withFirmware = append(withFirmware, mac)
		}
	}
	if err := store.AddFirmware(ctx, q, reports, withFirmware); err != nil {
		return in, err
	}
	entries, err := store.Entries(ctx, q, macs)
	if err != nil {
		return in, err
	}
	preingestion, err := store.ProgressIn(ctx, q, macs, inventory.PhasePreingestion)
	if err != nil {
		return in, err
	}
	if in.machines, err = store.Machines(ctx, q, macs); err != nil {
		return in, err
	}
	in.facts = make(map[inventory.MAC]*facts, len(reports))
	for mac, r := range reports {
		// A machine that is being reprocessed keeps its pairing meanwhile.
		passed := in.machines[mac] != nil || preingestion[mac] != nil && preingestion[mac].State == reason.StateDone
		f := gather(cfg, mac, r, entries[mac], passed)
		// Once there is a machine, a pause holds only changes to its hardware.
		f.Paused = f.Paused && in.machines[mac] == nil
		if f.Host != nil {
			f.Host.isMachine = in.machines[mac] != nil
		}
		in.facts[mac] = f
	}
	return in, nil
}

// identify folds the current state of some endpoints into the index and the table.
func identify(ctx context.Context, tx *store.Tx, cfg *config.Config, keys []inventory.MAC) error {
	in, err := loadInputs(ctx, tx.Queries, cfg, keys)
	if err != nil {
		return err
	}
	f := &fold{tx: tx, cfg: cfg, keys: keys, inputs: in}
	for _, step := range []func(context.Context) error{
		f.recall, f.reindex, f.loadWorld, f.loadNamesakes, f.wakeNeighbours, f.pairHosts, f.report,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
