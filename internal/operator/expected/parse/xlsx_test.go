package parse

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// book writes workbooks with excelize, which shares no code with the reader.
type book struct {
	*excelize.File

	t testing.TB
}

func newBook(t testing.TB) book { return book{excelize.NewFile(), t} }

func (b book) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// fill writes rows of comma-separated text, from a row down.
func (b book) fill(sheet string, first int, rows ...string) book {
	_, err := b.NewSheet(sheet)
	b.must(err)
	for i, row := range rows {
		b.must(b.SetSheetRow(sheet, fmt.Sprint("A", first+i), new(strings.Split(row, ","))))
	}
	return b
}

func (b book) String() string {
	buf, err := b.WriteToBuffer()
	b.must(err)
	b.must(b.Close())
	return buf.String()
}

func TestWorkbookOfSeveralSheets(t *testing.T) {
	const top = "Rack,Slot,BMC MAC,Serial,User,Password"
	b := newBook(t).fill("Read me", 1, "Delivered in May").
		fill("Rack 1 servers", 3, top+",DPU serial,DPU MAC,DPU user,DPU password", "a1,,02aa00000001,HOST-1,root,a,MT01,02dd00000001,admin,d1", ",,,,,,MT02,02dd00000002,admin,d2").
		fill("NVSwitches", 1, top+",Type", "a1,19,02bb00000001,SWITCH-1,root,b,", ",6,02cc00000001,,root,c,shelf").
		fill("Old", 1, headings, nextRow)
	b.must(b.SetCellValue("Rack 1 servers", "A1", "Hall 2"))
	b.must(b.MergeCell("Rack 1 servers", "A1", "F1"))
	b.must(b.SetCellValue("Rack 1 servers", "B4", 11))
	for _, column := range "ABCDEF" {
		b.must(b.MergeCell("Rack 1 servers", string(column)+"4", string(column)+"5"))
	}
	b.must(b.MergeCell("NVSwitches", "A2", "A3"))
	b.must(b.SetCellRichText("NVSwitches", "D3", []excelize.RichTextRun{{Text: "SHELF", Font: &excelize.Font{Bold: true}}, {Text: "-1"}}))
	b.must(b.SetRowVisible("NVSwitches", 3, false))
	b.must(b.SetSheetVisible("Old", false))
	data := b.String()

	f := mustRead(t, Options{}, data)
	wantEntries(t, "all sheets", entriesOf(mustParse(t, mixedJSON)), f)
	warnings := strings.Join(f.Warnings, "\n")
	for _, want := range []string{`--sheet names them: "Old"`, `the BMC's MAC: "Read me"`, `all the same: sheet "NVSwitches", row 3`} {
		if !strings.Contains(warnings, want) || len(f.Warnings) != 3 {
			t.Errorf("want ...%s... in:\n%s", want, warnings)
		}
	}
	wantEntries(t, "one sheet", twoHosts()[1:], mustRead(t, Options{Sheets: []string{"old"}}, data))
	if got := refusalOf(t, Options{Sheets: []string{"New"}}, data).Error(); !strings.Contains(got, `no sheet "New", only "Sheet1"; "Read me"`) {
		t.Errorf("got %s", got)
	}
}

type formula string

