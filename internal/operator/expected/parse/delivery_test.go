package parse

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/capturetest"
)

var sharedLogin = Options{Defaults: expected.Defaults{Username: "root", Password: new(inventory.Password("pw"))}}

// outline gives each entry as "serial kind rack/slot", with a star if it has no MAC.
func outline(f *expected.File) string {
	var entries []string
	for _, e := range f.Entries {
		text := fmt.Sprintf("%s %s %s/%s", cmp.Or(e.Serial, "-"), e.Kind, e.Rack, e.Slot)
		if e.Pending() {
			text += "*"
		}
		entries = append(entries, text)
	}
	return strings.Join(entries, ", ")
}

func wantSheet(t *testing.T, opts Options, data, want string, warnings ...string) {
	t.Helper()
	f := mustRead(t, opts, data)
	reconcile.CheckAlone(f, "f")
	if got := outline(f); got != want {
		t.Errorf("%.300q\ngives %s\nwant  %s", data, got, want)
	}
	all := strings.Join(f.Warnings, "\n")
	for _, warning := range warnings {
		if !strings.Contains(all, warning) {
			t.Errorf("%.300q\nwant the warning ...%s... in:\n%s", data, warning, all)
		}
	}
	if len(warnings) == 0 && all != "" {
		t.Errorf("%.300q\nwarns: %s", data, all)
	}
}

func TestDeliverySheets(t *testing.T) {
	dir := filepath.Join(capturetest.Dir(t), "..", "inputs")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no delivery sheets beside the captures")
	}
	for name, want := range map[string][]string{
		"rack-in-sheetname.xlsx": {"SN0001 host A01/1, SN0002 host A02/1"},
		"sidebyside.xlsx":        {"SN0001 host A01/1, SN0002 host A02/1"},
		"type-tray.csv": {"SN0001 switch a1/1, SN0002 power_shelf a1/2, SN0003 host a1/3",
			`row 5: passed over, since "PDU"`, `row 6: passed over, since "CDU"`, `"TOR Switch"`, `"GB200"`, `"Storage"`},
		"nomac.csv": {"SN0001 host a1/1, SN0002 host a1/2*, SN0003 host a1/3*", "no MAC yet", "row 3; row 4"},
		"rackcase.csv": {"SN0001 host A01/1, SN0002 host A01/2, SN0003 host A1/3, SN0004 host A01/1",
			`"A1" is kept apart from "A01"`, `row 2 (SN0001) and row 5 (SN0004) are both in slot "1"`},
		"formats.xlsx": {"SN0001 host A01/U07, SN0002 host 2.10/8, SN0003 host 2.1/9", "row 4: Rack (column A)"},
	} {
		wantSheet(t, sharedLogin, readFile(t, filepath.Join(dir, name)), want[0], want[1:]...)
	}
}

func TestRackInASheetsName(t *testing.T) {
	for name, want := range map[string]string{
		"Rack A01": "A01", "rack_b-7": "b-7", "Rack12": "12", "Cabinet 3": "3", "Rack #4 hosts": "4", "Rack No. 5": "5",
		"Hall 2, Rack C": "C", "NVL72 rack R1.2": "R1.2", "Rack A01-Hosts": "A01", "Rack: Alpha": "Alpha",
		"A01": "A01", "R-12 switches": "R-12",
		"Sheet1": "", "Hosts": "", "H100": "", "Q3": "", "V02": "", "BF3": "", "2026": "", "A01 old": "", "Track 7": "",
		"Rack layout": "", "Racks 1-4": "", "Rack 1 of 4": "", "Rack A01 and A02": "", "Rack 1, Rack 2": "",
		"Rack 48U": "", "Rack NVL72": "", "Rack: TBD": "", "Rack U": "",
	} {
		if got := rackOfSheet(name); got != want {
			t.Errorf("%q gives the rack %q, want %q", name, got, want)
		}
	}
	b := newBook(t).fill("Rack A01", 1, headings, firstRow).fill("Hosts", 1, headings, nextRow).
		fill("Rack A02", 1, headings+",Rack", "02aa00000003,HOST-3,root,pw,B9")
	wantSheet(t, Options{}, b.String(), "HOST-1 host A01/, HOST-2 host /, HOST-3 host B9/")
}

func TestRackInATitle(t *testing.T) {
	const top, one, two = "MAC,Serial", "02aa00000001,HOST-1", "02aa00000002,HOST-2"
	const both = "HOST-1 host A01/, HOST-2 host A02/"
	wantSheet(t, sharedLogin, lines("Delivery of rack A01", top, one, "Rack A02", two), both)
	wantSheet(t, sharedLogin, lines("Rack:,A01,Date:,May", top, one, "Second pallet: rack A02", top, two), both, "row 4")
	wantSheet(t, sharedLogin, lines("Rack,"+top, "A01,,", ","+one, "A02,,", ","+two), both)
	wantSheet(t, sharedLogin, lines("Rack A01", top, one, "one was moved to rack A02", two),
		"HOST-1 host A01/, HOST-2 host A01/", "row 4")
	for _, title := range []string{"Spares", "Rack Alpha"} {
		wantSheet(t, sharedLogin, lines("Rack A01", top, one, title, two), "HOST-1 host A01/, HOST-2 host /", "row 4")
	}
}

