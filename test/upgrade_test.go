package test

import (
	"bytes"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

// firstRelease is the commit that released format 1 of the data folder, the key and recorded captures.
const firstRelease = "0cee8e5"

// buildRelease builds a released commit from the repository's history. A data folder cannot be kept
// as a file in its place, because it opens only with the version of PostgreSQL that wrote it.
func buildRelease(t *testing.T, commit string) string {
	dir := t.TempDir()
	archive := exec.CommandContext(t.Context(), "git", "-C", "..", "archive", commit)
	source, err := archive.Output()
	if err != nil {
		testenv.Unavailable(t, fmt.Errorf("this checkout lacks commit %s: %w", commit, err))
	}
	unpack := exec.CommandContext(t.Context(), "tar", "-x")
	unpack.Stdin = bytes.NewReader(source)
	// Without optimisation it compiles in half the time.
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w",
		"-gcflags=./...=-N -l -dwarf=false", "-o", "muster", "./cmd/muster")
	for _, step := range []*exec.Cmd{unpack, build} {
		step.Dir = dir
		if out, err := step.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step, err, out)
		}
	}
	return filepath.Join(dir, "muster")
}

// storedAnswers asks for what an upgrade must not change: the inventory, and all about one finished host.
func storedAnswers(sh *harness.Shell, host *sim.BMC) answers {
	questions := []string{"expected list"}
	for _, b := range append([]*sim.BMC{host}, host.DPUs...) {
		questions = append(questions, "machines show "+b.MAC.String(), "endpoints show "+b.MAC.String())
	}
	all := answers{}
	for _, question := range questions {
		all[question] = harness.Printed[jsonObject](sh.Run(0, question+" -o json"))
		dropAdvice(all[question])
	}
	return all
}

func TestUpgradeGoesOnWithTheDataFolderOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Binary = buildRelease(t, firstRelease)
	fleet, err := sim.New(sim.Options{Hosts: 3, DPUs: 1, FlashTime: 3 * time.Second, Retransmit: 500 * time.Millisecond})
	sh.Must(err)
	defer fleet.Close()
	// An iDRAC takes no image from the first release, so the flash is a DPU's.
	finished, flashing, late := fleet.Hosts()[0], fleet.Hosts()[1].DPUs[0], fleet.Hosts()[2]
	flashing.SetOldFirmware()
	flashing.SetFaults(sim.Faults{Unplugged: true})
	late.SetFaults(sim.Faults{Unplugged: true})

	dhcp := sh.Configure(int(fleet.Port()), int(fleet.RelayPort()))
	models, err := sim.WriteFirmware(sh.Dir)
	sh.Must(err)
	sh.Write("muster.toml", sh.Read("muster.toml")+models)
	sh.Set("MUSTER_CREDENTIALS_ROTATE", "unique")
	sh.Set("MUSTER_FIRMWARE_GLOBAL_AUTOUPDATE", true)
	sh.Set("MUSTER_FIRMWARE_GLOBAL_RUN_INTERVAL", "200ms")
	sh.Set("MUSTER_CHANGES_SETTLE_TIME", "200ms")
	sh.Set("MUSTER_SITE_EXPLORER_RETRY_INTERVAL", "100ms")
	sh.Set("MUSTER_SITE_EXPLORER_EXPLORATIONS_PER_RUN", 0)
	sh.WriteInventory(fleet)

	serve := sh.Serve()
	sh.Run(0, "expected import site.json")
	sh.Must(fleet.Start(dhcp))
	explain := func(b *sim.BMC) client.Explanation {
		return harness.Printed[client.Explanation](sh.Run(0, "explain -o json "+b.MAC.String()))
	}
	serve.Await("the first host is ready", func() bool { return explain(finished).State == client.StateReady })
	sh.Set("MUSTER_BMC_PASSWORD", finished.Password())
	url := "https://" + net.JoinHostPort(fmt.Sprint(explain(finished).IP), fmt.Sprint(fleet.Port()))
	recording := harness.Printed[struct{ Recording struct{ File string } }](
		sh.Run(0, "probe -o json --record captures --record-pause 0 --username "+finished.Username+" "+url)).Recording
	before := storedAnswers(sh, finished)
	flashing.SetFaults(sim.Faults{})
	serve.Await("a flash has begun", func() bool { return flashing.Stats().Flashes > 0 })
	serve.Signal(syscall.SIGTERM).Exit(0)

	sh.Binary = ""
	sh.Serve()
	wantAsRecorded(t, before, storedAnswers(sh, finished))
	late.SetFaults(sim.Faults{})
	sh.Run(0, "wait --timeout 2m").Prints("All 3 expected are ready")
	sh.Run(0, "wait --for accepted --timeout 2m") // the first host too, which the first release never inspected
	sh.Run(0, "verify")
	for _, b := range fleet.BMCs() {
		login := harness.Printed[jsonObject](sh.Run(0, "credentials reveal -o json "+b.MAC.String()))
		if login["password"] != b.Password() {
			t.Errorf("the password of %s is lost", b.MAC)
		}
		wantCount(t, "password changes of "+b.MAC.String(), b.Stats().PasswordChanges, 1)
	}
	if !flashing.FirmwareCurrent() {
		t.Errorf("the DPU that was in mid-flash runs %v", flashing.Firmware())
	}
	wantCount(t, "flashes", flashing.Stats().Flashes, 1)
	wantCount(t, "failed logins", fleet.Stats().FailedLogins, 0)

	replay := sh.Start(fmt.Sprintf("sim --replay %s --port 0 --relay-port 0 --dhcp-server 127.0.0.1:%d",
		recording.File, harness.FreePort(t)))
	replay.Await("it serves the recording", func() bool { return strings.HasPrefix(replay.Stdout.String(), "1 BMC ") })
}
