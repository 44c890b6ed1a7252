package explorer

import (
	"context"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// freshDPUTick is how often the explorer asks whether factory-fresh DPUs may go on. Asking on a timer,
// rather than at each host's report, cannot miss a DPU whose block is being committed at that moment.
const freshDPUTick = time.Second

// noteWaitingHosts records the hosts, among good probes, that may be waiting for a DPU.
func (e *explorer) noteWaitingHosts(ctx context.Context, tx *store.Tx, probes []*probe) error {
	if e.Config.Credentials.Rotate == config.RotateOff {
		return nil
	}
	var (
		macs    []inventory.MAC
		changed []bool
	)
	for _, p := range probes {
		if p.report.kind == inventory.KindHost && bmc.MayAwaitDPU(e.Config, p.Entry) {
			macs, changed = append(macs, p.MAC), append(changed, p.reportChanged())
		}
	}
	if len(macs) == 0 {
		return nil
	}
	return tx.WaitingHostAdd(ctx, macs, changed)
}

// wakeFreshDPUs has the DPUs that are held as not awaited probed again, while a host waits for a DPU.
func (e *explorer) wakeFreshDPUs(ctx context.Context) error {
	for {
		held, err := e.Store.ProgressFirstBlocked(ctx, reason.DPUNotAwaited, 1)
		if err != nil || len(held) == 0 {
			return err
		}
		var (
			awaited bool
			dropped int64
		)
		err = e.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) (err error) {
			awaited, dropped, err = bmc.TakeWaitingHost(ctx, tx, e.Config)
			return err
		})
		switch {
		case err != nil:
			return err
		case awaited:
			return e.wakeHeld(ctx)
		case dropped == 0:
			return nil
		}
	}
}

// wakeHeld wakes a few batches. The next tick takes the rest, if a host is waiting still.
func (e *explorer) wakeHeld(ctx context.Context) error {
	const batchesPerTick = 8
	for range batchesPerTick {
		held, err := e.Store.ProgressFirstBlocked(ctx, reason.DPUNotAwaited, int32(e.Config.Pipeline.BatchSize))
		if err != nil || len(held) == 0 {
			return err
		}
		err = e.Store.Do(ctx, held, func(ctx context.Context, tx *store.Tx) error {
			for _, mac := range held {
				tx.Wake(phase, mac, 0)
			}
			return tx.ProgressUnblock(ctx, held, phase, reason.DPUNotAwaited)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
