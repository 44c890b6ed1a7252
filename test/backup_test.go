package test

import (
	"bytes"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/insomniacslk/dhcp/dhcpv4"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

// runPostgresTool runs pg_dump or pg_restore on the site's database, and returns its output.
func runPostgresTool(t *testing.T, s *harness.Site, stdin []byte, name string, args ...string) []byte {
	t.Helper()
	conn := s.SQL()
	defer conn.Close(t.Context())
	cmd := exec.CommandContext(t.Context(), harness.PostgresProgram(t, conn, name),
		append(args, "--dbname", s.Settings.Database.URL)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	return out
}

// backUp and restore use the commands of docs/backup.md.
func backUp(t *testing.T, s *harness.Site) []byte {
	return runPostgresTool(t, s, nil, "pg_dump", "--format=custom")
}

// restore stops the replica, and moves the site to a new database and a new NATS.
func restore(t *testing.T, s *harness.Site, dump []byte) {
	s.Stop()
	s.Settings.Database.URL, s.Settings.NATS.URL = testenv.Database(t), testenv.NATS(t)
	runPostgresTool(t, s, dump, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges")
}

func TestBackupRestoresTheSiteAndItsWorkFinishes(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 4, DPUs: 2, FactoryPasswords: true, HostGateway: adminGateway})
	demo.EnableChanges(s.Settings)
	hosts := s.Fleet.Hosts()
	flashed, unseen := hosts[0], hosts[1]
	flashed.SetOldFirmware()
	flashed.SetFaults(sim.Faults{ResetTime: time.Hour})
	unseen.SetFaults(sim.Faults{Unplugged: true})
	s.Begin()
	s.AwaitState(client.StateReady, hosts[2:]...)
	s.Await("a flash is under way", func() bool { return flashed.Stats().Flashes > 0 })
	s.Restart(server.RoleAPI)
	if harness.Scan[int](t, s.SQL(), `SELECT count(*) FROM steps WHERE mac = $1`, flashed.MAC.String()) == 0 {
		t.Fatal("no change is in mid-way")
	}
	before := readSite(t, s)

	restore(t, s, backUp(t, s))
	s.Start(server.RoleAPI)
	s.MustVerify()
	wantAsRecorded(t, before, readSite(t, s))
	for _, b := range s.Fleet.BMCs() {
		if b.Stats().PasswordChanges == 0 {
			continue // it is yet to be reached
		}
		login, err := s.RevealLogin(t.Context(), b.MAC.String(), "test")
		s.Must(err)
		if b.Password() != login.Password && b.Password() != login.PendingPassword {
			t.Errorf("the stored password of %s is not the one that it has", b.MAC)
		}
	}

	s.Restart()
	unseen.SetFaults(sim.Faults{})
	flashed.SetFaults(sim.Faults{})
	flashed.Return()
	awaitHardware(s)
}

func TestBackupFromBeforeRotationFindsTheUniquePasswords(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 2, LockoutReset: time.Second})
	s.Settings.Credentials.Cooldown.Duration = 2 * time.Second
	s.Begin()
	s.AwaitReady()
	old, ids := backUp(t, s), machineIDs(t, s)
	s.Settings.Credentials.Rotate = config.RotateUnique
	s.Restart()
	s.Await("every password is changed", func() bool { return s.Fleet.Stats().PasswordChanges == 6 })

	restore(t, s, old)
	s.Logger = s.Logger.WithOptions(zap.IncreaseLevel(zap.ErrorLevel)) // each reveal is a warning
	s.Start()
	for _, b := range s.Fleet.BMCs() {
		s.Await("its password is found again", func() bool {
			login, err := s.RevealLogin(t.Context(), b.MAC.String(), "test")
			s.Must(err)
			return login.Working && login.Password == b.Password()
		})
		wantBMCPassword(t, b, string(s.Key.Derive(b.MAC)), 1)
	}
	awaitHardware(s)
	if diff := cmp.Diff(ids, machineIDs(t, s)); diff != "" {
		t.Errorf("machine ids (-before +after):\n%s", diff)
	}
}

func TestBackupKnowsNoLaterLease(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	early, late := dhcpMAC(1), dhcpMAC(2)
	kept := r.lease(early, dhcpOOB)
	dump := backUp(t, r.Site)
	lost := r.lease(late, dhcpOOB)

	restore(t, r.Site, dump)
	r.Start(server.RoleDHCP)
	r.exchange(dhcpv4.MessageTypeAck, r.request(early, dhcpOOB, kept))
	r.exchange(dhcpv4.MessageTypeNak, r.request(late, dhcpOOB, lost))
	r.wantLease(dhcpMAC(3), dhcpOOB, lost) // loopback is not checked for a holder; TestAddressesInUse covers that
	if again := r.lease(late, dhcpOOB); again == lost || again == kept {
		t.Errorf("it was given %s, which another holds", again)
	}
}
