package parse

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/pkg/inventory"
)

const (
	headings = "BMC MAC,Serial Number,BMC Username,BMC Password"
	firstRow = "02:aa:00:00:00:01,HOST-1,root,pw-1"
	nextRow  = "02:aa:00:00:00:02,HOST-2,root,pw-2"
)

func lines(rows ...string) string { return strings.Join(rows, "\n") + "\n" }

func mustRead(t *testing.T, opts Options, data string) *expected.File {
	t.Helper()
	f, err := opts.Parse("f", []byte(data))
	if err != nil {
		t.Fatalf("%v\nin %.600q", err, data)
	}
	return f
}

func refusalOf(t *testing.T, opts Options, data string) expected.Problems {
	t.Helper()
	f, err := opts.Parse("f", []byte(data))
	ps, ok := errors.AsType[expected.Problems](err)
	if !ok || f != nil {
		t.Fatalf("got %+v, want problems in %.600q", f, data)
	}
	return ps
}

func entriesOf(f *expected.File) (list []inventory.Expected) {
	for _, e := range f.Entries {
		list = append(list, e.Expected)
	}
	return list
}

func wantEntries(t *testing.T, name string, want []inventory.Expected, f *expected.File) {
	t.Helper()
	plain := cmp.Transformer("plain", func(p inventory.Password) string { return string(p) })
	if diff := cmp.Diff(want, entriesOf(f), cmpopts.EquateComparable(netip.Addr{}), plain); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func encoded(t *testing.T, enc encoding.Encoding, text string) string {
	t.Helper()
	data, err := enc.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func twoHosts() []inventory.Expected {
	return []inventory.Expected{
		{Kind: inventory.KindHost, BMCMAC: inventory.MAC{2, 0xaa, 0, 0, 0, 1}, Serial: "HOST-1", Login: inventory.Login{Username: "root", Password: "pw-1"}},
		{Kind: inventory.KindHost, BMCMAC: inventory.MAC{2, 0xaa, 0, 0, 0, 2}, Serial: "HOST-2", Login: inventory.Login{Username: "root", Password: "pw-2"}},
	}
}

func TestTableAsPeopleSaveIt(t *testing.T) {
	clean := lines(headings, firstRow, nextRow)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":              clean,
		"JSON's keys":        replace(headings, "bmc_mac_address,chassis_serial_number,bmc_username,bmc_password"),
		"Dell's words":       replace(headings, "iDRAC9 MAC Address,Service Tag,iDRAC User,Default iDRAC Password"),
		"terse":              replace(headings, "MAC,S/N,login,PWD"),
		"decorated":          replace(headings, "\"MAC\n(IPMI)\", serial # ,Username *,Password (required)"),
		"semicolons":         "sep=;\n" + replace(",", ";"),
		"tabs":               replace(",", "\t"),
		"bars":               replace(",", "|"),
		"spaced":             replace(",root", `, "root"`, ",HOST-2", `,"HOST-2"`, ",", ", "),
		"BOM and CRLF":       "\ufeff" + replace("\n", "\r\n"),
		"CR":                 strings.TrimSuffix(replace("\n", "\r"), "\r"),
		"UTF-16 LE":          encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replace(",", "\t", "\n", "\r\n")),
		"UTF-16 BE":          encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
		"a legacy title":     encoded(t, charmap.Windows1252, "Lieferung Zürich\n"+clean),
		"titles":             lines("[Confidential] \"Hall 2", "Order;4711;a;b;c;d", ",,,", "BMC,,Login,") + clean,
		"blank rows":         lines(headings, "", firstRow, ",,,", "  ", "---,---,---,---", nextRow, ""),
		"remarks":            lines(headings, "First delivery,,,", firstRow, "#02:aa:00:00:00:09,HOST-9,root,pw", nextRow, ",,root,", "Total,2,,", "Checked on 12 May"),
		"joined":             lines(headings, firstRow, "\ufeffBMC Password,BMC MAC,Serial,User", "pw-2,02:aa:00:00:00:02,HOST-2,root"),
		"trailing commas":    lines(headings, firstRow+",", nextRow+","),
		"under a DPU's name": lines("BF3", headings+",host_nics", firstRow+",[]", nextRow+",[]"),
		"indented":           lines(","+headings, ","+firstRow, ","+nextRow),
		"quoted":             regexp.MustCompile(`[^,\n]+`).ReplaceAllString(clean, `"$0"`),
		"notations":          replace("02:aa:00:00:00:01", "\u00a002AA.0000.0001 ", "02:aa:00:00:00:02", "02 AA 00 00 00 02", "HOST-1", " HOST-1\u200b"),
		"guarded":            replace("02:aa:00:00:00:01", `="02aa00000001"`, "02:aa:00:00:00:02", "'02aa00000002"),
		"other ports":        lines(headings+",MAC,IP,Password", firstRow+",02:ee:00:00:00:01,127.0.0.9,os", nextRow+",,,"),
		"empty options":      lines(headings+",BMC IP,DPU Serial,DPU MAC,DPU count", firstRow+",DHCP,N/A,-,n/a", nextRow),
	} {
		wantEntries(t, name, twoHosts(), mustRead(t, Options{}, text))
	}
}

