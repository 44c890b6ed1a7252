package identify

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// batch is the state of the endpoints that are identified in one transaction, and the effects so far.
type batch struct {
	cfg     *config.Config
	now     time.Time
	keys    []inventory.MAC // sorted
	effects effect.List

	// facts are the keys' current facts, and before their stored facts. changed lists the keys where those differ.
	facts, before factsByMAC
	changed       []inventory.MAC
	// moved has the index keys that the batch takes or gives up, and formerHolders their first holders until then.
	moved         keySet
	formerHolders holders
	world         world
	// pairings has the rows of the keys, and of the hosts that claim any DPU in the world.
	pairings map[inventory.MAC]*record.Pairing
}

func (b *batch) has(mac inventory.MAC) bool {
	_, found := slices.BinarySearchFunc(b.keys, mac, inventory.MAC.Compare)
	return found
}

// sameJSON reports whether two documents would be stored alike.
func sameJSON[T facts | record.Pairing](a, b *T) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

// indexRows are rows of the serial index, column by column.
type indexRows struct {
	serials, roles []string
	macs           []inventory.MAC
}

// reindex finds the keys whose facts have changed, and returns the rows that the index gains and loses.
func (b *batch) reindex() (added, removed indexRows) {
	b.moved = keySet{}
	list := func(rows *indexRows, mac inventory.MAC, keys, except []indexKey) {
		for _, key := range keys {
			if !slices.Contains(except, key) {
				b.moved[key] = true
				rows.serials = append(rows.serials, string(key.serial))
				rows.roles = append(rows.roles, string(key.role))
				rows.macs = append(rows.macs, mac)
			}
		}
	}
	for _, mac := range b.keys {
		if old, now := b.before[mac], b.facts[mac]; !sameJSON(old, now) {
			b.changed = append(b.changed, mac)
			list(&added, mac, now.indexKeys(), old.indexKeys())
			list(&removed, mac, old.indexKeys(), now.indexKeys())
		}
	}
	return added, removed
}

// indexKeys returns the old and the new index keys of some of the batch's endpoints.
func (b *batch) indexKeys(macs []inventory.MAC) (keys []indexKey) {
	for _, mac := range macs {
		keys = append(keys, b.before[mac].indexKeys()...)
		keys = append(keys, b.facts[mac].indexKeys()...)
	}
	return keys
}

// ownerKeys asks the index which hardware has the batch's serials.
func (b *batch) ownerKeys() keySet {
	keys := keySet{}
	for _, key := range b.indexKeys(b.keys) {
		keys[key.owner()] = true
	}
	return keys
}

// claimKeys asks the index which hosts list the DPUs among those owners, and the batch's own DPUs.
func (b *batch) claimKeys(owners holders) keySet {
	keys := keySet{}
	for _, key := range slices.AppendSeq(b.indexKeys(b.keys), maps.Keys(owners)) {
		if key.role == roleDPU {
			keys[key.claim()] = true
		}
	}
	return keys
}

// neighbours returns the owners outside the batch whose facts the rules need: the DPUs, and the hosts
// that share a serial with another host. Most sites have no such hosts.
func (b *batch) neighbours(owners holders) (needed []inventory.MAC) {
	for key, macs := range owners {
		if key.role == roleDPU || key.role == roleHost && len(macs) > 1 {
			needed = append(needed, macs...)
		}
	}
	return slices.DeleteFunc(needed, b.has)
}

// affected returns the endpoints whose outcomes the batch's changes may alter. They are among the first holders
// of a serial, before or after, with one exception: whether any DPU has a serial matters to every host that lists
// the serial. Where more hosts may list it than the world shows, its key is returned in crowded.
func (b *batch) affected() (macs []inventory.MAC, crowded keySet) {
	crowded = keySet{}
	for key := range b.moved {
		was, is := b.formerHolders[key], b.world.holders[key]
		if slices.Equal(was, is) || key.role == roleClaim && b.world.dpu(key.serial) == nil {
			continue
		}
		macs = append(append(macs, was...), is...)
		if key.role == roleDPU {
			hosts := b.world.claimants(key.serial)
			macs = append(macs, hosts...)
			if len(hosts) == maxHolders && (len(was) == 0 || len(is) == 0) {
				crowded[key.claim()] = true
			}
		}
	}
	for _, mac := range b.changed {
		switch f := b.facts[mac]; {
		case f == nil:
		case f.Host != nil: // what tells the nodes of an enclosure apart may have changed
			macs = append(macs, b.world.holders[f.own()]...)
		case b.world.dpu(f.Serial) == f:
			macs = append(macs, b.world.claimants(f.Serial)...)
		}
	}
	return macs, crowded
}

// announce wakes the affected endpoints outside the batch.
// It also tells the stages that change hardware of each DPU whose host may have become known.
func (b *batch) announce(affected []inventory.MAC) {
	slices.SortFunc(affected, inventory.MAC.Compare)
	for _, mac := range slices.DeleteFunc(slices.Compact(affected), b.has) {
		b.effects.Emit(inventory.HostAffected, mac)
	}
	if !b.cfg.ChangesHardware() {
		return
	}
	announced := map[inventory.MAC]bool{}
	for _, key := range slices.AppendSeq(b.indexKeys(b.changedOwners()), maps.Keys(b.moved)) {
		dpu := b.world.dpu(key.serial)
		if dpu != nil && len(b.world.claimants(key.serial)) > 0 && !announced[dpu.MAC] {
			announced[dpu.MAC] = true
			b.effects.Emit(inventory.DPUClaimed, dpu.MAC)
		}
	}
}

// changedOwners returns the changed endpoints that may be the host of a DPU. What changes a DPU's own facts wakes
// those stages anyway, and whether its host has passed preingestion is nothing to them.
func (b *batch) changedOwners() []inventory.MAC {
	return slices.DeleteFunc(slices.Clone(b.changed), func(mac inventory.MAC) bool {
		old, now := b.before[mac], b.facts[mac]
		if old == nil || now == nil {
			return false
		}
		passed := *old
		passed.Passed = now.Passed
		return old.DPU != nil && now.DPU != nil || sameJSON(&passed, now)
	})
}
