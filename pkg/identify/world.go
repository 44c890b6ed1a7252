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
// It returns Done if there is no conflict.
func (w world) conflict(mac inventory.MAC, key indexKey) reason.Outcome {
	// A holder past the first few is told no names, so that it need not be woken when those change.
	late := len(w.holders[key]) == maxHolders && !slices.Contains(w.holders[key], mac)
	owners, hosts := w.holders[key.owner()], w.claimants(key.serial)
	switch {
	case late && key.role == roleClaim:
		const format = "DPU %s is claimed by this host and at least %d others"
		return reason.DPUClaimedTwice.Blocked(format, key.serial, maxHolders)
	case late:
		const format = "serial %s is reported by this BMC and at least %d others"
		return reason.DuplicateSerial.Blocked(format, key.serial, maxHolders)
	case len(owners) > 1:
		return reason.DuplicateSerial.Blocked("serial %s is reported by the BMCs %s", key.serial, listMACs(owners))
	case key.owner().role == roleDPU && len(hosts) > 1:
		return reason.DPUClaimedTwice.Blocked("DPU %s is claimed by the hosts %s", key.serial, listMACs(hosts))
	}
	return reason.Done()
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

// The nodes of a multi-node enclosure may all report the enclosure's serial. That is no conflict,
// unlike a host that reports another's serial by mistake, or a replaced BMC whose
// old entry is still there. This file tells those cases apart.

// nodeFacts is what may distinguish a host from others with its serial. A host has them only
// if its report or its entry accounts for that serial.
type nodeFacts struct {
	UUID string `json:"uuid,omitempty"`
	Name string `json:"name,omitempty"`
	Slot string `json:"slot,omitempty"`
}

// gatherNode returns nil unless the BMC calls the serial an enclosure's, or the entry has
// that serial or the serial of another of the host's chassis.
func gatherNode(r *inventory.Report, entry *inventory.Expected) *nodeFacts {
	listed := inventory.NormalizeSerial(entry.Serial)
	reported := append([]string{r.Serial, r.ChassisSerial}, r.OtherSerials...)
	isListed := func(serial string) bool { return listed != "" && inventory.NormalizeSerial(serial) == listed }
	if !r.EnclosureSerial && !slices.ContainsFunc(reported, isListed) {
		return nil
	}
	return &nodeFacts{UUID: r.UUID, Name: entry.Name, Slot: entry.Slot}
}

// sharesEnclosure reports whether other hosts have the host's serial, and all are nodes that can be told apart.
func (w world) sharesEnclosure(f *facts) bool {
	hosts := w.holders[f.own()]
	if len(hosts) < 2 || f.Host == nil || f.Host.Node == nil {
		return false
	}
	// A holder past the first few is not woken when those change, so it is judged by itself.
	if !slices.Contains(hosts, f.MAC) {
		return *f.Host.Node != nodeFacts{} || len(outwardPorts(f.Host.NICs)) > 0
	}
	for _, mac := range hosts {
		if mac != f.MAC && !areDifferentNodes(f.Host, w.facts[mac].host()) {
			return false
		}
	}
	return true
}

func areDifferentNodes(a, b *hostFacts) bool {
	if b == nil || b.Node == nil {
		return false
	}
	if a.Node.Name != "" && a.Node.Name == b.Node.Name {
		return false // one machine with a new mainboard, and an entry for each
	}
	differ := func(x, y string) bool { return x != "" && y != "" && x != y }
	if differ(a.Node.Name, b.Node.Name) || differ(a.Node.Slot, b.Node.Slot) {
		return true
	}
	portsA, portsB := outwardPorts(a.NICs), outwardPorts(b.NICs)
	shared := slices.DeleteFunc(slices.Clone(portsA), func(n inventory.NIC) bool { return !hasPort(portsB, n.MAC) })
	// A locally administered MAC may be the same on every host. Any other is a card's.
	if slices.ContainsFunc(shared, func(n inventory.NIC) bool { return !n.MAC.IsLocal() }) {
		return false // a new mainboard has a new UUID, and takes over the old one's cards
	}
	haveOwnPorts := len(portsA) > 0 && len(portsB) > 0 && len(shared) == 0
	return differ(a.Node.UUID, b.Node.UUID) || haveOwnPorts
}
