package report

import (
	"archive/zip"
	"cmp"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/pkg/inventory"
)

// look is how a cell is drawn. Each verdict is a look too.
type look string

const (
	lookText    look = "text"
	lookWrapped look = "wrapped"
	lookNumber  look = "number"
	lookHeader  look = "header"
	lookHeading look = "heading"
	lookTitle   look = "title"
	lookBlank   look = "blank to fill in"
)

func styles() map[look]excelize.Style {
	// These are built-in number formats. "@" keeps a cell text after someone edits it.
	const textFormat, groupedDigits = 49, 3
	const solid, thin = 1, 1
	fill := func(colour string) excelize.Fill {
		return excelize.Fill{Type: "pattern", Pattern: solid, Color: []string{colour}}
	}
	font := func(size float64, bold bool, colour string) *excelize.Font {
		return &excelize.Font{Family: "Calibri", Size: size, Bold: bold, Color: colour}
	}
	underline := []excelize.Border{{Type: "bottom", Style: thin, Color: "000000"}}
	all := map[look]excelize.Style{
		lookText:    {},
		lookWrapped: {Alignment: &excelize.Alignment{Vertical: "top", WrapText: true}},
		lookNumber:  {NumFmt: groupedDigits, Alignment: &excelize.Alignment{Vertical: "top", Horizontal: "left"}},
		lookHeader:  {Font: font(11, true, "000000"), Fill: fill("E4E7EB"), Border: underline},
		lookHeading: {Font: font(13, true, "000000")},
		lookTitle:   {Font: font(16, true, "000000")},
		lookBlank:   {Border: underline, Alignment: &excelize.Alignment{Vertical: "bottom"}},

		look(inventory.VerdictAccepted):   {Fill: fill("E9F6EE"), Font: font(11, false, "14532D")},
		look(inventory.VerdictRejected):   {Fill: fill("A61B1B"), Font: font(11, true, "FFFFFF")},
		look(inventory.VerdictUnverified): {Fill: fill("EEBB4D"), Font: font(11, true, "000000")},
		look(inventory.VerdictPending):    {Fill: fill("D5D9DF"), Font: font(11, false, "000000")},
	}
	for name, style := range all {
		style.NumFmt = cmp.Or(style.NumFmt, textFormat)
		style.Alignment = cmp.Or(style.Alignment, &excelize.Alignment{Vertical: "top"})
		all[name] = style
	}
	return all
}

// book writes a workbook's sheets one after another, as streams. It keeps its first error, and then does nothing.
type book struct {
	file   *excelize.File
	styles map[look]int
	err    error

	sheet  *excelize.StreamWriter
	widths []float64
	sheets int
	rows   int
}

func newBook() *book {
	b := &book{file: excelize.NewFile(), styles: map[look]int{}}
	b.file.SetZipWriter(fastZip)
	for name, style := range styles() {
		id, err := b.file.NewStyle(&style)
		b.styles[name] = id
		b.check(err)
	}
	return b
}

// fastZip trades size for time, since a large site's parts are over 100 MiB of XML.
func fastZip(w io.Writer) excelize.ZipWriter {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	return archive
}

func (b *book) check(err error) { b.err = cmp.Or(b.err, err) }

// text is a cell that a spreadsheet shows exactly: it runs no formula, and drops no leading zero.
func (b *book) text(l look, s string) any {
	return excelize.Cell{StyleID: b.styles[l], Value: clean(s)}
}

func (b *book) number(n int) any { return excelize.Cell{StyleID: b.styles[lookNumber], Value: n} }

func (b *book) verdict(v inventory.Verdict, s string) any { return b.text(look(v), s) }

// paper says how a sheet prints. Either way it is one page wide.
type paper struct {
	orientation string
	// pages is 0 for as many as it takes.
	pages int
}

var onePage, tallPages, widePages = paper{"portrait", 1}, paper{"portrait", 0}, paper{"landscape", 0}

