package report

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func render(t *testing.T, write func(io.Writer, Site) error, s Site) string {
	t.Helper()
	var b strings.Builder
	must(t, write(&b, s))
	return b.String()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func inOrder(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%s lacks %q in its place:\n%.3000s", what, part, text)
			return
		}
	}
}

func page(t *testing.T, s Site) *html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(render(t, HTML, s)))
	must(t, err)
	return root
}

// elements finds those with a tag, or with an id as in "#parts".
func elements(root *html.Node, name string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && (n.Data == name || "#"+attribute(n, "id") == name) {
			found = append(found, n)
		}
	}
	return found
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// textOf has a bar between texts.
func textOf(nodes ...*html.Node) string {
	var texts []string
	for _, root := range nodes {
		for n := range root.Descendants() {
			if n.Type == html.TextNode {
				texts = append(texts, strings.TrimSpace(n.Data))
			}
		}
	}
	return strings.Join(texts, "|")
}

func workbook(t *testing.T, s Site) *excelize.File {
	t.Helper()
	book, err := excelize.OpenReader(strings.NewReader(render(t, XLSX, s)))
	must(t, err)
	t.Cleanup(func() { _ = book.Close() })
	return book
}

// sheet has a line for each row, with bars between the cells.
func sheet(t *testing.T, book *excelize.File, name string) []string {
	t.Helper()
	rows, err := book.GetRows(name)
	must(t, err)
	return column.Of(rows, func(row []string) string { return strings.Join(row, "|") })
}

func TestEveryFormBeginsWithTheAnswer(t *testing.T) {
	with := func(change func(Site)) Site {
		s := hall(1)
		s.Items = s.Items[:6]
		change(s)
		return s
	}
	for _, c := range []struct {
		site Site
		want []string
	}{
		{Site{}, []string{"Nothing to sign for: no machine is expected."}},
		{Site{Items: hall(1).Items[:1]}, []string{"Ready to sign: the host is accepted."}},
		{with(func(s Site) { s.find(0, leak); s.find(1, leak) }),
			[]string{"Do not sign: 1 of 2 hosts and 1 of 4 DPUs are rejected."}},
		{with(func(s Site) { s.find(0, warning) }),
			[]string{"Ready to sign: all are accepted (2 hosts and 4 DPUs)."}},
		{with(func(s Site) { s.find(0, waived(leak), notCompared) }), []string{
			"Ready to sign: all are accepted (2 hosts and 4 DPUs).",
			"1 machine is accepted only under a waiver.",
			"Some checks could not be made on 1 accepted machine.",
		}},
		{with(func(s Site) { s.find(1, missingGPU, missingGPU, waived(leak)) }), []string{
			"Do not sign: 1 of 4 DPUs is rejected.", "To fix: missing GPU (1).",
		}},
		{with(func(s Site) { s.find(1, unreachable) }), []string{"Do not sign yet: 1 of 4 DPUs is unverified."}},
		{with(func(s Site) { s.Items[2].Verdict = "pending" }),
			[]string{"Do not sign yet: 1 of 4 DPUs is pending."}},
		{with(func(s Site) { s.Items[2].Verdict = "novel" }),
			[]string{"Do not sign yet: 1 of 4 DPUs is unverified."}},
	} {
		if got := render(t, Text, c.site); !strings.HasPrefix(got, strings.Join(c.want, "\n")) {
			t.Errorf("the text does not begin with %q:\n%s", c.want, got)
		}
		inOrder(t, "the page", textOf(elements(page(t, c.site), "#answer")...), c.want...)
		equal(t, "the workbook", sheet(t, workbook(t, c.site), "Summary")[:len(c.want)], c.want)
	}
}

