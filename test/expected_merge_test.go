package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// sheetSite is a site with only its API, and an operator who imports sheets.
type sheetSite struct {
	*harness.Shell
	site *harness.Site

	t *testing.T
}

func newSheetSite(t *testing.T) sheetSite {
	s := harness.New(t, sim.Options{})
	s.Start(server.RoleAPI)
	sh := s.Shell()
	sh.Set("MUSTER_BMC_PASSWORD", "shared")
	return sheetSite{sh, s, t}
}

const withSharedLogin = " --username root --password"

// importing saves the rows as a sheet, and returns the command that imports it.
func (s sheetSite) importing(rows ...string) string {
	s.Write("sheet.csv", strings.Join(rows, "\n")+"\n")
	return "expected import sheet.csv"
}

// wantEntries compares each entry, as "MAC's last byte, kind, serial, rack/slot". It reads pages of two.
func (s sheetSite) wantEntries(want ...string) {
	s.t.Helper()
	var got []string
	for cursor := ""; ; {
		page, err := s.site.Expected(s.t.Context(), cursor, 2)
		s.Must(err)
		for _, e := range page.Items {
			got = append(got, fmt.Sprintf("%d %s %s %s/%s", e.BMCMAC[5], e.Kind, e.Serial, e.Rack, e.Slot))
		}
		cursor = page.Next
		if cursor == "" {
			break
		}
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		s.t.Errorf("the entries are %q, want %q", got, want)
	}
}

func (s sheetSite) wantLogin(key, want string) {
	s.t.Helper()
	if got := expectedLogin(s.t, s.site, key); got != want {
		s.t.Errorf("the login of %s is %q, want %q", key, got, want)
	}
}

func TestImportKeepsWhatAFileDoesNotMention(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	s.Run(0, s.importing("Type,Rack,U,Name,label:hall,MAC,Serial,IP",
		"switch,a1,19,sw-1,2,02bb00000001,SWITCH-1,127.64.0.40", "host,a1,2,,,02aa00000002,HOST-2,")+withSharedLogin)

	passwords := s.importing("MAC,Serial,User,Password", "02bb00000001,SWITCH-1,root,from-the-label")
	dry := harness.Printed[client.Imported](s.Run(0, passwords+" --dry-run -o json"))
	if got := fmt.Sprint(dry.Entries); got != "[{change 02:bb:00:00:00:01 switch SWITCH-1 a1 19 [{password   true}]}]" {
		t.Errorf("the dry run gives %s", got)
	}
	s.wantLogin("SWITCH-1", "root/shared")
	s.Run(0, passwords)
	s.Run(0, "expected show SWITCH-1").
		Prints("Kind: switch Serial: SWITCH-1 Reserved IP: 127.64.0.40 Name: sw-1 Rack: a1 Slot: 19 Labels: hall=2")

	// A stored entry needs neither its serial nor its login again, and a new one does.
	s.Run(0, s.importing("MAC,Slot", "02bb00000001,"))
	s.wantLogin("SWITCH-1", "root/from-the-label")
	s.Run(1, s.importing("MAC,Slot", "02bb00000001,1", "02aa00000003,3")).
		Complains("no column holds the BMC's password")
	s.Run(1, s.importing("MAC,IP", "02aa00000002,127.64.0.40")).Complains("change that entry too")
	s.Run(1, s.importing("MAC,Slot", "02bb00000001,1", "MAC,IP", "02aa00000002,127.64.0.40")).
		Complains("also belongs to row 2")
	s.wantEntries("2 host HOST-2 a1/2", "1 switch SWITCH-1 a1/")

	// The file has a switch, so a replace leaves the host alone.
	s.Run(0, s.importing("MAC,Slot", "02bb00000001,7")+" --replace --yes")
	s.wantEntries("2 host HOST-2 a1/2", "1 switch SWITCH-1 /7")
}