func TestUTF16NeedsAMarkOrAName(t *testing.T) {
	clean := lines(headings, firstRow, nextRow)
	unmarked := encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean)
	if got := refusalOf(t, Options{}, unmarked).Error(); !strings.Contains(got, "without a byte-order mark") {
		t.Errorf("without either: %s", got)
	}
	wantEntries(t, "named", twoHosts(), mustRead(t, Options{Encoding: "utf-16be"}, unmarked))
	marked := encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean)
	wantEntries(t, "marked, and named wrongly", twoHosts(), mustRead(t, Options{Encoding: "cp1252"}, marked))
}

// mixedJSON is what each mixed table below must equal.
const mixedJSON = `[
	{"bmc_mac_address": "02aa00000001", "serial_number": "HOST-1", "bmc_username": "root", "bmc_password": "a", "rack_id": "a1", "slot": 11,
	 "fallback_dpu_serial_numbers": ["MT01", "MT02"], "host_nics": [
		{"mac_address": "02dd00000001", "nic_type": "bmc", "bmc_username": "admin", "bmc_password": "d1"},
		{"mac_address": "02dd00000002", "nic_type": "bmc", "bmc_username": "admin", "bmc_password": "d2"}]},
	{"bmc_mac_address": "02bb00000001", "switch_serial_number": "SWITCH-1", "bmc_username": "root", "bmc_password": "b", "rack_id": "a1", "slot": 19},
	{"bmc_mac_address": "02cc00000001", "shelf_serial_number": "SHELF-1", "bmc_username": "root", "bmc_password": "c", "rack_id": "a1", "slot": 6}]`

func TestTableOfMixedKinds(t *testing.T) {
	want := entriesOf(mustParse(t, mixedJSON))
	if dpu := want[0].NICs[1]; !dpu.BMC || dpu.Login != (inventory.Login{Username: "admin", Password: "d2"}) || want[2].Slot != "6" {
		t.Fatalf("JSON gives %+v", want)
	}
	for name, text := range map[string]string{
		"numbered DPUs": lines(
			"Type,Rack,U,BMC MAC,Serial,User,Password,DPU 1 Serial,DPU1 BMC MAC,DPU Password 1,BF3 #2 S/N,DPU 2 MAC,DPU 2 Password,DPU user",
			"GB200 Compute Tray,a1,11.0,02aa00000001,HOST-1,root,a,MT01,02dd00000001,d1,MT02,02dd00000002,d2,admin",
			"NVLink switch,a1,1.9E+01,02bb00000001,SWITCH-1,root,b,,,,,,,admin",
			"PDU,a1,1,,PDU-0001,,,,,,,,,",
			"Power Shelf,a1,６,02cc00000001,SHELF-1,root,c,,,,,,,"),
		"a row for each DPU": lines(
			"Type,Rack,Slot,BMC MAC,Serial,User,Password,Host Serial",
			"DPU,a1,11,02dd00000001,MT01,admin,d1,",
			"host,a1,11,02aa00000001,HOST-1,root,a,",
			"switch,a1,19,02bb00000001,SWITCH-1,root,b,",
			"shelf,a1,6,02cc00000001,SHELF-1,root,c,",
			"BlueField-3,,,02dd00000002,MT02,admin,d2,host-1"),
		"continued, with a serial column for each kind": lines(
			"rack_id,slot,bmc_mac_address,chassis_serial_number,switch_serial_number,shelf_serial_number,bmc_username,bmc_password,DPU serial,DPU MAC,DPU login,DPU password",
			"a1,11,02aa00000001,HOST-1,,,root,a,MT01,02dd00000001,admin,d1",
			",,,,,,,,MT02,02dd00000002,admin,d2",
			"a1,19,02bb00000001,,SWITCH-1,,root,b",
			"a1,6,02cc00000001,,,SHELF-1,root,c"),
		"titled tables": lines(
			"Servers", "Rack,Slot,BMC MAC,Serial,User,Password", "a1,11,02aa00000001,HOST-1,root,a",
			"Switches", "a1,19,02bb00000001,SWITCH-1,root,b",
			"Shelves of rack a1", "BMC MAC,Serial,User,Password,Rack,Slot", "02cc00000001,SHELF-1,root,c,a1,6",
			"DPUs", "Host serial,DPU serial,DPU BMC MAC,DPU user,DPU password", "HOST-1,MT01,02dd00000001,admin,d1", "HOST-1,MT02,02dd00000002,admin,d2"),
	} {
		f := mustRead(t, Options{}, text)
		wantEntries(t, name, want, f)
		if len(f.Kinds) != 3 {
			t.Errorf("%s holds the kinds %v", name, f.Kinds)
		}
	}
}

