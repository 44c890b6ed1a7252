// Package reconcile works out what a checked file does to the stored entries. The caller loads and saves them.
// Begin at [Plan.Match], which finds each row's stored entry, and [Plan.Apply], which merges the two.
package reconcile

import (
	"cmp"
	"net/netip"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Plan fits a file to what is stored, and collects what is wrong with the result. It does no I/O.
type Plan struct {
	expected.Report

	file    *expected.File
	replace bool
	budget  expected.Budget
	// said holds the problems that many rows have in common, such as a missing column.
	said      map[expected.Problem]bool
	macs      map[inventory.MAC]string
	addresses map[netip.Addr]string
}

// NewPlan starts the import of a file that was read with Options.Partial.
func NewPlan(name string, file *expected.File, replace bool) *Plan {
	return &Plan{
		Report: expected.Report{FileName: name}, file: file, replace: replace,
		said: map[expected.Problem]bool{}, macs: map[inventory.MAC]string{}, addresses: map[netip.Addr]string{},
	}
}

// Apply merges a row, in place, with the entry that it stands for, which is nil if there is none.
// It returns how the two then differ.
func (p *Plan) Apply(e *expected.Entry, stored *inventory.Expected) []client.FieldChange {
	var changes []client.FieldChange
	if stored != nil {
		merged := Merge(e, stored, p.replace)
		p.warnOfMerge(e, stored, &merged)
		e.Expected = merged
		changes = expected.Diff(stored, &merged)
	}
	if !e.Pending() && (stored == nil || stored.BMCMAC.IsZero()) {
		p.requireEssentials(e)
	}
	p.refuseRepeats(e)
	e.Mentions = expected.Mentions{} // its memory is needed for the writing
	return changes
}

// warnOfMerge names what the operator may not expect of a row.
func (p *Plan) warnOfMerge(e *expected.Entry, stored, merged *inventory.Expected) {
	if merged.Kind != stored.Kind {
		p.Warn(e.Where, "", "turns a stored %s into a %s, without its ports and DPUs", stored.Kind, merged.Kind)
	}
	if merged.Kind != e.Kind && len(e.NICs)+len(e.FallbackDPUSerials) > 0 {
		p.Warn(e.Where, "", "its ports and DPUs are ignored: they are for a %s, and it is stored as a %s",
			e.Kind, merged.Kind)
	}
	shared := e.Mentions.Shared
	if shared.Has(expected.FieldUsername) && merged.Login.Username != e.Login.Username ||
		shared.Has(expected.FieldPassword) && merged.Login.Password != e.Login.Password {
		p.Warn(e.Where, "", "keeps its stored login, which differs from the shared one: "+
			"to replace it, give the file blank columns for the username and password, or use --replace")
	}
}

// requireEssentials reports what keeps an entry from being a new entry, after a merge with what was known of it.
func (p *Plan) requireEssentials(e *expected.Entry) {
	need := func(field expected.Fields, key string, known bool) {
		if known || (e.Mentions.Fields | e.Mentions.Shared).Has(field) {
			return
		}
		ofEntry := expected.Problem{Where: e.Where, Field: key, Cause: "is required of a new entry"}
		problem := cmp.Or(e.Mentions.MissingColumns[field], ofEntry)
		if !p.said[problem] && len(p.said) <= expected.MaxProblems {
			p.said[problem] = true
			p.Fail(problem.Where, problem.Field, "%s", problem.Cause)
		}
	}
	need(expected.FieldSerial, expected.SerialKeys[e.Kind], e.Serial != "")
	need(expected.FieldUsername, "bmc_username", e.Login.Username != "")
	need(expected.FieldPassword, "bmc_password", e.Login.Password != "")
}

// refuseRepeats finds a MAC or an address that one row gives while another row's entry keeps it.
func (p *Plan) refuseRepeats(e *expected.Entry) {
	const cause = "%s also belongs to %s, since what the file does not mention stays as stored: clear it in one of them"
	claim := func(port inventory.ExpectedNIC) {
		first, twice := expected.Claim(p.macs, port.MAC, e.Where)
		if twice && !port.MAC.IsZero() {
			p.Fail(e.Where, "", cause, port.MAC, first)
		}
		first, twice = expected.Claim(p.addresses, port.FixedIP, e.Where)
		if twice && port.FixedIP.IsValid() {
			p.Fail(e.Where, "", cause, port.FixedIP, first)
		}
	}
	claim(inventory.ExpectedNIC{MAC: e.BMCMAC, FixedIP: e.BMCIP})
	for _, port := range e.NICs {
		claim(port)
	}
}

// Hold counts what the import keeps in memory of an entry. The error is [expected.Problems].
func (p *Plan) Hold(e *inventory.Expected, changes []client.FieldChange) error {
	if err := p.budget.Hold(e, changes); err != nil {
		return expected.Problems{{Where: p.FileName, Cause: err.Error()}}
	}
	return nil
}

// CheckAlone does for a file what an import does against the stored entries: it gives each rack one
// spelling, and warns of near misses and of devices that share a slot or a name.
func CheckAlone(f *expected.File, name string) {
	racks := NewRackNames(nil)
	racks.RespellFile(f)
	devices := column.Of(f.Entries, func(e expected.Entry) Device { return DeviceOf(&e) })
	for _, warning := range append(racks.Warnings(), Clashes(devices)...) {
		f.Warnings = append(f.Warnings, expected.JoinMessage(name, warning))
	}
}