// begin ends the sheet in hand and starts another.
func (b *book) begin(name string, p paper, widths []float64, prepare ...func() error) {
	b.flush()
	if b.sheets == 0 {
		b.check(b.file.SetSheetName(b.file.GetSheetName(0), name))
	}
	_, err := b.file.NewSheet(name)
	b.check(err)
	// These come first, since adding a filter resets the sheet's properties.
	for _, step := range prepare {
		b.check(step())
	}
	b.check(errors.Join(
		b.file.SetSheetProps(name, &excelize.SheetPropsOptions{FitToPage: new(true)}),
		b.file.SetPageLayout(name, &excelize.PageLayoutOptions{
			Orientation: &p.orientation, FitToWidth: new(1), FitToHeight: &p.pages,
		}),
		b.file.SetHeaderFooter(name, &excelize.HeaderFooterOptions{
			OddFooter: "&LAcceptance report: &A&RPage &P of &N",
		}),
		b.file.SetPageMargins(name, &excelize.PageLayoutMarginsOptions{
			Left: new(0.4), Right: new(0.4), Top: new(0.5), Bottom: new(0.7), Footer: new(0.3),
		}),
	))
	b.sheet, err = b.file.NewStreamWriter(name)
	b.check(err)
	b.sheets, b.rows, b.widths = b.sheets+1, 0, widths
	for i, width := range widths {
		if b.err == nil {
			b.check(b.sheet.SetColWidth(i+1, i+1, width))
		}
	}
}

func (b *book) flush() {
	if b.err == nil && b.sheet != nil {
		b.check(b.sheet.Flush())
	}
}

// row takes a plain string as text, and leaves an empty one out.
func (b *book) row(cells ...any) {
	var height float64
	for i, cell := range cells {
		if c, ok := cell.(excelize.Cell); ok && c.StyleID == b.styles[lookWrapped] {
			height = max(height, wrappedHeight(fmt.Sprint(c.Value), b.widths[i]))
		}
	}
	b.tallRow(height, cells...)
}

// wrappedHeight estimates the points that a text needs in a cell so many characters wide.
// LibreOffice does not fit these rows to their text, and no spreadsheet fits a row to merged cells.
func wrappedHeight(s string, width float64) float64 {
	const lineHeight, lostToWrapping = 15, 0.9
	lines := math.Ceil(float64(utf8.RuneCountInString(s)) / (width * lostToWrapping))
	return min(lines*lineHeight, excelize.MaxRowHeight)
}

// tallRow is row with a height in points, or 0 for one line.
func (b *book) tallRow(height float64, cells ...any) {
	b.rows++
	if b.err != nil {
		return
	}
	for i, cell := range cells {
		switch s, plain := cell.(string); {
		case plain && s == "":
			cells[i] = nil
		case plain:
			cells[i] = b.text(lookText, s)
		}
	}
	b.check(b.sheet.SetRow(cellName(1, b.rows), cells, excelize.RowOpts{Height: height}))
}

// paragraph runs a text across all of the sheet's columns.
func (b *book) paragraph(s string) {
	var width float64
	for _, w := range b.widths {
		width += w
	}
	b.tallRow(wrappedHeight(s, width), b.text(lookWrapped, s))
	if b.err == nil {
		b.check(b.sheet.MergeCell(cellName(1, b.rows), cellName(len(b.widths), b.rows)))
	}
}

func (b *book) header(titles ...string) {
	cells := make([]any, len(titles))
	for i, title := range titles {
		cells[i] = b.text(lookHeader, title)
	}
	b.row(cells...)
}

// field is a column of a table.
type field struct {
	title string
	width float64
}

// table begins a sheet whose header stays in view, filters, and is repeated on each printed page.
func (b *book) table(name string, rows int, fields ...field) {
	titles, widths := make([]string, len(fields)), make([]float64, len(fields))
	for i, f := range fields {
		titles[i], widths[i] = f.title, f.width
	}
	b.begin(name, widePages, widths, func() error {
		return errors.Join(
			b.file.AutoFilter(name, "A1:"+cellName(len(fields), rows+1), nil),
			b.file.SetDefinedName(&excelize.DefinedName{
				Name: "_xlnm.Print_Titles", RefersTo: fmt.Sprintf("'%s'!$1:$1", name), Scope: name,
			}))
	})
	if b.err == nil {
		b.check(b.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
	}
	b.header(titles...)
}

func cellName(column, row int) string {
	name, _ := excelize.CoordinatesToCellName(column, row) // Whatever is given an empty name refuses it.
	return name
}