func TestTablesSideBySide(t *testing.T) {
	wantSheet(t, sharedLogin, lines(
		"Rack A01,,,,Rack A02 switches",
		"U,Serial,MAC,,MAC,Serial,U",
		"1,HOST-1,02aa00000001,,02bb00000001,SWITCH-1,9",
		",,,,02bb00000002,SWITCH-2,8",
		"Rack A03",
		"U,Serial,MAC",
		"1,HOST-3,02aa00000003",
	), "HOST-1 host A01/1, HOST-3 host A03/1, SWITCH-1 switch A02/9, SWITCH-2 switch A02/8")
	wantSheet(t, sharedLogin, lines(",Rack A01,,Rack A02,", "U,Serial,MAC,Serial,MAC", "7,HOST-1,02aa00000001,HOST-2,02aa00000002"),
		"HOST-1 host A01/7, HOST-2 host A02/7")
	for want, text := range map[string]string{
		"row 2 of table 2: MAC (column E)": lines("Serial,MAC,,Serial,MAC", "HOST-1,02aa00000001,,HOST-2,02aa00000001"),
		"differs from MAC (column B)":      lines("Serial,MAC,IP,MAC,IP", "HOST-1,02aa00000001,,02aa00000002,"),
		"do not line up": lines("Serial,MAC,,Serial,MAC", "HOST-1,02aa00000001,,,",
			"Serial,MAC,,Rack,U", "HOST-2,02aa00000002,,a1,2"),
	} {
		if got := refusalOf(t, sharedLogin, text).Error(); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestOtherEquipmentIsPassedOverByName(t *testing.T) {
	table := lines("Type,Serial,MAC", "Management server,HOST-1,02aa00000001", "Leaf switch,LEAF-1,02aa00000002",
		"PDUs,PDU-1,02aa00000003", "R750,HOST-2,02aa00000004", "Console server,CON-1,02aa00000005")
	wantSheet(t, sharedLogin, table, "HOST-1 host /", `row 3: passed over, since "Leaf switch"`, `"PDUs"`,
		`"R750" is not a kind`, `"Console server"`)
	asHosts := sharedLogin
	asHosts.Kind = inventory.KindHost
	wantSheet(t, asHosts, table, "HOST-1 host /, HOST-2 host /", `"Leaf switch"`, `"PDUs"`)
	if got := refusalOf(t, asHosts, table+"Swtich,SWITCH-1,02bb00000001\n").Error(); !strings.Contains(got, `"Swtich" is not`) {
		t.Errorf("a misspelt kind gives %s", got)
	}
}

func TestRowsWithoutAMACArePending(t *testing.T) {
	wantSheet(t, Options{}, lines("Rack,U,Type,Name,Serial,MAC,User,Password,DPU MAC",
		"a1,1,,,HOST-1,02aa00000001,root,pw,TBD",
		"a1,2,,,HOST-2,,,,",
		"a1,3,,,TBD,t.b.d.,TBD,TBD,",
		"a1,4,Switch,,,,,,",
		"a1,5,,tray-5,,,,,",
		"a1,6,,,,,,,",
		"a1,7,,blank,,,,,",
	), "HOST-1 host a1/1, HOST-2 host a1/2*, - host a1/3*, - switch a1/4*, - host a1/5*",
		"until they do: row 3; row 4; row 5; row 6", "name no BMC: row 7; row 8")
	wantSheet(t, Options{}, `[{"bmc_mac_address": "", "serial_number": "HOST-1"}]`, "HOST-1 host /*", "no MAC yet")
}

func TestAStandInIsNoRackSlotOrName(t *testing.T) {
	wantSheet(t, Options{}, lines(headings+",Rack,Slot,Name", firstRow+",N/A,NaN,TBD", nextRow+",TBD,-,TBD"),
		"HOST-1 host /, HOST-2 host /")
	wantSheet(t, Options{}, lines("```", "Type,"+headings, "host,"+firstRow, "```"), "HOST-1 host /", "row 4")
}

func TestAnOpenDocumentFileIsRefusedByName(t *testing.T) {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, part := range []string{"mimetype", "content.xml", "META-INF/manifest.xml"} {
		if err := sheetXML("")(w, part); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if got := refusalOf(t, Options{}, data.String()).Error(); !strings.Contains(got, ".ods") {
		t.Errorf("got %s", got)
	}
}

func TestWhatWouldNotFitInMemoryIsRefused(t *testing.T) {
	t.Parallel()
	for want, text := range map[string]string{
		"160000 rows: split it":   headings + strings.Repeat("\nx", sheet.MaxRows),
		"more than 4000000 lines": "[" + strings.Repeat("\n", maxLines+1) + "]",
		"more than 1000 items":    with(`"fallback_dpu_serial_numbers": [` + strings.Repeat(`"",`, expected.MaxListItems) + `""]`),
		"more than 1000 ports":    lines(headings+",DPU serials", firstRow+","+strings.Repeat("a ", expected.MaxListItems+1)),
		"longer than 32768":       lines(headings+",DPU serials", firstRow+","+strings.Repeat("a ", maxCellBytes)),
		"too large to hold":       headings + ",host_nics" + strings.Repeat("\n"+firstRow+","+strings.Repeat("a ", 900), 500),
	} {
		if got := refusalOf(t, Options{}, text); len(got) != 1 || !strings.Contains(got.Error(), want) {
			t.Errorf("got %.300s, want %s", got, want)
		}
	}
}
