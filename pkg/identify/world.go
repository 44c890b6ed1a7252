package identify

import (
	"maps"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// role is how an endpoint holds a serial. It owns the serial under its kind, or it is a host that lists the serial.
type role string

const (
	roleClaim role = record.RoleClaim
	roleDPU        = role(inventory.KindDPU)
	roleHost       = role(inventory.KindHost)
)

// indexKey is a key of the serial index. The endpoints under it are its holders.
type indexKey struct {
	serial inventory.Serial
	role   role
}

type keySet map[indexKey]bool

// claim returns the key of the hosts that list the serial.
func (k indexKey) claim() indexKey { return indexKey{k.serial, roleClaim} }

// owner returns the key of the hardware that has the serial. A serial that a host lists is taken for a DPU's.
func (k indexKey) owner() indexKey {
	if k.role == roleClaim {
		k.role = roleDPU
	}
	return k
}

func (f *facts) own() indexKey { return indexKey{f.Serial, role(f.Kind)} }

// indexKeys returns the keys that the endpoint holds. A host that is not expected holds none, so that
// a BMC which was replaced, and taken out of the inventory, does not contest its successor.
func (f *facts) indexKeys() (keys []indexKey) {
	if f == nil || f.Kind != inventory.KindDPU && f.Listed != f.Kind {
		return nil
	}
	add := func(key indexKey) {
		if key.serial != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	add(f.own())
	if f.Host != nil {
		for _, c := range f.Host.cards() {
			add(indexKey{c.Serial, roleClaim})
		}
		for _, serial := range f.Host.Fallback {
			add(indexKey{serial, roleClaim})
		}
	}
	return keys
}

// maxHolders is how many holders of a key the rules look at: enough to name a conflict.
const maxHolders = 4

// holders is a part of the serial index. Each list is sorted.
type holders map[indexKey][]inventory.MAC

func (h holders) all() []inventory.MAC { return slices.Concat(slices.Collect(maps.Values(h))...) }

// world is what the rules may know beyond the endpoint in hand. A host's pairing depends
// on nothing but the holders of its own serials, which is what keeps the work per event constant.
type world struct {
	// holders has the first maxHolders of each key.
	holders holders
	// facts covers the batch, the DPUs among the holders, and the hosts that share a serial.
	facts factsByMAC
}

// dpu returns the first DPU that has the serial, or nil.
func (w world) dpu(serial inventory.Serial) *facts {
	if owners := w.holders[indexKey{serial, roleDPU}]; len(owners) > 0 {
		return w.facts[owners[0]]
	}
	return nil
}

// claimants returns the first hosts that list the serial.
func (w world) claimants(serial inventory.Serial) []inventory.MAC {
	return w.holders[indexKey{serial, roleClaim}]
}

// conflict describes a serial that two BMCs report, or a DPU that two hosts list, as one holder sees it.
func (w world) conflict(mac inventory.MAC, key indexKey) (reason.Outcome, bool) {
	// A holder past the first few is told no names, so that it need not be woken when those change.
	late := len(w.holders[key]) == maxHolders && !slices.Contains(w.holders[key], mac)
	owners, hosts := w.holders[key.owner()], w.claimants(key.serial)
	switch {
	case late && key.role == roleClaim:
		const format = "DPU %s is claimed by this host and at least %d others"
		return reason.DPUClaimedTwice.Blocked(format, key.serial, maxHolders), true
	case late:
		const format = "serial %s is reported by this BMC and at least %d others"
		return reason.DuplicateSerial.Blocked(format, key.serial, maxHolders), true
	case len(owners) > 1:
		const format = "serial %s is reported by the BMCs %s"
		return reason.DuplicateSerial.Blocked(format, key.serial, listMACs(owners)), true
	case key.owner().role == roleDPU && len(hosts) > 1:
		return reason.DPUClaimedTwice.Blocked("DPU %s is claimed by the hosts %s", key.serial, listMACs(hosts)), true
	}
	return reason.Outcome{}, false
}

func listMACs(macs []inventory.MAC) string {
	names := column.Of(macs, inventory.MAC.String)
	if len(macs) == maxHolders {
		names = append(names, "perhaps more")
	}
	return text.List(names)
}

// wholeWorld indexes a whole site from scratch. The stage must always end at the pairings that it gives.
func wholeWorld(all factsByMAC) world {
	w := world{holders: holders{}, facts: all}
	for _, mac := range slices.SortedFunc(maps.Keys(all), inventory.MAC.Compare) {
		for _, key := range all[mac].indexKeys() {
			if len(w.holders[key]) < maxHolders {
				w.holders[key] = append(w.holders[key], mac)
			}
		}
	}
	return w
}