func TestTextHasTheRacksAndThePunchList(t *testing.T) {
	equal(t, "the text", render(t, Text, troubled(1)), `Do not sign: 2 of 18 hosts are rejected.
To fix: leak (1) and missing GPU (2).
2 machines are unverified: something could not be checked.
1 machine is pending: yet to be read or judged.
1 machine is accepted only under a waiver.
Some checks could not be made on 1 accepted machine.

RACK       VERDICT     MACHINES  ACCEPTED  REJECTED  UNVERIFIED  PENDING
rack-1     rejected    54        50        2         1           1
(no rack)  unverified  1         0         0         1           0
(all)      rejected    55        50        2         2           1

To fix
  Leak: 1 machine (check leak)
    rack-1, slot 2  node-2  02:00:00:00:00:04
      Leak detector ColdPlate is wet.
  Missing GPU: 2 machines (check outlier)
    rack-1, slot 1  node-1  02:00:00:00:00:01
      GPU GPU_3 is missing; like machines have one there.
    rack-1, slot 2  node-2  02:00:00:00:00:04
      GPU GPU_3 is missing; like machines have one there.

Could not be checked
  Unreachable: 2 machines (check reading)
    rack-1, slot 3  DPU SN00000008 in node-3  02:00:00:00:00:08
      Its BMC does not answer.
    spare
      Its BMC does not answer.
  Not judged yet: 1 machine (check reading)
    rack-1, slot 6  node-6  02:00:00:00:00:10
      its inspection has not finished

Waivers
  rack-1, slot 4  node-4  02:00:00:00:00:0a
    GPU GPU_3 is missing; like machines have one there.
    Waived by admin on 2026-03-04 15:05: A spare is on order.

Notes, which change no verdict
  Fan with a warning: 1 machine (check health)
    rack-1, slot 5  node-5  02:00:00:00:00:0d
      Fan 2 has a warning.
  Not compared: 1 machine (check outlier)
    rack-1, slot 5  node-5  02:00:00:00:00:0d
      There are too few like machines.

The sku check was not made, for lack of a SKU (Hosts: 1, DPUs: 1).
`)
}

func TestTextOfALargeSiteIsShortButHasEveryDefect(t *testing.T) {
	s := hall(25)
	for i := range 54 {
		s.find(i, unreachable)
		s.find(54*9+i, missingGPU)
	}
	got := render(t, Text, s)
	inOrder(t, "the text", strings.Join(strings.Fields(got), " "),
		"rack-1 unverified", "rack-10 rejected", "(23 racks) accepted 1,242 1,242 0", "and 49 more")
	equal(t, "defects listed", strings.Count(got, missingGPU.Detail), 54)
}

func TestPageHasEverySection(t *testing.T) {
	s := troubled(2)
	s.Racks = []string{"rack-1", "rack-2"}
	root := page(t, s)
	for id, want := range map[string][]string{
		"header":   {"Racks rack-1 and rack-2 only", "4 March 2026, 15:06 (UTC+01:00)"},
		"#totals":  {"Hosts|36|32|3|0|1|DPUs|72|71|0|1|0|Switches|1|0|0|1|0|All|109|103|3|2|1"},
		"#defects": {"Leak|1 machine", "node-2", leak.Detail, "Missing GPU|3 machines", "node-1", "node-2", "node-24"},
		"#racks": {
			"rack-1|✕ 50 of 54", "6|… node-6|✓|✓|5|✓ node-5|✓|✓|4|W node-4|✓|✓|3|✓ node-3|?|✓|2|✕ node-2",
			"rack-2", "No rack", "? spare",
		},
		"#unchecked": {
			"Muster v1.2.3 read the parts of 108 machines at 2026-03-04 14:06", "DPU SN00000008 in node-3",
			"Not judged yet", "node-6", "Not compared", "sku check was not made",
			"DPU: NVIDIA BlueField-3|72|GPU, power supply",
		},
		"#waivers": {"node-4", missingGPU.Detail, "A spare is on order.|admin, 2026-03-04 15:05"},
		"#notes":   {warning.Detail},
		"#signatures": {
			"3 of 36 hosts are rejected", "does not accept the delivery", "For the operator|Name|Signature|Date",
		},
		"#firmware": {
			"Host: NVIDIA GB200 NVL|36 machines", "BMC|25.06-2|36", "Drive Acme drive 9000|GDC5902Q|36",
			"FW_2|1.0.2|35|0.9|on node-7", "FW_10", "DPU: NVIDIA BlueField-3", "not in full, on spare",
		},
		"#parts": {"node-1", "9 × drive: Acme drive 9000, 3.84 TB", "DPU SN00000002 in node-1", "have not been read"},
	} {
		inOrder(t, id, textOf(elements(root, id)...), want...)
	}
	for _, a := range elements(root, "a") {
		if link := attribute(a, "href"); len(elements(root, link)) != 1 {
			t.Errorf("the link %s leads nowhere", link)
		}
	}
}

