package parse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/operator/expected"
)

func TestHeadingsInTwoRows(t *testing.T) {
	const one, two = "HOST-1,02aa00000001,root,pw-1,10.0.0.1,os-pw", "HOST-2,02aa00000002,root,pw-2,10.0.0.2,os-pw"
	for _, top := range []string{
		"Server,BMC,,,Host OS,\nSerial,MAC,User,Password,IP,Password",
		",iDRAC details,,,OS\nSerial,MAC Address,Username,Password,IP Address,Password",
		"Serial,Management port,,,Data,\n,MAC,User,Password,IP,Password",
	} {
		wantEntries(t, top, twoHosts(), mustRead(t, Options{}, lines(top, one, "", top, two)))
	}
	b := newBook(t).fill("Sheet1", 1, "Serial,BMC,,,Host OS", ",MAC,User,Password,IP,Password", one, two)
	b.must(b.MergeCell("Sheet1", "A1", "A2"))
	b.must(b.MergeCell("Sheet1", "B1", "D1"))
	wantEntries(t, "merged", twoHosts(), mustRead(t, Options{}, b.String()))
	wantEntries(t, "a title", twoHosts(), mustRead(t, Options{}, lines("BMC,,,", "MAC,Serial,User,Password", firstRow, nextRow)))

	f := mustRead(t, Options{Defaults: expected.Defaults{Username: "root"}}, lines("Host,,BMC,,,DPU 1,,DPU 2", "Rack,Serial,MAC,IP,Password,Serial,MAC,Serial,MAC",
		"a1,HOST-1,02aa00000001,10.0.0.1,pw,MT01,02dd00000001,MT02,02dd00000002"))
	e := f.Entries[0]
	if got := fmt.Sprint(e.Rack, " ", e.Serial, " ", e.BMCIP, e.FallbackDPUSerials, len(e.NICs), f.Warnings); got != "a1 HOST-1 10.0.0.1 [MT01 MT02] 2 []" {
		t.Errorf("got %s", got)
	}
}

func TestATitleWithinATableTellsTheKind(t *testing.T) {
	for title, want := range map[string]string{
		"Rack 2 hosts": "host", "GB200 compute trays (18)": "host", "Rack B - Power shelves": "power_shelf",
		"2 hosts missing": "switch", "Server 3": "switch", "18 hosts": "switch", "ask about the hosts": "switch",
	} {
		f := mustRead(t, Options{}, lines(headings, "Rack 1 switches", firstRow, title, nextRow))
		if f.Entries[0].Kind != "switch" || string(f.Entries[1].Kind) != want {
			t.Errorf("%q: got a %s and a %s", title, f.Entries[0].Kind, f.Entries[1].Kind)
		}
	}
}

func TestWhatASheetMeansOtherwiseIsNotReadInSilence(t *testing.T) {
	const top = headings + ",Rack,Slot"
	for row, want := range map[string]string{
		",a1,11-Dec": "into a date", ",Nov-12,1": "into a date", ",a1,11/12/2026": "into a date", ",〃,2": "ditto mark", `,"""",2`: "ditto mark",
	} {
		if got := refusalOf(t, Options{}, lines(top, firstRow+row)).Error(); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", row, got)
		}
	}
	workbook := func(edit func(book)) string {
		b := newBook(t).fill("Sheet1", 1, top, firstRow+",a1,11-12", nextRow+",a1,13")
		edit(b)
		return b.String()
	}
	for want, data := range map[string]string{
		"":                                 workbook(func(book) {}),
		"row 3: Rack (column E): is blank": lines(top, firstRow+",a1,1", nextRow+",,2"),
		"row 2: BMC Password (column D): looks like a note":   lines(headings, "02aa00000001,HOST-1,root,See label"),
		"row 3: BMC Password (column D): looks like a note":   lines(headings, firstRow, "02aa00000002,HOST-2,root,N/A"),
		"row 2: Rack (column E): is stored as the number 1.1": workbook(func(b book) { b.must(b.SetCellValue("Sheet1", "E2", 1.10)) }),
		"row 3: BMC MAC (column A): is struck through": workbook(func(b book) {
			style, err := b.NewStyle(&excelize.Style{Font: &excelize.Font{Strike: true}})
			b.must(err)
			b.must(b.SetCellStyle("Sheet1", "A3", "A3", style))
		}),
		"row 2: Serial Number (column B): is struck through": workbook(func(b book) {
			b.must(b.SetCellRichText("Sheet1", "B2", []excelize.RichTextRun{{Text: "OLD-1", Font: &excelize.Font{Strike: true}}, {Text: " NEW-1"}}))
		}),
	} {
		if got := mustRead(t, Options{}, data).Warnings; len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
