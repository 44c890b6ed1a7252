package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// expectedLogin reads an entry's login from the database.
func expectedLogin(t *testing.T, s *harness.Site, key string) string {
	t.Helper()
	e, err := s.ExpectedEntry(t.Context(), key)
	s.Must(err)
	rows, err := s.Store.ExpectedOf(t.Context(), []inventory.MAC{e.BMCMAC})
	s.Must(err)
	password, err := s.Key.Open(e.BMCMAC, rows[0].Password)
	s.Must(err)
	return rows[0].Username + "/" + string(password)
}

func TestExpectedSetCorrectsAMACAndAPassword(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 1})
	mistyped, locked, unlisted := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1], s.Fleet.Hosts()[2]
	var username, serial string
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		switch b {
		case mistyped:
			e["bmc_mac_address"], e["slot"] = "02:ee:00:00:00:01", 17
			serial = fmt.Sprint(e["chassis_serial_number"])
		case locked:
			e["bmc_password"] = "not-this-one"
		case unlisted:
			username = fmt.Sprint(e["bmc_username"])
			clear(e)
		}
	})
	s.AwaitReason(mistyped, reason.MissingCredentials)
	s.AwaitReason(locked, reason.Unauthorized)
	s.AwaitReason(unlisted, reason.MissingCredentials)

	sh := s.Shell()
	sh.Run(1, fmt.Sprint("expected set ", unlisted.MAC, " --rack a1")).Complains("has no entry")
	sh.Run(1, fmt.Sprint("expected set ", serial, " --mac ", locked.MAC)).Complains("has an entry already")
	sh.Run(0, fmt.Sprint("expected set ", serial, " --mac ", mistyped.MAC)).
		Prints("bmc_mac 02:ee:00:00:00:01 -> " + mistyped.MAC.String())
	sh.Run(1, "expected show 02:ee:00:00:00:01").Complains("nothing has")
	sh.Run(0, "expected show "+mistyped.MAC.String()).Prints("Slot: 17")
	sh.Typed = locked.Password() + "\r\n"
	sh.Run(0, fmt.Sprint("expected set ", locked.MAC, " --password-stdin")).Prints("): password.")
	sh.Set("MUSTER_BMC_PASSWORD", unlisted.Password())
	sh.Run(0, fmt.Sprint("expected add ", unlisted.MAC, " --password --serial ", unlisted.Serial, " --username ", username)).
		Prints("Added host")
	s.AwaitState(client.StateReady, mistyped, locked, unlisted)

	removal := sh.Run(0, "expected remove "+locked.Serial)
	if !strings.Contains(removal.Stderr.String(), "muster machines delete") {
		t.Errorf("want a word on its machine: %s", removal)
	}
	s.AwaitReason(locked, reason.EntryRemoved)
	s.AwaitQuiet()
	s.MustVerify()
}

func TestExpectedSingleEntries(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{})
	s.Start(server.RoleAPI)
	sh := s.Shell()
	const add = "expected add 02-AA-00-00-00-01 --serial HOST-1 --username root "
	sh.Run(2, add).Complains("password")
	for _, typed := range []string{"--password hunter2", "--password=hunter2"} {
		c := sh.Run(2, add+typed)
		if strings.Contains(c.Stderr.String(), "hunter2") || !strings.Contains(c.Stderr.String(), "takes no value") {
			t.Errorf("want a refusal that does not repeat it: %s", c)
		}
	}
	sh.Run(1, add+"--password-stdin").Complains("holds no password")
	sh.Typed = " p w \n"
	sh.Run(0, add+"--password-stdin --ip 127.64.0.40 --rack a1 --slot U12 --dpu-policy nic_mode")
	sh.Run(1, add+"--password-stdin").Complains("has an entry already")
	sh.Run(2, "expected set HOST-1").Complains("say what to change")
	sh.Run(1, "expected set HOST-1 --rack a2 --serial 1.2E+11 --ip 127.64.0").
		Complains("format the column as text and enter it again; bmc_ip:")
	sh.Run(1, "expected set HOST-1 --rack a2 --ip 127.64.0.1").Complains("gateway")
	sh.Run(1, "expected set HOST-1 --kind switch").Complains("only a host has DPUs")

	// The address, the login and an operator's pause all follow a corrected MAC.
	sh.Run(0, "machines pause HOST-1")
	sh.Run(0, "expected set 127.64.0.40 --mac 02aa.0000.0002")
	sh.Run(0, "expected show 127.64.0.40").
		Prints("BMC MAC: 02:aa:00:00:00:02 Kind: host Serial: HOST-1 Reserved IP: 127.64.0.40 Rack: a1 Slot: U12 DPU policy: nic Paused: true")
	if got := expectedLogin(t, s, "HOST-1"); got != "root/ p w " {
		t.Errorf("the login is %q", got)
	}
	sh.Run(0, "expected set HOST-1 --rack a1").Prints("Unchanged")
	sh.Run(0, "expected set HOST-1 --ip= --dpu-policy= --username admin").
		Prints("username; bmc_ip 127.64.0.40 -> (none); dpu_policy nic -> (none).")
	sh.Run(0, "expected remove HOST-1").Prints("Removed host 02:aa:00:00:00:02")
	n := harness.Scan[int](t, s.SQL(),
		`SELECT (SELECT count(*) FROM expected) + (SELECT count(*) FROM addresses) + (SELECT count(*) FROM progress)`)
	if n != 0 {
		t.Errorf("%d rows are left", n)
	}

	for body, want := range map[string]string{
		`{"password": "hunter2", "rak": "a1"}`: `unknown field \"rak\"`,
		`{"password": ["hunter2"]}`:            "password has the wrong type",
		`{"password": "hunter2"`:               "not one JSON object",
		`{"password": "hunter2"}`:              "bmc_mac: is required",
	} {
		reply := (apiClient{t, s}).do(400, "POST /api/v1/expected/entries", body)
		if !strings.Contains(reply, want) || strings.Contains(reply, "hunter2") {
			t.Errorf("%s gets %s, want %s", body, reply, want)
		}
	}
}