func TestPageHasEverySerialWhetherOrNotItIsFolded(t *testing.T) {
	for racks, wantOpen := range map[int]int{2: 2, 4: 0} {
		s := hall(racks)
		parts := elements(page(t, s), "#parts")[0]
		var want, got []string
		for _, item := range s.Items {
			for _, p := range item.Components {
				want = append(want, p.Location, p.Serial)
			}
		}
		for _, pre := range elements(parts, "pre") {
			got = append(got, strings.Fields(textOf(pre))...)
		}
		equal(t, "the parts", got, want)
		open := slices.DeleteFunc(elements(parts, "details"), func(n *html.Node) bool { return len(n.Attr) == 0 })
		equal(t, "open racks", len(open), wantOpen)
	}
}

func TestWorkbookReadsBack(t *testing.T) {
	s := troubled(1)
	book := workbook(t, s)
	for name, want := range map[string][]string{
		"Summary": {
			"4 March 2026", "Hosts|18|15|2|0|1", "All|55|50|2|2|1", "Leak|1|rejected|leak|To fix", "Missing GPU|2",
			"Unreachable|2|unverified", "Not compared", "sku check was not made",
			"the BMC lists no GPU, power supply", "Name|Signature",
		},
		"To fix": {
			"Leak|leak|rejected|rack-1|2|node-2",
			"Missing GPU|outlier|rejected|rack-1|1|node-1||02:00:00:00:00:01|SN00000001|" + missingGPU.Detail,
			"|GPU|GPU_3||a GPU|none",
		},
		"Racks": {"rack-1|rejected|54|50|2|1|1", "No rack|unverified|1|0|0|1|0"},
		"Elevations": {
			"Slot|✕ rack-1|DPUs||Slot|? No rack", "18|✓ node-18|✓ ✓|||? spare", "3|✓ node-3|? ✓\n2|✕ node-2",
		},
		"Not checked": {"Unreachable|reading|unverified|rack-1|3|SN00000008|node-3", "Not judged yet", "Not compared"},
		"Waivers":     {"admin|2026-03-04 15:05|A spare is on order.|outlier|rack-1|4|node-4"},
		"Notes":       {"Fan with a warning|health|accepted"},
		"Machines":    {"node-4||02:00:00:00:00:0a|accepted|Host|SN00000010|NVIDIA GB200 NVL||50", "under a waiver"},
		"Firmware":    {"Host: NVIDIA GB200 NVL|FW_2|1.0.2|17|2\nHost: NVIDIA GB200 NVL|FW_2|0.9|1|2|node-7"},
	} {
		inOrder(t, name, strings.Join(sheet(t, book, name), "\n"), want...)
	}
	var want []string
	for _, item := range s.Items {
		for _, p := range item.Components {
			want = append(want, fmt.Sprintf("|%s|%s|%s|%s|", item.BMCMAC, partName(p.Kind), p.Location, p.Serial))
		}
	}
	parts := sheet(t, book, "Parts")
	equal(t, "rows of parts", len(parts), 1+len(want))
	inOrder(t, "Parts", strings.Join(parts, "\n"), want...)

	for _, name := range book.GetSheetList() {
		props, err := book.GetSheetProps(name)
		must(t, err)
		equal(t, name+" prints one page wide", props.FitToPage, new(true))
	}
	height, err := book.GetRowHeight("To fix", 3)
	must(t, err)
	equal(t, "the height of a finding of two lines", height, 30)
	for cell, want := range map[string]string{"B3": "E9F6EE", "B20": "A61B1B", "C18": "EEBB4D"} {
		id, err := book.GetCellStyle("Elevations", cell)
		must(t, err)
		style, err := book.GetStyle(id)
		must(t, err)
		equal(t, "the colour of "+cell, style.Fill.Color, []string{want})
	}
}

func TestFirmwareMatrixComparesLikeWithLike(t *testing.T) {
	var s Site
	for i, bios := range []string{"1.14", "1.14", "1.9"} {
		s.Items = append(s.Items, client.Assessment{BMCMAC: macOf(i), Hardware: client.Hardware{
			Firmware: []inventory.Firmware{
				{ID: "FW_BMC", Name: "Firmware image", Version: "2"},
				{ID: "FW_CPLD", Name: "Firmware image", Version: "3"},
				{ID: "Installed-159-" + bios, Name: "BIOS", Version: bios},
				{ID: "Previous-159-1.0", Name: "BIOS", Version: "1.0"},
				{ID: "7", Name: "NIC - " + macOf(i).String(), Version: "4"},
				{ID: "DPU_NODE", Version: fmt.Sprint("a088:c203:0046:000", i)},
			},
		}})
	}
	var got []string
	for _, c := range newOutline(s).Firmware()[0].Components {
		for _, v := range c.Versions {
			got = append(got, fmt.Sprint(c.Name, " ", v.Version, " ×", len(v.Machines)))
		}
	}
	equal(t, "the matrix", got, []string{"BIOS 1.14 ×2", "BIOS 1.9 ×1", "FW_BMC 2 ×3", "FW_CPLD 3 ×3", "NIC 4 ×3"})
}

