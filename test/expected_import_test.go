package test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestExpectedImportOfTables(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	s.Start(server.RoleAPI)
	sh := s.Shell()
	book := excelize.NewFile()
	for i, row := range [][]any{
		{"Delivery 4711"},
		{"Type", "Rack", "U", "iDRAC MAC", "Asset", "Password"},
		{"Server", "a1", 11, "02-AA-00-00-00-01", "HOST-1", "my own"},
		{"Server", "a1", 12, "02AA00000002", "HOST-2"},
		{"Switch", "a1", 19, "02bb.0000.0001", "SWITCH-1"},
	} {
		s.Must(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	buf, err := book.WriteToBuffer()
	s.Must(err)
	sh.Write("site.xlsx", buf.String())
	sh.Write("secret", "sh&red=1\n")
	const flags = " site.xlsx --column Asset=serial --username root --password-file secret"
	sh.Run(1, "expected import site.xlsx").Complains(`site.xlsx: sheet "Sheet1", row 2: no column holds the serial`)
	sh.Run(2, "expected import site.xlsx --column Asset").Complains("HEADING=KEY")
	sh.Run(0, "expected check --server 127.0.0.1:0"+flags).Prints("02:bb:00:00:00:01 switch SWITCH-1 - a1 19")
	sh.Run(0, "expected import --dry-run"+flags).Prints("add 02:aa:00:00:00:02 host HOST-2 a1 12")
	sh.Run(0, "expected import"+flags).Prints("Added 3,")
	sh.Run(0, "expected import --replace"+flags).Prints("3 unchanged")
	if got := expectedLogin(t, s, "HOST-1") + "," +
		expectedLogin(t, s, "SWITCH-1"); got != "root/my own,root/sh&red=1" {
		t.Errorf("the logins are %q", got)
	}

	// A blank cell loses no password, and a dry run shows none.
	sh.Write("next.csv",
		"MAC;Serial;User;Password;Rack;Slot\n02aa00000001;HOST-1;root;;a2;11\n02aa00000002;HOST-2;root;hunter2;a1;12\n")
	for format, want := range map[string]string{"text": "rack a1 -> a2", "json": `"field": "password"`} {
		dry := sh.Run(0, "expected import next.csv --dry-run -o "+format)
		if !strings.Contains(dry.Stdout.String(), want) || strings.Contains(dry.String(), "hunter2") {
			t.Errorf("want %s, and no password: %s", want, dry)
		}
	}
	sh.Run(0, "expected import next.csv")
	if got := expectedLogin(t, s, "HOST-1") + "," + expectedLogin(t, s, "HOST-2"); got != "root/my own,root/hunter2" {
		t.Errorf("the logins are %q", got)
	}

	sh.Write("less.tsv", "MAC\tSerial\tUser\tPassword\n02aa00000001\tHOST-1\troot\tpw\n")
	sh.Typed = "no\n"
	sh.Run(1, "expected import less.tsv --replace").Complains("This removes 1 entry.")
	sh.Run(0, "expected show HOST-1").Prints("Rack: a2")
	sh.Typed = "yes\n"
	done := harness.Printed[client.Imported](sh.Run(0, "expected import less.tsv --replace -o json"))
	if fmt.Sprint(done.Removed) != "[02:aa:00:00:00:02]" {
		t.Errorf("got %+v, want the one host removed, and not the switch", done)
	}
	sh.Typed = `{"expected_switches": []}`
	sh.Run(1, "expected import - --replace").Complains("give --yes")
	sh.Run(0, "expected import - --replace --yes").Prints("removed 1")
}

func TestExpectedReplaceRemovesOnlyWhatWasConfirmed(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	s.Start(server.RoleAPI)
	c := apiClient{t, s}
	hosts := func(numbers ...int) string {
		text := "MAC,Tag,User,Password\n"
		for _, n := range numbers {
			text += fmt.Sprintf("02aa0000000%d,HOST-%[1]d,root,pw\n", n)
		}
		return text
	}
	const post = "POST /api/v1/expected?column=Tag%3Dserial"
	preview := func(body string) string {
		var result client.Imported
		s.Must(json.Unmarshal([]byte(c.do(200, post+"&replace=true&dry_run=true", body)), &result))
		return post + "&replace=true&confirm=" + result.Confirmation
	}
	c.do(200, post, hosts(1, 2))
	c.do(409, post+"&replace=true", hosts(1))
	stale := preview(hosts(1))
	c.do(200, post, hosts(3))
	c.do(409, stale, hosts(1))
	c.do(409, stale, hosts(1, 2)) // as many, but another
	if n := len(c.list("/api/v1/expected?limit=10", "bmc_mac")); n != 3 {
		t.Fatalf("%d entries are left, want 3", n)
	}
	c.do(200, preview(hosts(1)), hosts(1))
	if n := len(c.list("/api/v1/expected?limit=10", "bmc_mac")); n != 1 {
		t.Errorf("%d entries are left, want 1", n)
	}

	c.do(200, "POST /api/v1/expected", `{"expected_racks": [{"rack_id": "a1"}]}`)
	reply := c.do(409, "POST /api/v1/expected?replace=true", `{"expected_racks": []}`)
	if !strings.Contains(reply, "1 rack") {
		t.Errorf("got %s", reply)
	}
}

func TestExpectedDPULoginsFollowTheirEntry(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	s.Start(server.RoleAPI)
	c, dpu := apiClient{t, s}, inventory.MAC{2, 0xdd, 0, 0, 0, 1}
	file := func(host int, password string) string {
		return fmt.Sprintf("MAC,Serial,User,Password,DPU MAC,DPU password\n02aa0000000%d,HOST-%[1]d,root,pw,%s,%s\n",
			host, dpu, password)
	}
	wantStored := func(want string) {
		t.Helper()
		rows, err := s.Store.ExpectedDPUsAt(t.Context(), []inventory.MAC{dpu})
		s.Must(err)
		got := ""
		for _, row := range rows {
			password, err := s.Key.Open(dpu, row.Password)
			s.Must(err)
			got = row.Host.String() + " " + string(password)
		}
		if got != want {
			t.Errorf("stored: %q, want %q", got, want)
		}
	}
	c.do(200, "POST /api/v1/expected", file(1, "first"))
	if reply := c.do(200, "POST /api/v1/expected?dry_run=true", file(1, "hunter2")); !strings.Contains(reply,
		"dpu_logins") || strings.Contains(reply, "hunter2") {
		t.Errorf("the dry run gives %s", reply)
	}
	c.do(200, "POST /api/v1/expected", file(1, "hunter2"))
	if reply := c.do(422, "POST /api/v1/expected", file(2, "other")); !strings.Contains(reply,
		"change that entry too") {
		t.Errorf("got %s", reply)
	}
	c.do(200, "PATCH /api/v1/expected/entries/HOST-1", `{"bmc_mac": "02aa00000009"}`)
	wantStored("02:aa:00:00:00:09 hunter2")
	if harness.Scan[bool](t, s.SQL(), `SELECT EXISTS (SELECT FROM expected WHERE entry::text LIKE '%hunter2%')`) {
		t.Error("the entry holds the DPU's password in the clear")
	}
	c.do(200, "DELETE /api/v1/expected/entries/HOST-1", "")
	wantStored("")
}