func TestTableHasEveryKeyOfJSON(t *testing.T) {
	want := entriesOf(mustParse(t, readFile(t, "testdata/site.json")))[1:3]
	wantEntries(t, "site.json", want, mustRead(t, Options{}, lines(
		"bmc_mac_address;bmc_username;bmc_password;serial_number;kind;bmc_ip_address;bmc_retain_credentials;default_pause_ingestion_and_poweron;"+
			"rack_id;sku_id;metadata.name;description;labels;label:hall;dpu_policy;dpu_count;fallback_dpu_serial_numbers;host_nics;nvos_mac_addresses;nvos_ip_address",
		`02aa00000002;admin;sécond "pass";HOST-A002;;127.64.0.40;YES;TRUE;a1;tray-2dpu;a1-tray-2;"Zürich,`+"\n"+`hall 2";canary;2;manage;2;['MT99X0000A1', 'MT99X0000A2'];`+
			`[{"mac_address": "02aa00000101", "fixed_ip": "127.65.0.40", "primary": true}, {"mac_address": "02aa00000102"}];;`,
		"02bb00000001;root;;SWITCH-A001;switch;;;;a1;;;;;;;;;;02:bb:00:00:01:01;127.64.0.41")))
}

func TestTablePasswordsAreExact(t *testing.T) {
	for written, want := range map[string]string{
		` p w `: " p w ", `" a,b "`: " a,b ", `pa"ss`: `pa"ss`, `"""q"""`: `"q"`, `007`: "007", `1.2E+11`: "1.2E+11", `N/A`: "N/A", `-`: "-",
		`="0012"`: `="0012"`, `'0012`: `'0012`, `#NAME?`: "#NAME?", "a\u00a0b\u200b": "a\u00a0b\u200b", `a;b|c\`: `a;b|c\`, "e\u0301": "e\u0301", " ": " ",
	} {
		f := mustRead(t, Options{}, lines(headings, strings.Replace(firstRow, "pw-1", written, 1), nextRow))
		if got := string(f.Entries[0].Login.Password); got != want || f.Entries[0].KeepPassword {
			t.Errorf("%s gives %q", written, got)
		}
	}
}

func TestOptions(t *testing.T) {
	shared := Options{Defaults: expected.Defaults{Username: "admin", Password: new(inventory.Password("shared"))}}
	want := twoHosts()
	want[1].Login = inventory.Login{Username: "admin", Password: "shared"}
	wantEntries(t, "gaps", want, mustRead(t, shared, lines(headings, firstRow, "02aa00000002,HOST-2,,")))
	wantEntries(t, "no columns", want[1:], mustRead(t, shared, lines("MAC,Serial", "02aa00000002,HOST-2")))
	wantEntries(t, "JSON", want[1:], mustRead(t, shared, `[{"bmc_mac_address": "02aa00000002", "serial_number": "HOST-2"}]`))

	byName := Options{Columns: []string{"karte=bmc_mac_address", "Anlage Nr.=Serial", "Serial=ignore", "U=password"}}
	f := mustRead(t, byName, lines("Karte,Anlage Nr.,User,U,Serial", firstRow+",1", nextRow+",2"))
	wantEntries(t, "by name", twoHosts(), f)
	if len(f.Warnings) > 0 {
		t.Errorf("it warns %q", f.Warnings)
	}
	byLetter := Options{Columns: []string{"A=mac", "B=serial", "C=username", "D=password"}}
	wantEntries(t, "no headings", twoHosts(), mustRead(t, byLetter, lines(firstRow, nextRow)))
	wantEntries(t, "unknown headings", twoHosts(), mustRead(t, byLetter, lines("Karte,Nummer,Konto,Kennwort", firstRow, nextRow)))
	if ps := refusalOf(t, byLetter, lines(firstRow, "02:aa,HOST-2,root,pw")); !strings.Contains(ps.Error(), "row 2: column A:") {
		t.Errorf("a row with half a MAC gives %v", ps)
	}

	legacy := encoded(t, charmap.Windows1252, lines(headings+",Hall", firstRow+"€,2"))
	e := mustRead(t, Options{Encoding: "cp1252", Kind: "shelf", Columns: []string{"Hall=label:hall"}}, legacy).Entries[0]
	if e.Login.Password != "pw-1€" || e.Kind != inventory.KindPowerShelf || e.Labels["hall"] != "2" {
		t.Errorf("got %+v", e)
	}

	for want, opts := range map[string]Options{
		"want HEADING=KEY": {Columns: []string{"Asset"}}, "did you mean Serial?": {Columns: []string{"Asset=seriall"}},
		`no column "Asset"`: {Columns: []string{"Asset=slot"}}, "not a kind": {Kind: "dpu"},
		"not a known encoding": {Encoding: "ansi"}, "no workbook": {Sheets: []string{"Hosts"}},
	} {
		if got := refusalOf(t, opts, lines(headings, firstRow)).Error(); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Each table has one fault, which must give one problem that shows no password.
func TestTableOneProblem(t *testing.T) {
	const mac = "f: row 2: BMC MAC (column A): "
	row := func(text string) string { return lines(headings, text, nextRow) }
	more := func(heading, value string) string { return lines(headings+","+heading, firstRow+","+value) }
	for text, want := range map[string]string{
		row("1.2E+11,HOST-1,root,~"):             mac + `"1.2E+11" was turned into a number by a spreadsheet`,
		row(`"1,20034E+11",HOST-1,root,~`):       mac + `"1,20034E+11" was turned into a number`,
		row("1122334455,HOST-1,root,~"):          "dropped its zeros",
		row("02:aa:00:00:00:0O,HOST-1,root,~"):   "is not a MAC address",
		row("eth0,HOST-1,root,~"):                mac + `"eth0" is not a MAC`,
		row("#N/A,HOST-1,root,~"):                mac + "holds a spreadsheet's error",
		row("02aa00000001,,root,~"):              "Serial Number (column B): cannot be empty",
		row("02aa00000001,1.65492E+12,root,~"):   "f: row 2: Serial Number (column B): \"1.65492E+12\" was turned",
		row("02aa00000001,4711001.0,root,~"):     "turned into a number",
		row("02AA00000002,HOST-1,root,~"):        "row 3: BMC MAC (column A): 02:aa:00:00:00:02 is also the BMC MAC (column A) of row 2",
		row("02aa00000001,HOST-1,root,~,~"):      "row 2: has 5 cells, but there are 4 columns",
		row("02aa00000001,HOST-1,root,~,"):       "has 5 cells",
		row(`02aa00000001,HOST-1,root,"~`):       "row 2: column D: a quote is not closed",
		row(`02aa00000001,HOST-1,root,"~"~`):     "column D: a quote is not closed",
		row("02aa00000001,HOST-1,root,\"~\n~\""): "holds a line break",
		row("02aa00000001,HOST-1,root,~\xe9"):    "row 2: BMC Password (column D): is not UTF-8 text",

		lines(headings+",Note", firstRow+`,"19 inch`, nextRow+`,19"`):           "row 2: column E: a quote is not closed",
		lines("User,Serial,Password,BMC MAC,Rack", "root,~,a1-pw,02aa00000001"): "the value is not a serial",
		lines(headings, firstRow+" ", nextRow+" "):                              "every password has space at an end",
		lines(firstRow, headings, nextRow):                                      "row 1: BMC MAC (column A): holds a MAC, but the headings come only in row 2",
		lines("02aa00000001,HOST-1,user,~", nextRow):                            "has no row of headings",
		lines("Karte,Serial,User,Password", firstRow):                           "no column holds the BMC's MAC: name one with --column 'HEADING=bmc_mac_address'; not known are: Karte (column A)",
		lines("MAC,Serial,User,Pasword", firstRow, nextRow):                     "is Pasword (column D) misspelt?",
		lines("MAC,Serial,Password", "02aa00000001,HOST-1,~"):                   "or give --username",
		lines("Type,"+headings, `Switch,"`+firstRow, "Host,"+nextRow):           "row 2: column B: a quote is not closed",
		lines(headings): "has headings, but no entries",

		more("Service Tag", "ABC1234"):           "Service Tag (column E): differs from Serial Number (column B)",
		more("Type", "R750"):                     `"R750" is not a kind`,
		more("Type", "DPU"):                      "a DPU needs its host",
		more("Type,Parent", "DPU,HOST-9"):        `"HOST-9" is the serial, MAC or name of 0 hosts`,
		more("DPU BMC IP", "127.0.0.9"):          "needs one MAC",
		more("DPU MAC", "02-aa-00-00-00-01"):     "is also the BMC MAC",
		more("DPU serials", "MT01 mt01"):         "listed twice",
		more("host_nics", "[{"):                  "not valid JSON",
		strings.Repeat("a,", sheet.MaxColumns+1): "more than 1024 columns",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00":   "old .xls",
	} {
		if ps := refusalOf(t, Options{}, text); len(ps) != 1 || !strings.Contains(ps.Error(), want) || strings.Contains(ps.Error(), "~") {
			t.Errorf("%.200q\ngives %v\nwant only ...%s...", text, ps, want)
		}
	}
}