func TestPartsGoOnInAnotherSheet(t *testing.T) {
	b := newBook()
	defer b.file.Close()
	b.parts(newOutline(Site{Items: hall(1).Items[:1]}), 20)
	b.flush()
	must(t, b.err)
	written, err := b.file.WriteToBuffer()
	must(t, err)
	book, err := excelize.OpenReader(written)
	must(t, err)
	defer book.Close()
	rows := map[string]int{}
	for _, name := range book.GetSheetList() {
		rows[name] = len(sheet(t, book, name)) - 1
	}
	equal(t, "rows", rows, map[string]int{"Parts": 20, "Parts 2": 20, "Parts 3": 10})
}

func TestCSVHasARowForEachMachineWithTheWorstFirst(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(render(t, CSV, troubled(1)))).ReadAll()
	must(t, err)
	equal(t, "rows", len(rows), 1+55)
	cells := func(row int, titles ...string) []string {
		return column.Of(titles, func(title string) string { return rows[row][slices.Index(rows[0], title)] })
	}
	equal(t, "a rejected host", cells(2, "verdict", "name", "checks", "to_fix", "reported_at"), []string{
		"rejected", "node-2", "outlier | leak", missingGPU.Detail + " | " + leak.Detail, "2026-03-04T14:06:00Z",
	})
	equal(t, "a DPU", cells(3, "verdict", "slot", "host", "not_checked"),
		[]string{"unverified", "3", "node-3", unreachable.Detail})
	equal(t, "checks not made", cells(2, "checks_not_made"), []string{"sku"})
	equal(t, "a pending host", cells(5, "verdict", "causes"), []string{"pending", "not judged yet"})
	inOrder(t, "the waivers", fmt.Sprint(rows[6:]), "node-4", "waived by admin at 2026-03-04T14:05:00Z: A spare")
}

// everywhere puts one text wherever a device or a user may put any.
func everywhere(s string) Site {
	f := inventory.Finding{
		Check: inventory.Check(s), Severity: inventory.SeverityReject, Cause: s, Part: inventory.PartKind(s),
		Location: s, Serial: s, Expected: s, Found: s, Detail: s,
	}
	accepted, note := f, f
	accepted.Waiver, note.Severity = &inventory.Waiver{Who: s, Reason: s}, inventory.SeverityNote
	host := client.Assessment{
		BMCMAC: macOf(1), Name: s, Kind: inventory.Kind(s), Serial: s, Vendor: s, Model: s, SKU: s, Rack: s, Slot: s,
		Verdict: inventory.VerdictRejected, Findings: []inventory.Finding{f, accepted, note},
		Hardware: client.Hardware{
			Components: []inventory.Part{{Kind: f.Part, Location: s, Model: s, PartNumber: s, Serial: s, Firmware: s}},
			NotShown:   []inventory.PartKind{f.Part}, Firmware: []inventory.Firmware{{ID: s, Version: s}},
		},
	}
	dpu := host
	dpu.BMCMAC, dpu.HostMAC, dpu.Host, dpu.Verdict = macOf(2), host.BMCMAC, s, inventory.Verdict(s)
	return Site{Racks: []string{s}, Version: s, Items: []client.Assessment{host, dpu}}
}

