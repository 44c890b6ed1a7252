package identify

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// wakeNeighbours marks due the endpoints outside the batch whose standing the changes may alter.
// Those are among the first holders of a serial, before or after, with one exception:
// whether any DPU has a serial matters to every host that lists it.
func (f *fold) wakeNeighbours(ctx context.Context) error {
	var wake []inventory.MAC
	toggled := map[hold]bool{}
	for h := range f.moved {
		was, is := f.formerly[h], f.world.holders[h]
		if slices.Equal(was, is) || h.role == roleClaim && f.world.dpu(h.serial) == nil {
			continue
		}
		wake = append(append(wake, was...), is...)
		if h.role != roleDPU {
			continue
		}
		hosts := f.world.holders[h.claim()]
		if wake = append(wake, hosts...); len(hosts) == maxHolders && (len(was) == 0 || len(is) == 0) {
			toggled[h.claim()] = true
		}
	}
	for _, mac := range f.changed {
		now := f.facts[mac]
		switch {
		case now == nil:
		case now.Host != nil:
			// What tells the nodes of an enclosure apart may have changed.
			wake = append(wake, f.world.holders[now.own()]...)
		case f.world.dpu(now.Serial) == now:
			wake = append(wake, f.world.holders[hold{now.Serial, roleClaim}]...)
		}
	}
	everyone, err := f.holders(ctx, toggled, math.MaxInt32)
	wake = slices.Concat(append(slices.Collect(maps.Values(everyone)), wake)...)
	slices.SortFunc(wake, inventory.MAC.Compare)
	for _, mac := range slices.DeleteFunc(slices.Compact(wake), f.inBatch) {
		f.tx.Emit(inventory.HostAffected, mac)
	}
	f.announceClaims()
	return err
}

// announceClaims tells the stages that change hardware of DPUs whose host may have become known.
func (f *fold) announceClaims() {
	if !f.cfg.ChangesHardware() {
		return
	}
	claimed := map[inventory.MAC]bool{}
	for _, mac := range f.changed {
		for _, h := range f.holdsOf(mac) {
			if dpu := f.world.dpu(h.serial); dpu != nil && len(f.world.holders[h.claim()]) > 0 && !claimed[dpu.MAC] {
				claimed[dpu.MAC] = true
				f.tx.Emit(inventory.DPUClaimed, dpu.MAC)
			}
		}
	}
}