func TestWorkbookCellsThatAreNotText(t *testing.T) {
	const mac, serial, password, slot = "A2", "B2", "D2", "E2"
	for _, tt := range []struct {
		cell   string
		value  any
		format string
		// want is the value read, or after a ! the cause of the refusal.
		want string
	}{
		{password, " 007 ", "", " 007 "},
		{password, "a_x005F_x0041_<&", "", "a_x0041_<&"},
		{password, 12345678, "", "12345678"},
		{password, 4711, "000000", "004711"},
		{password, 1.5, "", "!what was typed is not known"},
		{password, -4711, "", "!what was typed is not known"},
		{password, 12000, "0.00E+00", "!what was typed is not known"},
		{password, 4711, "#,##0", "!what was typed is not known"},
		{password, 4711, "0%", "!what was typed is not known"},
		{password, 1234567890123456789.0, "", "!what was typed is not known"},
		{password, 4711, "d-mmm", "!into a date"},
		{password, true, "", "!into TRUE or FALSE"},
		{password, formula("Z9&Z8"), "", "!no stored result"},
		{serial, 1654922001234, "", "1654922001234"},
		{serial, 1654920000000, "", `!"1.65492E+12" was turned into a number`},
		{serial, 1654922001234, "0.00E+00", "!turned into a number"},
		{mac, 201122334455, "", "20:11:22:33:44:55"},
		{mac, 1122334455, "000000000000", "00:11:22:33:44:55"},
		{mac, 1122334455, "", "!dropped its zeros"},
		{mac, 1.2e11, "", `!"1.2E+11" was turned into a number`},
		{slot, 12, `"U"0;[Red]0`, "U12"},
		{slot, 2.1, "0.00", "2.10"},
		{serial, 4711, `"SN"000000`, "SN004711"},
		{serial, "4711-A", `"SN-"@`, "SN-4711-A"},
		{serial, 471100, `"SN"0,`, "!turned into a number"},
		{serial, 4711.4, `"SN"0`, "!turned into a number"},
		{serial, 4711, `"secret"`, "!hides some of its value"},
		{serial, 1234567890123456789.0, `"SN"0`, "!turned into a number"},
		{mac, 1122334455, `00\:00\:00\:00\:00\:00`, "00:11:22:33:44:55"},
		{mac, 201122334455, `0000\.0000\.0000`, "20:11:22:33:44:55"},
		{password, 4711, `"Pw-"00000`, "Pw-04711"},
		{password, 4711, `;;;`, "!hides"},
		{password, "4711 x", `_(* #,##0_);_(* (#,##0);_(* "-"_);_(@_)`, "4711 x"},
		{slot, 46369, "mm/dd", "!into a date"},
	} {
		b := newBook(t).fill("Sheet1", 1, headings+",Slot", firstRow)
		if text, ok := tt.value.(formula); ok {
			b.must(b.SetCellValue("Sheet1", tt.cell, nil))
			b.must(b.SetCellFormula("Sheet1", tt.cell, string(text)))
		} else {
			b.must(b.SetCellValue("Sheet1", tt.cell, tt.value))
		}
		if tt.format != "" {
			style, err := b.NewStyle(&excelize.Style{CustomNumFmt: &tt.format})
			b.must(err)
			b.must(b.SetCellStyle("Sheet1", tt.cell, tt.cell, style))
		}
		if cause, refused := strings.CutPrefix(tt.want, "!"); refused {
			ps := refusalOf(t, Options{}, b.String())
			if got := ps.Error(); len(ps) != 1 || !strings.Contains(got, cause) || !strings.Contains(got, `sheet "Sheet1", row 2`) ||
				!strings.Contains(got, "(column "+tt.cell[:1]) || tt.cell == password && strings.Contains(got, "4711") {
				t.Errorf("%v as %q gives %s, want %s", tt.value, tt.format, got, cause)
			}
			continue
		}
		f := mustRead(t, Options{}, b.String())
		e := f.Entries[0]
		if got := map[string]string{mac: e.BMCMAC.String(), serial: e.Serial, password: string(e.Login.Password), slot: e.Slot}[tt.cell]; got != tt.want {
			t.Errorf("%v as %q gives %q, want %q", tt.value, tt.format, got, tt.want)
		}
		if _, number := tt.value.(int); number && tt.cell == password && tt.format == "" && !strings.Contains(fmt.Sprint(f.Warnings), "zeros in front") {
			t.Errorf("%v warns %q", tt.value, f.Warnings)
		}
	}
}

// withSheet returns a workbook whose one sheet is what write writes.
func withSheet(t testing.TB, write func(*zip.Writer, string) error) string {
	b := newBook(t).fill("Sheet1", 1, strings.Repeat("x", 30_000))
	data := b.String()
	r, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	b.must(err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range r.File {
		if strings.HasSuffix(f.Name, "sheet1.xml") {
			b.must(write(w, f.Name))
		} else {
			b.must(w.Copy(f))
		}
	}
	b.must(w.Close())
	return out.String()
}

func sheetXML(content string) func(*zip.Writer, string) error {
	return func(w *zip.Writer, name string) error {
		part, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = io.WriteString(part, "<worksheet>"+content+"</worksheet>")
		}
		return err
	}
}