func TestTableProblemsComeAtOnceInOrder(t *testing.T) {
	var got []string
	for _, p := range refusalOf(t, Options{}, lines("Title", "", headings, "no,x,root,pw", firstRow+",extra", "", nextRow, "#REF!,HOST-4,,pw")) {
		got = append(got, p.Where+": "+p.Field)
	}
	want := []string{"f: row 4: BMC MAC (column A)", "f: row 4: Serial Number (column B)", "f: row 5: ", "f: row 8: BMC MAC (column A)", "f: row 8: BMC Username (column C)"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTableOneWarning(t *testing.T) {
	for text, want := range map[string]string{
		lines(headings+",Owner,Unfilled,,Rak ID,IP", firstRow+",lab,,x,a1,127.0.0.9"): "f: Owner (column E); column G; Rak ID (column H), perhaps for rack_id; IP (column I): ignored",
		lines(headings, firstRow, "Total,1,,"):                                        "name no BMC: row 3",
		lines(headings, "02aa00000001,HOST-1,root,"):                                  "a stored entry keeps its password",
		lines(headings, "02aa00000001,HOST-1,root,1.2E+11"):                           "what a spreadsheet made of a password",
		lines(headings+",DPU serial,DPU password", firstRow+",MT01,d"):                "a login goes only to a known MAC",
		lines(headings+",Type,DPU serial", firstRow+",switch,MT01"):                   "it is for a host",
		lines(headings+",DPU OOB MAC", firstRow+",02dd00000001"):                      "DPU OOB MAC (column E): ignored",
	} {
		if got := mustRead(t, Options{}, text).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%q\nwarns %q, want only ...%s...", text, got, want)
		}
	}
}

// An import that Diff finds no difference in writes nothing, so it must know every field.
func TestDiffSeesEveryField(t *testing.T) {
	full := entriesOf(mustParse(t, readFile(t, "testdata/site.json")))[1]
	full.Slot, full.SwitchPort = "11", "leaf1:swp7"
	for i := range reflect.TypeFor[inventory.Expected]().NumField() {
		other := full
		reflect.ValueOf(&other).Elem().Field(i).SetZero()
		changes := expected.Diff(&full, &other)
		if text := fmt.Sprint(changes); len(changes) == 0 || strings.Contains(text, "pass\"") || strings.Contains(text, "admin") {
			t.Errorf("without %s, Diff gives %v", reflect.TypeFor[inventory.Expected]().Field(i).Name, changes)
		}
	}
	port := inventory.ExpectedNIC{MAC: inventory.MAC{2}, FixedIP: netip.MustParseAddr("127.0.0.9"), BMC: true, DPUOS: true, Primary: true, Login: full.Login}
	for i := range reflect.TypeFor[inventory.ExpectedNIC]().NumField() {
		other := port
		reflect.ValueOf(&other).Elem().Field(i).SetZero()
		if len(expected.Diff(&inventory.Expected{NICs: []inventory.ExpectedNIC{port}}, &inventory.Expected{NICs: []inventory.ExpectedNIC{other}})) == 0 {
			t.Errorf("Diff misses a port's %s", reflect.TypeFor[inventory.ExpectedNIC]().Field(i).Name)
		}
	}
}

func TestManualHasEveryColumn(t *testing.T) {
	manual := readFile(t, "../../../../docs/inventory.md")
	if f := mustRead(t, Options{}, regexp.MustCompile("(?s)```csv\n(.*?)```").FindStringSubmatch(manual)[1]); len(f.Kinds) != 3 || len(f.Warnings) > 0 {
		t.Errorf("the example gives %+v", f)
	}
	// Each row of the table of columns has keys, then headings for the first of them.
	table := regexp.MustCompile("(?s)### Columns\n(.*?)\n#").FindStringSubmatch(manual)[1]
	code := regexp.MustCompile("`([^`]+)`")
	var keys []columnKey
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?) \\|(.*?)\\|").FindAllStringSubmatch(table, -1) {
		first, _ := readHeading(code.FindStringSubmatch(row[1])[1])
		for _, key := range code.FindAllStringSubmatch(row[1], -1) {
			m, _ := readHeading(key[1])
			keys = append(keys, m.key)
		}
		for _, heading := range code.FindAllStringSubmatch(row[2], -1) {
			if m, _ := readHeading(heading[1]); m.key != first.key || m.key == "" {
				t.Errorf("%s means %q, and the manual says %q", heading[1], m.key, first.key)
			}
		}
	}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(headingWords)), slices.Collect(maps.Keys(dpuKeys)), slices.Collect(maps.Values(dpuKeys))) {
		if !slices.Contains(keys, key) {
			t.Errorf("%s is not in the manual", key)
		}
	}
}

