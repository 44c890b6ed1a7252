package identify

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// maxHolders is how many holders of a serial the rules look at: enough to name a conflict.
const maxHolders = 4

// world is what the rules may know beyond the endpoint in hand. A host's pairing depends
// on nothing but the holders of its own serials, which is what keeps the work per event constant.
type world struct {
	// holders lists the first maxHolders by MAC.
	holders map[hold][]inventory.MAC
	facts   map[inventory.MAC]*facts
	// hosts has the first holders of each serial that several hosts report.
	hosts map[inventory.MAC]*hostFacts
}

func (w world) dpu(serial inventory.Serial) *facts {
	if owners := w.holders[hold{serial, roleDPU}]; len(owners) > 0 {
		return w.facts[owners[0]]
	}
	return nil
}

// conflict describes a serial that two BMCs report, or a DPU that two hosts list, as one holder sees it.
func (w world) conflict(mac inventory.MAC, h hold) (reason.Outcome, bool) {
	// A holder past the first few is told no names, so that it need not hear when they change.
	if first := w.holders[h]; len(first) == maxHolders && !slices.Contains(first, mac) {
		if h.role == roleClaim {
			return reason.DPUClaimedTwice.Blocked("DPU %s is claimed by this host and at least %d others", h.serial, maxHolders), true
		}
		return reason.DuplicateSerial.Blocked("serial %s is reported by this BMC and at least %d others", h.serial, maxHolders), true
	}
	owner := h.owner()
	if owners := w.holders[owner]; len(owners) > 1 {
		return reason.DuplicateSerial.Blocked("serial %s is reported by the BMCs %s", h.serial, listMACs(owners)), true
	}
	if hosts := w.holders[h.claim()]; owner.role == roleDPU && len(hosts) > 1 {
		return reason.DPUClaimedTwice.Blocked("DPU %s is claimed by the hosts %s", h.serial, listMACs(hosts)), true
	}
	return reason.Outcome{}, false
}

func listMACs(macs []inventory.MAC) string {
	var names []string
	for _, mac := range macs {
		names = append(names, mac.String())
	}
	if len(macs) == maxHolders {
		names = append(names, "perhaps more")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
