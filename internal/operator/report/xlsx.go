package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/operator/sku"
	"github.com/muster/muster/pkg/inventory"
)

// XLSX writes the whole report as a workbook. Its first sheet is the page to sign, and the others sort and filter.
func XLSX(w io.Writer, s Site) error {
	o, b := newOutline(s), newBook()
	defer b.file.Close() // It only removes temporary files.
	b.summary(o)
	b.findings("To fix", o.Defects)
	b.racks(o)
	b.elevations(o)
	b.findings("Not checked", slices.Concat(o.Open, o.Skipped))
	b.waivers(o)
	b.findings("Notes", o.Notes)
	b.machines(o)
	b.firmware(o)
	b.parts(o, excelize.TotalRows-1)
	b.flush()
	if b.err != nil {
		return b.err
	}
	return b.file.Write(w)
}

var tallyTitles = []string{"Machines", "Accepted", "Rejected", "Unverified", "Pending"}

func (b *book) tally(t tally, before ...any) {
	for _, n := range []int{t.All, t.Accepted, t.Rejected, t.Unverified, t.Pending} {
		before = append(before, b.number(n))
	}
	b.row(before...)
}

func (b *book) summary(o *outline) {
	heading := func(s string) {
		b.row()
		b.tallRow(20, b.text(lookHeading, s))
	}
	b.begin("Summary", onePage, []float64{38, 12, 12, 12, 12, 12})
	b.tallRow(24, b.text(lookTitle, o.Answer()))
	for _, line := range o.Grounds() {
		b.paragraph(line)
	}
	heading("Acceptance report")
	b.paragraph(o.Scope() + ", " + o.Date())
	b.header(append([]string{""}, tallyTitles...)...)
	for _, k := range o.Kinds {
		b.tally(k.tally, k.Name)
	}
	b.tally(o.Total, "All")

	if causes := slices.Concat(o.Defects, o.Open); len(causes) > 0 {
		heading("Findings by cause")
		b.header("Cause", "Machines", "Verdict", "Check", "Sheet", "")
		for _, c := range causes {
			sheet := "Not checked"
			if c.Severity == inventory.SeverityReject {
				sheet = "To fix"
			}
			b.row(b.text(lookWrapped, capital(c.Name)), b.number(c.Machines),
				b.verdict(c.Verdict(), string(c.Verdict())), string(c.Check), sheet)
		}
	}

	heading("What could not be checked")
	b.paragraph(o.Method())
	for _, c := range o.Skipped {
		b.paragraph(fmt.Sprintf("%s (check %s): %s.", capital(c.Name), c.Check, count(c.Machines, "machine")))
	}
	for _, sentence := range o.ChecksNotMade() {
		b.paragraph(sentence)
	}
	for _, spot := range o.BlindSpots() {
		machines := count(spot.Machines, "machine")
		b.paragraph(fmt.Sprintf("%s (%s): the BMC lists no %s.", spot.Group, machines, spot.Kinds))
	}
	if gap := o.FirmwareGap(); gap != "" {
		b.paragraph(gap)
	}

	heading("Signatures")
	b.paragraph(o.Attestation())
	for _, who := range signatories {
		blank := b.text(lookBlank, "")
		b.row()
		b.header(who, "", "", "", "", "")
		b.tallRow(36, b.text(lookBlank, "Name"), b.text(lookBlank, "Signature"), blank, blank,
			b.text(lookBlank, "Date"), blank)
	}
}

// whereFields and where are the columns that name a machine in every table.
var whereFields = []field{{"Rack", 12}, {"Slot", 7}, {"Machine", 22}, {"DPU's host", 16}, {"BMC MAC", 18}}

func where(m *machine) []any { return []any{m.Rack, m.Slot, m.Label(), m.Host, m.BMCMAC.String()} }

var findingFields = []field{
	{"Machine serial", 22}, {"Finding", 50}, {"Part", 12}, {"Location", 18}, {"Part serial", 18},
	{"Expected", 16}, {"Found", 16},
}

func (b *book) finding(f finding) []any {
	wrapped := func(s string) any { return b.text(lookWrapped, s) }
	return append(where(f.Machine), f.Machine.Serial, wrapped(f.Detail),
		partName(f.Part), wrapped(f.Location), f.Serial, wrapped(f.Expected), wrapped(f.Found))
}

func (b *book) findings(sheet string, causes []*cause) {
	var rows int
	for _, c := range causes {
		rows += len(c.Findings)
	}
	own := []field{{"Cause", 24}, {"Check", 11}, {"Verdict", 11}}
	b.table(sheet, rows, slices.Concat(own, whereFields, findingFields)...)
	// The columns after the finding are for filtering. On paper they would repeat it, and shrink the type.
	b.check(b.file.SetDefinedName(&excelize.DefinedName{
		Name: "_xlnm.Print_Area", RefersTo: fmt.Sprintf("'%s'!$A$1:$J$%d", sheet, rows+1), Scope: sheet,
	}))
	for _, c := range causes {
		for _, f := range c.Findings {
			verdict := b.verdict(f.Machine.Verdict, string(f.Machine.Verdict))
			b.row(append([]any{b.text(lookWrapped, capital(c.Name)), string(c.Check), verdict}, b.finding(f)...)...)
		}
	}
}

