package expected

import (
	"net/netip"

	"github.com/muster/muster/pkg/inventory"
)

// Plan fits a file to what is stored, and collects what is wrong with the result. It does no I/O.
type Plan struct {
	report

	file    *File
	replace bool
	budget  Budget
	// said holds the problems that many rows have in common, such as a missing column.
	said      map[Problem]bool
	macs      map[inventory.MAC]string
	addresses map[netip.Addr]string
}

// NewPlan starts the import of a file that was read with Options.Partial.
func NewPlan(name string, file *File, replace bool) *Plan {
	return &Plan{
		report: report{name: name}, file: file, replace: replace,
		said: map[Problem]bool{}, macs: map[inventory.MAC]string{}, addresses: map[netip.Addr]string{},
	}
}

// Apply merges a row, in place, with the entry that it stands for, which is nil if there is none.
// It returns how the two then differ.
func (p *Plan) Apply(e *Entry, stored *inventory.Expected) []FieldChange {
	var changes []FieldChange
	if stored != nil {
		merged := e.Merge(stored, p.replace)
		p.warnOfMerge(e, stored, &merged)
		e.Expected = merged
		changes = Diff(stored, &merged)
	}
	if !e.Pending() && (stored == nil || stored.BMCMAC.IsZero()) {
		p.requireEssentials(e)
	}
	p.refuseRepeats(e)
	e.mentions = mentions{} // its memory is needed for the writing
	return changes
}

// warnOfMerge names what the operator may not expect of a row.
func (p *Plan) warnOfMerge(e *Entry, stored, merged *inventory.Expected) {
	if merged.Kind != stored.Kind {
		p.warn(e.Where, "", "turns a stored %s into a %s, without its ports and DPUs", stored.Kind, merged.Kind)
	}
	if merged.Kind != e.Kind && len(e.NICs)+len(e.FallbackDPUSerials) > 0 {
		p.warn(e.Where, "", "its ports and DPUs are ignored: they are for a %s, and it is stored as a %s",
			e.Kind, merged.Kind)
	}
	shared := e.mentions.shared
	if shared.has(fieldUsername) && merged.Login.Username != e.Login.Username ||
		shared.has(fieldPassword) && merged.Login.Password != e.Login.Password {
		p.warn(e.Where, "", "keeps its stored login, which differs from the shared one: "+
			"to replace it, give the file blank columns for the username and password, or use --replace")
	}
}

func (p *Plan) requireEssentials(e *Entry) {
	for _, problem := range e.lacks(&e.Expected) {
		if !p.said[problem] && len(p.said) <= maxProblems {
			p.said[problem] = true
			p.fail(problem.Where, problem.Field, "%s", problem.Cause)
		}
	}
}

// refuseRepeats finds a MAC or an address that one row gives while another row's entry keeps it.
func (p *Plan) refuseRepeats(e *Entry) {
	const cause = "%s also belongs to %s, since what the file does not mention stays as stored: clear it in one of them"
	ports := append([]inventory.ExpectedNIC{{MAC: e.BMCMAC, FixedIP: e.BMCIP}}, e.NICs...)
	for _, port := range ports {
		if first, twice := claim(p.macs, port.MAC, e.Where); twice && !port.MAC.IsZero() {
			p.fail(e.Where, "", cause, port.MAC, first)
		}
		if first, twice := claim(p.addresses, port.FixedIP, e.Where); twice && port.FixedIP.IsValid() {
			p.fail(e.Where, "", cause, port.FixedIP, first)
		}
	}
}

// Hold counts what the import keeps in memory of an entry. The error is [Problems].
func (p *Plan) Hold(e *inventory.Expected, changes []FieldChange) error {
	if err := p.budget.Hold(e, changes); err != nil {
		return Problems{{Where: p.name, Cause: err.Error()}}
	}
	return nil
}

// Result returns the warnings. The error is [Problems].
func (p *Plan) Result() (warnings []string, err error) { return p.result() }

// CheckAlone does for a file what an import does against the stored entries: it gives each rack one
// spelling, and warns of near misses and of devices that share a slot or a name.
func (f *File) CheckAlone(name string) {
	racks := NewRackNames(nil)
	f.RespellRacks(racks)
	devices := make([]Device, len(f.Entries))
	for i := range f.Entries {
		devices[i] = f.Entries[i].Device()
	}
	for _, warning := range append(racks.Warnings(), Clashes(devices)...) {
		f.Warnings = append(f.Warnings, join(name, warning))
	}
}
