package expected

import (
	"errors"
	"fmt"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// An import is held in memory whole, and these limits keep the service under 1 GiB.
const (
	// MaxFileBytes also bounds a file's text once it is decoded or unpacked.
	MaxFileBytes = 64 << 20

	maxEntries = 150_000
	// MaxListItems bounds one entry's ports, labels or DPU serials.
	MaxListItems = 1000
	maxBudget    = 112 << 20
	// MaxDPUs is the most DPUs that a host may have.
	MaxDPUs = 64
)

// HowToSplit is the advice for a file that is over a limit.
const HowToSplit = "split it between racks into smaller files, such as 50,000 rows each under the same headings, " +
	"and import each without --replace, which would remove the other files' entries"

var (
	ErrFileTooLarge   = fmt.Errorf("holds more than %d MiB of text: %s", MaxFileBytes>>20, HowToSplit)
	ErrTooManyEntries = fmt.Errorf("has more than %d entries: %s", maxEntries, HowToSplit)
	errOverBudget     = errors.New("its entries are too large to hold at once: " + HowToSplit)
)

// Budget counts, in estimated bytes, what one step of an import holds in memory. The file's size does not
// tell that: a port takes many times the room of its text, and an entry keeps stored values too.
type Budget struct{ spent int }

// Spend counts bytes, and fails once the budget is used up.
func (b *Budget) Spend(bytes int) error {
	b.spent += bytes
	if b.spent > maxBudget {
		return errOverBudget
	}
	return nil
}

// Hold counts an entry and its changes, and fails once the budget is used up.
func (b *Budget) Hold(e *inventory.Expected, changes []client.FieldChange) error {
	const perEntry, perPort, perSerial, perChange = 400, 250, 50, 100
	const perLabelMap, perLabel = 300, 70
	bytes := perEntry + len(e.Serial) + len(e.Name) + len(e.Description) + len(e.Rack) + len(e.Slot) + len(e.SKU)
	bytes += len(e.SwitchPort)
	bytes += loginBytes(e.Login)
	if len(e.Labels) > 0 {
		bytes += perLabelMap
	}
	for key, value := range e.Labels {
		bytes += perLabel + len(key) + len(value)
	}
	for _, nic := range e.NICs {
		bytes += perPort + loginBytes(nic.Login)
	}
	for _, serial := range e.FallbackDPUSerials {
		bytes += perSerial + len(serial)
	}
	for _, change := range changes {
		// A change is held again as JSON, in the answer.
		bytes += perChange + 3*(len(change.From)+len(change.To))
	}
	return b.Spend(bytes)
}

func loginBytes(login inventory.Login) int { return len(login.Username) + len(login.Password) }

// ListBytes estimates the memory of the record's lists.
func (r *Record) ListBytes() int {
	const perCell, perPort = 40, 450
	return perPort*len(r.Ports) + perCell*(len(r.FallbackSerials)+len(r.NVOSMACs)+2*len(r.Labels))
}
