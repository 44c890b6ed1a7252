package identify

import (
	"maps"
	"slices"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// rebuild returns explored_managed_hosts for a whole site, from scratch. The stage must always end at the same rows.
func rebuild(w world) map[inventory.MAC]*record.Pairing {
	table := map[inventory.MAC]*record.Pairing{}
	for mac, f := range w.facts {
		if f.Kind != inventory.KindDPU {
			table[mac] = new(pair(f, w))
		}
	}
	return table
}

func wholeWorld(all map[inventory.MAC]*facts) world {
	w := world{holders: map[hold][]inventory.MAC{}, facts: all, hosts: map[inventory.MAC]*hostFacts{}}
	for _, mac := range slices.SortedFunc(maps.Keys(all), inventory.MAC.Compare) {
		w.hosts[mac] = all[mac].Host
		for _, h := range all[mac].holds() {
			if len(w.holders[h]) < maxHolders {
				w.holders[h] = append(w.holders[h], mac)
			}
		}
	}
	return w
}