func TestOtherPeoplesTextStaysText(t *testing.T) {
	tags := func(root *html.Node) (list []string) {
		for n := range root.Descendants() {
			if n.Type == html.ElementNode {
				keys := column.Of(n.Attr, func(a html.Attribute) string { return a.Key })
				list = append(list, fmt.Sprint(n.Data, keys))
			}
		}
		return list
	}
	plainTags, plainLines := tags(page(t, everywhere("x"))), strings.Count(render(t, Text, everywhere("x")), "\n")
	for raw, shown := range map[string]string{
		`"><img src=x onerror=alert(1)></pre></style><script>`: "", `=HYPERLINK("http://x")`: "", "@SUM(1)": "",
		"-2+3": "", "00123": "", "1E5": "", "2026-01-02": "", "_x0041_": "", "Größe &amp; 机架": "",
		"a\x1b[2J\u202eb\r\nReady\tto\x00sign\xff\uffff": "a\ufffd[2J\ufffdb  Ready to\ufffdsign\ufffd\ufffd",
	} {
		if shown == "" {
			shown = raw
		}
		s := everywhere(raw)
		text, table := render(t, Text, s), render(t, CSV, s)
		if strings.ContainsAny(text+table+render(t, HTML, s), "\x00\x1b\r\u202e") ||
			strings.Count(text, "\n") != plainLines {
			t.Errorf("%q brings a control character:\n%q", raw, text)
		}

		root := page(t, s)
		equal(t, "the page's elements with "+shown, tags(root), plainTags)
		inOrder(t, "the page", textOf(elements(root, "pre")...), shown+"  "+shown)

		rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
		must(t, err)
		for _, cell := range slices.Concat(rows...) {
			if strings.IndexAny(cell, "=+-@") == 0 {
				t.Errorf("%q is a formula in the CSV", cell)
			}
		}
		equal(t, "the CSV's serial", strings.TrimPrefix(rows[1][slices.Index(rows[0], "serial")], "'"), shown)

		book := workbook(t, s)
		for name, cell := range map[string]string{"Parts": "H2", "Machines": "H2", "To fix": "M2", "Firmware": "C2"} {
			value, err := book.GetCellValue(name, cell)
			formula, formulaErr := book.GetCellFormula(name, cell)
			kind, kindErr := book.GetCellType(name, cell)
			must(t, errors.Join(err, formulaErr, kindErr))
			if value != shown || formula != "" || kind != excelize.CellTypeInlineString {
				t.Errorf("%s!%s holds %q as %q, of type %d and formula %q", name, cell, shown, value, kind, formula)
			}
		}
	}
}

func TestReportDoesNotDependOnTheOrderOfItems(t *testing.T) {
	s := troubled(2)
	want := render(t, HTML, s)
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(s.Items), func(i, j int) { s.Items[i], s.Items[j] = s.Items[j], s.Items[i] })
	if render(t, HTML, s) != want {
		t.Error("the page differs")
	}
}

func TestElevationPlacesWhatItCanAndLosesNothing(t *testing.T) {
	for slots, want := range map[string]string{
		"9,U10,u 11":     "11:c 10:b 9:a",
		"U1-U2,6–5":      "5–6:b 4: 3: 1–2:a",
		"3,3,1":          "3:a 3:b 2: 1:c",
		"1-4,3,0":        "1–4:a 3:b 0:c",
		",top,2,99999,7": "7:e 6: 5: 4: 3: 2:c 99999:d top:b :a",
	} {
		var s Site
		for i, slot := range strings.Split(slots, ",") {
			s.Items = append(s.Items, client.Assessment{Name: string(rune('a' + i)), Rack: "r", Slot: slot})
		}
		got := column.Of(newOutline(s).Racks[0].Elevation(), func(s shelf) string {
			if s.Unit == nil {
				return s.Slot + ":"
			}
			return s.Slot + ":" + s.Unit.Name
		})
		equal(t, slots, strings.Join(got, " "), want)
	}
}

func TestDPUWithoutItsHostStandsAlone(t *testing.T) {
	s := hall(1)
	s.Items = s.Items[1:4]
	o := newOutline(s)
	equal(t, "units", column.Of(o.Racks[0].Units, (*machine).Title), []string{"SN00000002", "SN00000003", "node-2"})
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, bytes.ErrTooLarge }

func TestFormFollowsTheEndingAndReportsAFailedWrite(t *testing.T) {
	for name, start := range map[string]string{
		"a.HTML": "<!doctype", "a.b.htm": "<!doc", "a.xlsx": "PK", "a.csv": "verdict,",
	} {
		form, err := ForFile(name)
		must(t, err)
		got := render(t, form.Write, Site{})
		if !strings.HasPrefix(got, start) || form.NeedsParts == (name == "a.csv") {
			t.Errorf("%s begins %.20q, and NeedsParts is %t", name, got, form.NeedsParts)
		}
		if err := form.Write(fullDisk{}, Site{}); !errors.Is(err, bytes.ErrTooLarge) {
			t.Errorf("%s: a failed write gives %v", name, err)
		}
	}
	if _, err := ForFile("report.pdf"); err == nil || !strings.Contains(err.Error(), ".xlsx") {
		t.Errorf("a PDF gives %v", err)
	}
}
