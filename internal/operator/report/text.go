package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/muster/muster/internal/util/column"
)

const (
	// With more racks than this, those that are accepted whole share one row.
	mostRacksInText = 20
	// Every defect is listed. Of any other cause, these few machines are.
	mostExamplesInText = 5
)

// Text writes the answer, a summary by rack and the punch list, for a terminal.
func Text(w io.Writer, s Site) error {
	o, t := newOutline(s), terminal{bufio.NewWriter(w)}
	t.line(o.Answer())
	for _, line := range o.Grounds() {
		t.line(line)
	}
	if len(o.Machines) > 0 {
		t.line("")
		t.racks(o)
	}
	t.causes("To fix", o.Defects, len(o.Machines))
	t.causes("Could not be checked", o.Open, mostExamplesInText)
	if len(o.Waivers) > 0 {
		t.line("")
		t.line("Waivers")
		for _, f := range o.Waivers {
			t.finding("  ", f)
			t.line(fmt.Sprintf("    Waived by %s on %s: %s", f.Waiver.Who, o.Time(f.Waiver.At), f.Waiver.Reason))
		}
	}
	t.causes("Notes, which change no verdict", slices.Concat(o.Notes, o.Skipped), mostExamplesInText)
	if sentences := o.ChecksNotMade(); len(sentences) > 0 {
		t.line("")
		for _, sentence := range sentences {
			t.line(sentence)
		}
	}
	return t.Flush()
}

// terminal cleans all that it writes. Flush returns the first error.
type terminal struct{ *bufio.Writer }

func (t terminal) line(s string) { _, _ = t.WriteString(clean(s) + "\n") }

func (t terminal) racks(o *outline) {
	table := tabwriter.NewWriter(t, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(column.Of(cells, clean), "\t")) }
	counts := func(name string, n tally) {
		row(name, string(n.Verdict()),
			number(n.All), number(n.Accepted), number(n.Rejected), number(n.Unverified), number(n.Pending))
	}
	row("RACK", "VERDICT", "MACHINES", "ACCEPTED", "REJECTED", "UNVERIFIED", "PENDING")
	var folded int
	var sound tally
	for _, r := range o.Racks {
		if len(o.Racks) > mostRacksInText && r.ID != "" && r.Accepted == r.All {
			folded++
			sound.All, sound.Accepted = sound.All+r.All, sound.Accepted+r.All
			continue
		}
		counts(cmp.Or(r.ID, "(no rack)"), r.tally)
	}
	if folded > 0 {
		counts("("+count(folded, "rack")+")", sound)
	}
	if len(o.Racks) > 1 {
		counts("(all)", o.Total)
	}
	_ = table.Flush()
}

func (t terminal) causes(heading string, causes []*cause, mostMachines int) {
	if len(causes) == 0 {
		return
	}
	t.line("")
	t.line(heading)
	for _, c := range causes {
		t.line(fmt.Sprintf("  %s: %s (check %s)", capital(c.Name), count(c.Machines, "machine"), c.Check))
		t.examples(c, mostMachines)
	}
}

func (t terminal) examples(c *cause, mostMachines int) {
	var shown int
	for i, f := range c.Findings {
		switch {
		case i > 0 && f.Machine == c.Findings[i-1].Machine:
			t.line("      " + f.Detail)
		case shown < mostMachines:
			t.finding("    ", f)
			shown++
		default:
			t.line(fmt.Sprintf("    and %s more; `muster accept --file FILE.csv` lists all", number(c.Machines-shown)))
			return
		}
	}
}

func (t terminal) finding(indent string, f finding) {
	m := f.Machine
	t.line(indent + join("  ", m.Place(), m.Title(), otherThanLabel(m, m.BMCMAC.String())))
	t.line(indent + "  " + f.Detail)
}

// otherThanLabel is empty for a key that the machine already goes by.
func otherThanLabel(m *machine, key string) string {
	if key == m.Label() {
		return ""
	}
	return key
}