func largeTable(n int) []byte {
	var b strings.Builder
	b.WriteString("Type,Rack,Slot,BMC MAC,Serial,User,Password,DPU 1 Serial,DPU 1 MAC,DPU 2 Serial,DPU 2 MAC,Owner\n")
	for i := range n {
		fmt.Fprintf(&b, "host,r%d,%d,02aa00%06[3]x,HOST-%[3]d,root,pw-%[3]d,MTA-%[3]d,02dd00%06[3]x,MTB-%[3]d,02de00%06[3]x,lab\n", i/18, i%18, i)
	}
	return []byte(b.String())
}

func BenchmarkParseTable50000(b *testing.B) {
	data := largeTable(50_000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := (Options{}).Parse("f.csv", data); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add(largeTable(2), "")
	f.Add([]byte(lines("Title", "MAC; S/N; User; Password; Type; Parent", `02aa00000001; HOST-1; root; "a;""b"; host`, "02dd00000001; MT01; ; d; DPU; HOST-1")), "")
	f.Add([]byte(lines(headings+",labels,DPU MAC", firstRow+`,"{""a"":1}",`, ",,,,,02dd00000001", "Total,2")), "")
	f.Add([]byte(lines("MAC,x,User,Password", firstRow)), "B=serial")
	f.Add([]byte(lines("DPUs", "Parent\tDPU serial", "HOST-1\tMT01")), "A=mac")
	f.Fuzz(func(t *testing.T, data []byte, column string) {
		file, err := Options{Columns: strings.Fields(column)}.Parse("f.csv", data)
		checkOutcome(t, file, err)
	})
}

// FuzzTablePassword writes a password as RFC 4180 has it, and wants it back whole or refused.
func FuzzTablePassword(f *testing.F) {
	for _, password := range []string{"pw", ` a,"b" `, "a\rb", "x\n" + nextRow, "\ufeff\x1a"} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		quoted := `"` + strings.ReplaceAll(password, `"`, `""`) + `"`
		file, err := Options{}.Parse("f.csv", []byte(lines(headings, strings.Replace(firstRow, "pw-1", quoted, 1))))
		if err == nil && (len(file.Entries) != 1 || string(file.Entries[0].Login.Password) != password) {
			t.Fatalf("%q gives %d entries, the first with %q", password, len(file.Entries), string(file.Entries[0].Login.Password))
		}
		if err != nil && len(password) <= expected.MaxText && !strings.ContainsAny(password, "\x00\r\n\ufffd") {
			t.Fatalf("%q is refused: %v", password, err)
		}
	})
}