func TestImportKeepsWhatAFileDoesNotMentionOfARack(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	s.Run(0, s.importing(`{"expected_racks": [{"rack_id": "A01", "rack_profile_id": "nvl72", "name": "Old"}]}`))
	renaming := s.importing(`{"expected_racks": [{"rack_id": "a01", "name": "New"}]}`)
	s.Run(0, renaming+" --dry-run").Mentions("Would add or change the rack A01.")
	for _, step := range [][2]string{{"", "A01 New nvl72"}, {" --replace", "A01 New"}} {
		s.Run(0, renaming+step[0])
		const query = `SELECT string_agg(concat_ws(' ', id, entry ->> 'name', entry ->> 'profile'), ', ') FROM racks`
		if got := harness.Scan[string](t, s.site.SQL(), query); got != step[1] {
			t.Errorf("the racks are %q, want %q", got, step[1])
		}
	}
}

func TestImportAddsNoTwinAfterAMACWasCorrected(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	const top = "MAC,Serial,Rack,U"
	old := []string{top, "02aa00000001,HOST-1,a1,1", "02aa00000002,HOST-2,a1,2"}
	s.Run(0, s.importing(old...)+withSharedLogin)

	s.Run(0, "expected set HOST-1 --mac 02aa00000005")
	s.Run(0, "expected set HOST-1 --mac 02aa00000006 --serial TRAY-6")
	for _, flags := range []string{"", " --replace --yes"} {
		s.Run(0, s.importing(old...)+withSharedLogin+flags).Mentions("row 2: is left out")
		s.wantEntries("2 host HOST-2 a1/2", "6 host TRAY-6 a1/1")
	}

	s.Run(0, "machines pause HOST-2")
	s.Run(1, s.importing(top, "02aa00000007,HOST-2,b1,9")).Complains("is in another slot")
	corrected := s.importing("MAC,Serial", "02aa00000007,HOST-2")
	s.Run(0, corrected+" --dry-run").Mentions("bmc_mac 02:aa:00:00:00:02 -> 02:aa:00:00:00:07")
	s.Run(0, corrected).Mentions("corrects the MAC of HOST-2")
	s.wantEntries("6 host TRAY-6 a1/1", "7 host HOST-2 a1/2")
	s.wantLogin("HOST-2", "root/shared")
	s.Run(0, "expected show HOST-2").Prints("Paused: true")

	// A file that lists both MACs means two devices.
	s.Run(0, s.importing(top, "02aa00000001,HOST-1,b1,1", "02aa00000006,TRAY-6,a1,1")+withSharedLogin).
		Mentions("Added 1,")
}

func TestImportDoesNotTakeAnEntryFromABMCThatHasAnswered(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Begin()
	s.AwaitReady()
	host := s.Fleet.Hosts()[0]
	entry, err := s.ExpectedEntry(t.Context(), host.MAC.String())
	s.Must(err)
	sh := s.Shell()
	sh.Write("sheet.csv", "MAC,Serial,User,Password\n02ee00000001,"+entry.Serial+",root,pw\n")
	sh.Run(1, "expected import sheet.csv").Complains(fmt.Sprint("expected set ", host.MAC, " --mac 02:ee:00:00:00:01"))
}