// inlineRows is how other programs than Excel write a sheet: with prefixes, inline text and no references.
func inlineRows(rows ...string) string {
	var b strings.Builder
	for _, row := range rows {
		b.WriteString("<x:row>")
		for value := range strings.SplitSeq(row, ",") {
			fmt.Fprintf(&b, "<x:c t='inlineStr'>\n<x:is><x:t>%s</x:t><x:rPh><x:t>guide</x:t></x:rPh></x:is></x:c>", value)
		}
		b.WriteString("</x:row>")
	}
	return b.String()
}

func TestWorkbookFromAnotherWriter(t *testing.T) {
	wantEntries(t, "inline", twoHosts(), mustRead(t, Options{}, withSheet(t, sheetXML(inlineRows(headings, firstRow, nextRow)))))
}

func TestWorkbookThatIsDamagedOrCostly(t *testing.T) {
	// claiming stores a part whose header gives another size than it has.
	claiming := func(size uint64) string {
		return withSheet(t, func(w *zip.Writer, name string) error {
			content := "<worksheet>" + inlineRows(headings, firstRow) + "</worksheet>"
			part, err := w.CreateRaw(&zip.FileHeader{Name: name, CompressedSize64: uint64(len(content)), UncompressedSize64: size})
			if err == nil {
				_, err = io.WriteString(part, content)
			}
			return err
		})
	}
	whole := withSheet(t, sheetXML(inlineRows(headings, firstRow)))
	var other bytes.Buffer
	w := zip.NewWriter(&other)
	if err := sheetXML("")(w, "content.xml"); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ name, data, want string }{
		{"cut short", whole[:len(whole)/2], "damaged"},
		{"another format", other.String(), "no XLSX workbook"},
		{"a huge part", claiming(1 << 40), "unpacks to more than 256 MiB"},
		{"a part longer than it says", claiming(20), "damaged"},
		{"an open tag", withSheet(t, sheetXML(inlineRows(headings, firstRow)+"<row>")), "damaged"},
		{"a huge tag", withSheet(t, sheetXML("<row"+strings.Repeat(` a=""`, 1<<18)+"/>")), "damaged"},
		{"an entity", withSheet(t, sheetXML(`<!DOCTYPE a [<!ENTITY e "x">]>`+inlineRows(headings, firstRow+"&e;"))), "damaged"},
		{"no such string", withSheet(t, sheetXML(`<row><c t="s"><v>7</v></c></row>`)), "damaged"},
		{"the last column", withSheet(t, sheetXML(`<row><c r="XFD1"><v>1</v></c></row>`)), "more than 1024 columns"},
		{"one long string many times", withSheet(t, sheetXML("<row>"+strings.Repeat(`<c r="A1" t="s"><v>0</v></c>`, 9000)+"</row>")), "64 MiB of text"},
	} {
		if got := refusalOf(t, Options{}, tt.data).Error(); !strings.Contains(got, tt.want) {
			t.Errorf("%s gives %.300s, want %s", tt.name, got, tt.want)
		}
	}
}

// FuzzWorksheet changes the XML, since a change to the archive would only fail its checksum.
func FuzzWorksheet(f *testing.F) {
	f.Add(inlineRows(headings, firstRow, nextRow) + `<mergeCell ref="C2:C9"/>`)
	f.Add(inlineRows(headings) + `<row r="7" hidden="1"><c r="A7" s="0"><v>201122334455</v></c><c t="str"><f>A1</f><v>H_x0041_ST</v></c><c t="b"><v>1</v></c><c><f/></c></row>`)
	base := withSheet(f, func(*zip.Writer, string) error { return nil })
	parts, err := zip.NewReader(strings.NewReader(base), int64(len(base)))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, content string) {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		errs := []error{sheetXML(content)(w, "xl/worksheets/sheet1.xml")}
		for _, part := range parts.File {
			errs = append(errs, w.Copy(part))
		}
		if err := errors.Join(append(errs, w.Close())...); err != nil {
			t.Fatal(err)
		}
		file, err := Options{}.Parse("f.xlsx", out.Bytes())
		checkOutcome(t, file, err)
	})
}
