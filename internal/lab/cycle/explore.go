package cycle

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// selection returns the flagged endpoints, outside the budget; then those never probed, in
// the order given; then, with what budget remains, those probed longest ago.
func selection(
	macs []inventory.MAC, probed map[inventory.MAC]int, isFlagged func(inventory.MAC) bool, budget int,
) (flagged, first, routine []inventory.MAC) {
	for _, mac := range macs {
		switch _, known := probed[mac]; {
		case !known:
			first = append(first, mac)
		case isFlagged(mac):
			flagged = append(flagged, mac)
		default:
			routine = append(routine, mac)
		}
	}
	slices.SortStableFunc(routine, func(a, b inventory.MAC) int { return probed[a] - probed[b] })
	first = first[:min(len(first), budget)]
	return flagged, first, routine[:min(len(routine), budget-len(first))]
}

func (t *turn) choose(context.Context) error {
	isFlagged := func(mac inventory.MAC) bool { return t.endpoints[mac] != nil && t.endpoints[mac].flagged }
	flagged, first, routine := selection(t.shuffled(t.interfaces), t.probed, isFlagged, t.Knobs.ExplorationsPerRun)
	t.probes = slices.Concat(flagged, first, routine)
	t.FirstProbes, t.RepeatProbes = len(first), len(flagged)+len(routine)
	for _, mac := range t.probes {
		t.probed[mac] = len(t.cycles)
	}
	return nil
}

// explore is the barrier: it returns when the slowest probe has.
func (t *turn) explore(ctx context.Context) error {
	var jobs []func(context.Context)
	for keys := range slices.Chunk(t.probes, chunk) {
		round, err := t.plan(ctx, t.explorer, keys)
		if err != nil {
			return err
		}
		jobs = append(jobs, round.Jobs...)
		t.records = append(t.records, round.Record)
	}
	return talk(ctx, jobs, t.Knobs.ConcurrentExplorations)
}

// store writes all results in one transaction. It takes no key's lock: there may be more
// keys than PostgreSQL has room for.
func (t *turn) store(ctx context.Context) error {
	return t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		for _, record := range t.records {
			if err := record(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}
