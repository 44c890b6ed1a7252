package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// machine is an item, with its place among the others. A DPU has its host's rack and slot.
type machine struct {
	client.Assessment

	// Parent is a DPU's host.
	Parent *machine
	DPUs   []*machine
}

// Label is what the machine goes by.
func (m *machine) Label() string {
	return cmp.Or(m.Name, m.Serial, m.BMCMAC.String(), "unnamed")
}

// KindName is such as "Power shelf".
func (m *machine) KindName() string { return kindNames[kindRank(m.Kind)].one }

// Title names a DPU with its host, which is what a technician has to find.
func (m *machine) Title() string {
	if m.Parent == nil {
		return m.Label()
	}
	return "DPU " + m.Label() + " in " + m.Parent.Label()
}

// Place is the rack and the slot, as far as they are known.
func (m *machine) Place() string {
	if m.Slot == "" {
		return m.Rack
	}
	return join(", ", m.Rack, "slot "+m.Slot)
}

// Product is the maker and the model. Many models start with the maker's name.
func (m *machine) Product() string {
	maker, _, _ := strings.Cut(strings.ToLower(m.Vendor), " ")
	if m.Model != "" && strings.HasPrefix(strings.ToLower(m.Model), maker) {
		return m.Model
	}
	return join(" ", m.Vendor, m.Model)
}

// group names the machines that are listed together for their firmware, and for what their BMCs do not show.
func (m *machine) group() string {
	return m.KindName() + ": " + cmp.Or(m.Product(), "model not known")
}

// Waived reports whether the machine is accepted only because of a waiver.
func (m *machine) Waived() bool {
	hasWaiver := func(f inventory.Finding) bool { return f.Waiver != nil }
	return m.Verdict == inventory.VerdictAccepted && slices.ContainsFunc(m.Findings, hasWaiver)
}

// Sign stands for the verdict.
func (m *machine) Sign() string {
	if m.Waived() {
		return waivedSign
	}
	return signs[m.Verdict]
}

// tally counts machines by verdict.
type tally struct {
	All, Accepted, Rejected, Unverified, Pending int
	// Waived are among the accepted.
	Waived int
}

func (t *tally) add(m *machine) {
	t.All++
	switch m.Verdict {
	case inventory.VerdictAccepted:
		t.Accepted++
	case inventory.VerdictRejected:
		t.Rejected++
	case inventory.VerdictUnverified:
		t.Unverified++
	case inventory.VerdictPending:
		t.Pending++
	}
	if m.Waived() {
		t.Waived++
	}
}

// Verdict is the worst of those counted. Nothing at all is not accepted.
func (t tally) Verdict() inventory.Verdict {
	switch {
	case t.Rejected > 0:
		return inventory.VerdictRejected
	case t.Unverified > 0 || t.All == 0:
		return inventory.VerdictUnverified
	case t.Pending > 0:
		return inventory.VerdictPending
	}
	return inventory.VerdictAccepted
}

// Sign stands for the verdict.
func (t tally) Sign() string { return signs[t.Verdict()] }

// namedTally is a row of a table of totals.
type namedTally struct {
	Name string
	tally
}

// outline is a site, arranged as every form shows it.
type outline struct {
	site Site
	// Machines are in order of rack and slot, and each host's DPUs follow it.
	Machines []*machine
	Total    tally
	Kinds    []namedTally
	// byRank has a tally for each of kindNames, even if it is empty.
	byRank []namedTally
	Racks  []*rack
	findings
}

func newOutline(s Site) *outline {
	o := &outline{site: s}
	kinds := make([]namedTally, len(kindNames))
	for _, unit := range units(s.Items) {
		if len(o.Racks) == 0 || o.Racks[len(o.Racks)-1].ID != unit.Rack {
			o.Racks = append(o.Racks, &rack{ID: unit.Rack})
		}
		r := o.Racks[len(o.Racks)-1]
		r.Units = append(r.Units, unit)
		for _, m := range append([]*machine{unit}, unit.DPUs...) {
			o.Machines, r.Machines = append(o.Machines, m), append(r.Machines, m)
			o.Total.add(m)
			r.add(m)
			kinds[kindRank(m.Kind)].add(m)
		}
	}
	o.byRank = kinds
	for i, k := range kinds {
		if k.All > 0 {
			o.Kinds = append(o.Kinds, namedTally{kindNames[i].many, k.tally})
		}
	}
	o.findings = groupFindings(o.Machines)
	return o
}

// units puts each DPU in its host, and returns the other machines in order. Those with no rack or slot come last.
func units(items []client.Assessment) []*machine {
	all, hosts := make([]*machine, len(items)), map[inventory.MAC]*machine{}
	for i, item := range items {
		all[i] = &machine{Assessment: item}
		// A newer service may know more verdicts, and what is unknown is never good.
		if !slices.Contains(worstFirst, item.Verdict) {
			all[i].Verdict = inventory.VerdictUnverified
		}
		if item.HostMAC.IsZero() && !item.BMCMAC.IsZero() {
			hosts[item.BMCMAC] = all[i]
		}
	}
	// Each sort keeps the order of equals, so the last one decides first.
	slices.SortFunc(all, func(a, b *machine) int { return a.BMCMAC.Compare(b.BMCMAC) })
	text.SortByLabel(all, (*machine).Label)
	var units []*machine
	for _, m := range all {
		m.Parent = hosts[m.HostMAC]
		if m.Parent == nil {
			units = append(units, m)
			continue
		}
		m.Rack, m.Slot = m.Parent.Rack, m.Parent.Slot
		m.Parent.DPUs = append(m.Parent.DPUs, m)
	}
	slices.SortStableFunc(units, func(a, b *machine) int { return kindRank(a.Kind) - kindRank(b.Kind) })
	text.SortByLabel(units, func(m *machine) string { return slotKey(m.Slot) })
	// Racks r1 and R01 sort alike below, and must not be mixed.
	slices.SortStableFunc(units, func(a, b *machine) int { return cmp.Compare(a.Rack, b.Rack) })
	text.SortByLabel(units, func(m *machine) string { return cmp.Or(m.Rack, text.LastLabel) })
	return units
}