func (b *book) waivers(o *outline) {
	own := []field{{"Waived by", 16}, {"When", 17}, {"Reason", 40}, {"Check", 11}}
	b.table("Waivers", len(o.Waivers), slices.Concat(own, whereFields, findingFields)...)
	for _, f := range o.Waivers {
		w := f.Waiver
		b.row(append([]any{w.Who, o.Time(w.At), b.text(lookWrapped, w.Reason), string(f.Check)}, b.finding(f)...)...)
	}
}

func (b *book) racks(o *outline) {
	fields := []field{{"Rack", 24}, {"Verdict", 12}}
	for _, title := range tallyTitles {
		fields = append(fields, field{title, 13})
	}
	b.table("Racks", len(o.Racks), fields...)
	for _, r := range o.Racks {
		b.tally(r.tally, r.Name(), b.verdict(r.Verdict(), string(r.Verdict())))
	}
}

// elevations draws racks side by side, and starts a page with each row of racks.
func (b *book) elevations(o *outline) {
	const abreast = 3
	rackWidths := []float64{7, 24, 7, 2}
	b.begin("Elevations", tallPages, slices.Repeat(rackWidths, abreast))
	b.row("✓ accepted, W accepted under a waiver, ✕ rejected, ? unverified, … pending")
	for band := range slices.Chunk(o.Racks, abreast) {
		var lines [][]any
		for i, r := range band {
			for n, cells := range b.elevation(r) {
				if n == len(lines) {
					lines = append(lines, make([]any, len(band)*len(rackWidths)))
				}
				copy(lines[n][i*len(rackWidths):], cells)
			}
		}
		if b.err == nil && band[0] != o.Racks[0] {
			b.check(b.sheet.InsertPageBreak(cellName(1, b.rows+1)))
		}
		for _, line := range lines {
			b.row(line...)
		}
		b.row()
	}
}

func (b *book) elevation(r *rack) [][]any {
	lines := [][]any{{
		b.text(lookHeader, "Slot"), b.text(lookHeader, r.Sign()+" "+r.Name()), b.text(lookHeader, "DPUs"),
	}}
	for _, s := range r.Elevation() {
		line := []any{s.Slot}
		if m := s.Unit; m != nil {
			line = append(line, b.verdict(m.Verdict, m.Sign()+" "+m.Label()))
			worst, signs := inventory.VerdictAccepted, []string{}
			for _, dpu := range m.DPUs {
				worst, signs = worse(worst, dpu.Verdict), append(signs, dpu.Sign())
			}
			if len(signs) > 0 {
				line = append(line, b.verdict(worst, strings.Join(signs, " ")))
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func (b *book) machines(o *outline) {
	b.table("Machines", len(o.Machines), slices.Concat(whereFields, []field{
		{"Verdict", 11}, {"Kind", 12}, {"Serial", 22}, {"Model", 30}, {"SKU", 14}, {"Parts", 8}, {"Parts read", 17},
		{"Remark", 34},
	})...)
	for _, m := range o.Machines {
		remark := m.PartsMissing()
		if m.Waived() {
			remark = join(" ", "Accepted under a waiver.", remark)
		}
		b.row(append(where(m), b.verdict(m.Verdict, string(m.Verdict)), m.KindName(), m.Serial, m.Product(), m.SKU,
			b.number(len(m.Components)), o.Time(m.InspectedAt), remark)...)
	}
}

func (b *book) firmware(o *outline) {
	const mostNames = 20
	var rows [][]any
	for _, g := range o.Firmware() {
		for _, c := range g.Components {
			for i, v := range c.Versions {
				row := []any{g.Name, c.Name, v.Version, b.number(len(v.Machines)), b.number(len(c.Versions))}
				if i > 0 {
					row = append(row, b.text(lookWrapped, some(v.Machines, mostNames, (*machine).Title)))
				}
				rows = append(rows, row)
			}
		}
	}
	b.table("Firmware", len(rows), field{"Model", 36}, field{"Component", 40}, field{"Version", 32},
		field{"Machines", 12}, field{"Versions in use", 17}, field{"Machines off the most common version", 60})
	for _, row := range rows {
		b.row(row...)
	}
}

// parts goes on in a sheet "Parts 2" once the first is full.
func (b *book) parts(o *outline, rowsInSheet int) {
	all, written := countParts(o.Machines), 0
	begin := func(name string) {
		b.table(name, min(all-written, rowsInSheet), slices.Concat(whereFields, []field{
			{"Part", 13}, {"Location", 28}, {"Serial", 24}, {"Model", 30}, {"Part number", 20}, {"Capacity", 11},
			{"Firmware", 18}, {"Health", 10},
		})...)
	}
	begin("Parts")
	for _, m := range o.Machines {
		start := where(m)
		for _, p := range m.Components {
			if written > 0 && written%rowsInSheet == 0 {
				begin(fmt.Sprint("Parts ", written/rowsInSheet+1))
			}
			b.row(append(start, partName(p.Kind), p.Location, p.Serial, p.Model, p.PartNumber,
				sku.NominalCapacity(p), p.Firmware, string(cmp.Or(p.Health, inventory.HealthUnknown)))...)
			written++
		}
	}
}
