package identify

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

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