// Answer says whether the reader can sign.
func (o *outline) Answer() string {
	t := o.Total
	of := func(verdict string, counted func(tally) int) string {
		return fmt.Sprintf("%s %s %s.", o.byKind(counted), isOrAre(counted(t)), verdict)
	}
	switch {
	case t.All == 0:
		return "Nothing to sign for: no machine is expected."
	case t.Rejected > 0:
		return "Do not sign: " + of("rejected", func(t tally) int { return t.Rejected })
	case t.Unverified > 0:
		return "Do not sign yet: " + of("unverified", func(t tally) int { return t.Unverified })
	case t.Pending > 0:
		return "Do not sign yet: " + of("pending", func(t tally) int { return t.Pending })
	case t.All == 1:
		return "Ready to sign: the " + kindNames[kindRank(o.Machines[0].Kind)].noun(1) + " is accepted."
	}
	var kinds []string
	for rank, k := range o.byRank {
		if k.All > 0 {
			kinds = append(kinds, number(k.All)+" "+kindNames[rank].noun(k.All))
		}
	}
	return "Ready to sign: all are accepted (" + text.List(kinds) + ")."
}

// byKind gives "1 of 3 hosts and 2 of 6 DPUs". A reader who has ordered 3 servers does not think of 9 machines.
func (o *outline) byKind(counted func(tally) int) string {
	var kinds []string
	for rank, k := range o.byRank {
		if n := counted(k.tally); n > 0 {
			kinds = append(kinds, fmt.Sprintf("%s of %s %s", number(n), number(k.All), kindNames[rank].noun(k.All)))
		}
	}
	return text.List(kinds)
}

// Grounds follow the answer: what must be fixed, and what else the reader must know before signing.
func (o *outline) Grounds() []string {
	const mostCauses = 12
	var lines []string
	if len(o.Defects) > 0 {
		lines = append(lines, "To fix: "+some(o.Defects, mostCauses, func(c *cause) string {
			return fmt.Sprintf("%s (%s)", c.Name, number(c.Machines))
		})+".")
	}
	t := o.Total
	say := func(n int, what string) {
		if n > 0 {
			lines = append(lines, fmt.Sprintf("%s %s %s.", count(n, "machine"), isOrAre(n), what))
		}
	}
	say(t.Unverified, "unverified: something could not be checked")
	say(t.Pending, "pending: yet to be read or judged")
	say(t.Waived, "accepted only under a waiver")
	if n := o.partlyChecked; n > 0 {
		lines = append(lines, "Some checks could not be made on "+count(n, "accepted machine")+".")
	}
	return lines
}

// Scope says what the report covers.
func (o *outline) Scope() string {
	switch len(o.site.Racks) {
	case 0:
		return "The whole site"
	case 1:
		return "Rack " + o.site.Racks[0] + " only"
	}
	return "Racks " + text.List(o.site.Racks) + " only"
}

// Date is when the verdicts were read.
func (o *outline) Date() string { return o.site.At.Format("2 January 2006, 15:04 (UTC-07:00)") }

// Time is empty for a time that is not set.
func (o *outline) Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(o.site.At.Location()).Format("2006-01-02 15:04")
}

// Method says where the facts come from, how old they are, and what no BMC can tell.
func (o *outline) Method() string {
	var times []time.Time
	for _, m := range o.Machines {
		if !m.InspectedAt.IsZero() {
			times = append(times, m.InspectedAt)
		}
	}
	read := "No machine's parts have been read."
	if len(times) > 0 {
		slices.SortFunc(times, time.Time.Compare)
		first, last := o.Time(times[0]), o.Time(times[len(times)-1])
		when := "between " + first + " and " + last
		if first == last {
			when = "at " + first
		}
		read = fmt.Sprintf("%s read the parts of %s %s.",
			join(" ", "Muster", o.site.Version), count(len(times), "machine"), when)
	}
	return read + " All facts are as each machine's BMC states them. No load test was run, and data cabling and " +
		"outward damage were not checked. Devices that the expected inventory does not list are not covered."
}

// Attestation stands above the signatures, so that the page with them cannot pass for another report's.
func (o *outline) Attestation() string {
	_, standing, _ := strings.Cut(o.Answer(), ": ")
	s := fmt.Sprintf("%s, as of %s: %s", o.Scope(), o.Date(), standing)
	if o.Total.Verdict() != inventory.VerdictAccepted {
		s += " A signature here acknowledges the findings, and does not accept the delivery."
	}
	return s
}

// signatories have a place to sign.
var signatories = []string{"For the operator", "For the vendor"}