func TestImportRemembersRowsThatHaveNoMACYet(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	delivery := []string{"Type,Rack,U,Serial,MAC,User,Password", "host,a1,1,HOST-1,02aa00000001,root,pw",
		"switch,a1,2,SWITCH-2,,admin,hunter2", "host,a1,3,,TBD,,", "host,a1,4,HOST-4,TBD,root,four", "host,a1,5,HOST-5,?,,"}
	s.Run(0, s.importing(delivery...)+" --dry-run").Mentions("add (pending) switch SWITCH-2 a1 2")
	s.wantEntries()
	for range 2 {
		s.Run(0, s.importing(delivery...)).Mentions("Waiting for a MAC: 4.")
	}
	s.Run(0, "expected list").Prints("(pending) host HOST-4 - a1 4")
	if harness.Scan[bool](t, s.site.SQL(), `SELECT EXISTS (SELECT FROM expected_pending p
		WHERE p::text LIKE '%hunter2%' OR position('hunter2' IN logins) > 0)`) {
		t.Error("a pending entry holds its password in the clear")
	}

	// Each way of giving the MAC keeps what was known.
	s.Run(0, s.importing("Serial,MAC", "SWITCH-2,02bb00000002"))
	s.wantLogin("SWITCH-2", "admin/hunter2")
	s.Run(1, s.importing("Rack,U,Serial,MAC", "a1,3,HOST-3,02aa00000003")).
		Complains("no column holds the BMC's username")
	s.Run(0, "expected import sheet.csv"+withSharedLogin)
	s.Run(0, "expected set HOST-4 --mac 02aa00000004")
	s.wantLogin("HOST-4", "root/four")
	s.Run(1, "expected set HOST-5 --mac 02aa00000005").Complains("username: is required")
	s.Run(0, "expected add 02aa00000005 --serial HOST-5"+withSharedLogin)
	all := []string{"1 host HOST-1 a1/1", "3 host HOST-3 a1/3", "4 host HOST-4 a1/4", "5 host HOST-5 a1/5", "2 switch SWITCH-2 a1/2"}
	s.wantEntries(all...)

	// The first sheet does not bring them back.
	s.Run(0, s.importing(delivery...)+" --replace").Mentions("is left out")
	s.wantEntries(all...)

	s.Run(0, s.importing("Type,Rack,U,Serial,MAC", "shelf,a1,6,SHELF-6,", "shelf,a1,7,,", "shelf,a1,8,SHELF-8,"))
	s.Run(0, "expected remove a1:7")
	less := s.importing("Type,Rack,U,Serial,MAC", "shelf,a1,6,SHELF-6,") + " --replace"
	s.Run(1, less).Complains("This removes 1 entry.")
	s.Run(0, less+" --yes")
	s.wantEntries(append(all, "0 power_shelf SHELF-6 a1/6")...)
}

func TestImportChecksRacksSlotsAndNamesAgainstStoredEntries(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	const top = "MAC,Serial,Rack,U,Name"
	s.Run(0, s.importing(top, "02aa00000001,HOST-1,A01,U07,tray-1")+withSharedLogin)
	s.Run(0, s.importing(top, "02aa00000002,HOST-2,a01,7,", "02aa00000003,HOST-3,A1,7,Tray-1")+withSharedLogin).
		Mentions(`row 2 (HOST-2) and the stored entry 02:aa:00:00:00:01 (HOST-1) are both in slot`)
	again := s.Run(0, "expected import sheet.csv --dry-run")
	again.Mentions(`row 3 (HOST-3) and the stored entry 02:aa:00:00:00:01 (HOST-1) both have the name`)
	again.Mentions("2 unchanged")
	s.Run(0, "expected add 02aa00000004 --serial HOST-4 --rack a1 --slot 6-7"+withSharedLogin).Mentions("both in slot")
	s.Run(0, "expected set HOST-4 --rack A-01").Mentions("looks alike")
	s.wantEntries("1 host HOST-1 A01/U07", "2 host HOST-2 A01/7", "3 host HOST-3 A1/7", "4 host HOST-4 A-01/6-7")
}

func TestReplaceSparesAnEntryWhoseRowWasPassedOver(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	sheet := s.importing("Type,MAC,Serial", "server,02aa00000001,HOST-1", "GB200,02aa00000002,HOST-2") + withSharedLogin
	s.Run(0, sheet+" --kind host")
	s.Run(0, sheet+" --replace --yes").Mentions(`"GB200" is not a kind`)
	s.wantEntries("1 host HOST-1 /", "2 host HOST-2 /")
}
