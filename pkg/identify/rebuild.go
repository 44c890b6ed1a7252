package identify

import (
	"maps"
	"slices"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/pkg/inventory"
)

// result is explored_managed_hosts, and where each endpoint that has reached identification stands.
type result struct {
	Table     map[inventory.MAC]*record.Pairing
	Standings map[inventory.MAC]reason.Outcome
}

// rebuild pairs a whole site from scratch. The stage must always end at the same result.
func rebuild(all map[inventory.MAC]*facts) result {
	w := wholeWorld(all)
	table := map[inventory.MAC]*record.Pairing{}
	for mac, f := range all {
		if f.Kind != inventory.KindDPU {
			table[mac] = new(pair(f, w))
		}
	}
	standings := map[inventory.MAC]reason.Outcome{}
	for mac, f := range all {
		switch {
		case !f.Passed:
		case f.Kind == inventory.KindDPU:
			standings[mac] = standing(f, w, table)
		default:
			standings[mac] = table[mac].Outcome
		}
	}
	return result{table, standings}
}

func wholeWorld(all map[inventory.MAC]*facts) world {
	w := world{holders: map[hold][]inventory.MAC{}, facts: all}
	for _, mac := range slices.SortedFunc(maps.Keys(all), inventory.MAC.Compare) {
		for _, h := range all[mac].holds() {
			if len(w.holders[h]) < maxHolders {
				w.holders[h] = append(w.holders[h], mac)
			}
		}
	}
	return w
}
