package test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestBinaryFirstDay(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	bmcPort, relayPort := harness.FreePort(t), harness.FreePort(t)
	dhcp := sh.Configure(bmcPort, relayPort)
	sh.Run(1, "config init muster.toml").Complains("exists already")
	sh.Run(0, "config check muster.toml").Prints("is valid")

	// It may be started before there is anything to wait for.
	wait := sh.Start("wait --for ready")
	wait.AwaitLog("Waiting for the service")
	serve := sh.Serve()
	wait.AwaitLog("expected import")
	sh.Run(1, "serve --config muster.toml").Complains("address already in use")

	simulator := sh.Start(fmt.Sprintf("sim --hosts 4 --expected site.json --port %d --relay-port %d --dhcp-server %s",
		bmcPort, relayPort, dhcp))
	simulator.Await("it has started", func() bool { return simulator.Stdout.String() != "" })
	sh.Run(0, "expected import site.json --dry-run").Prints("Would add 4")
	sh.Run(1, "wait --timeout 1ms").Complains("inventory is empty")
	sh.Run(0, "expected import site.json").Prints("Added 4")
	wait.Exit(0)
	if wait.Stdout.String() != "All 4 expected are ready.\n" {
		t.Errorf("unexpected output: %s", wait)
	}

	machines := harness.Printed[client.Page[client.Machine]](sh.Run(0, "machines list -o json")).Items
	host := harness.Printed[client.Page[client.Machine]](sh.Run(0, "machines list --kind host -o json")).Items[0]
	if len(machines) != 12 || len(host.DPUIDs) != 2 {
		t.Fatalf("%d machines, and %d DPUs in a host; want 12 and 2", len(machines), len(host.DPUIDs))
	}
	for _, c := range []struct{ line, text, field string }{
		{"version", "muster dev", "version"},
		{"config init", "[networks.oob]", "config"},
		{"config check muster.toml --hosts 1000", "1000 hosts fit", "valid"},
		{"wait --for created", "All 4 expected are created", "total"},
		{"status", "init 12 0 0", "phases"},
		{"expected list", host.BMCMAC.String() + " host", "items"},
		{"expected import site.json --replace", "4 unchanged", "unchanged"},
		{"endpoints list", fmt.Sprint(host.BMCMAC, " ", host.BMCIP, " host"), "items"},
		{"endpoints show " + host.BMCIP.String(), "Model: PowerEdge R750", "report"},
		{"machines list", host.ID.String() + " host", "items"},
		{"machines show " + string(host.Serial), "DPU: " + host.DPUIDs[0].String(), "boot_mac"},
		{"racks list", "RACK", "items"},
		{"explain " + host.ID.String(), "State: ready", "timeline"},
		{"endpoints refresh " + host.BMCMAC.String(), "a probe is on its way", "macs"},
		{"endpoints clear-error " + host.BMCMAC.String(), "try again", "macs"},
	} {
		sh.Run(0, c.line).Prints(c.text)
		if asJSON := sh.Run(0, c.line+" -o json"); harness.Printed[jsonObject](asJSON)[c.field] == nil {
			t.Errorf("want the field %s: %s", c.field, asJSON)
		}
	}
	watch := sh.Start("status --watch")
	watch.Await("the status", func() bool { return strings.Contains(watch.Stdout.String(), "4 of 4 hosts") })
	feed := sh.Start("status --watch --interval 100ms -o json")
	feed.Await("a status on each of two lines", func() bool { return strings.Count(feed.Stdout.String(), "}\n{") > 0 })
	feed.Signal(syscall.SIGINT).Exit(0)

	sh.Run(1, "explain ..").Complains("nothing has")
	sh.Run(1, "credentials reveal ..").Complains("nothing has")
	sh.Run(1, "endpoints delete "+host.BMCMAC.String()).Complains("machines delete")
	sh.Run(2, "endpoints list --reason bored").Complains("not a reason")

	// The file's good entry must not be stored, nor the others removed.
	const entry = `{"bmc_mac_address": %q, "bmc_username": "root", "bmc_password": "secret", "chassis_serial_number": "SER%d"}`
	before := sh.Run(0, "expected list").Stdout.String()
	good := fmt.Sprintf(entry, "02:00:00:00:00:01", 1)
	sh.Write("bad.json", `{"expected_machines": [`+good+",\n"+fmt.Sprintf(entry, "no MAC", 2)+"]}")
	sh.Run(1, "expected import bad.json --replace").Complains("bad.json")
	sh.Run(1, "expected import missing.json").Complains("missing.json")
	if diff := cmp.Diff(before, sh.Run(0, "expected list").Stdout.String()); diff != "" {
		t.Errorf("a bad file changed the inventory:\n%s", diff)
	}

	sh.Write("more.json", `{"expected_machines": [`+good+"]}")
	sh.Run(0, "expected import more.json").Prints("Added 1")
	left := harness.Printed[client.Outstanding](sh.Run(1, "wait --timeout 1ms -o json"))
	if left.Total != 1 || left.Items[0].Reason != "awaiting_dhcp" {
		t.Errorf("outstanding: %+v, want the one that never came", left)
	}
	sh.Run(0, "status").Prints("awaiting_dhcp: 1 BMC " + reason.AwaitingDHCP.Meaning())
	watch.Await("the new straggler", func() bool {
		return strings.Contains(watch.Stdout.String(), "muster explain 02:00:00:00:00:01")
	})
	out := watch.Signal(syscall.SIGINT).Exit(0).Stdout.String()
	if strings.Count(out, "PROGRESS") != 1 || !strings.Contains(out, "dhcp 12/13") || strings.Contains(out, "\x1b") {
		t.Errorf("a pipe wants one table, and then plain lines: %s", watch)
	}
	sh.Run(0, "explain SER1").Prints("Next step: Check that the BMC has power")
	sh.Run(0, "machines delete "+host.ID.String()).Prints("deleted")

	simulator.Signal(syscall.SIGINT).Exit(0).Prints("Writes: 0. Failed logins: 0.")
	pid, socketDir := embeddedPostgres(sh, "muster-data")
	serve.Signal(syscall.SIGTERM).Exit(0).Complains("started")
	wantGone(sh, pid, socketDir)
	sh.Run(1, "status").Complains("no Muster answers")
}

func TestBinaryRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	for _, line := range []string{
		"nonsense", "help nonsense", "endpoints nonsense", "config nonsense", "status --nonsense", "status extra",
		"status -o yaml", "status --server ftp://127.0.0.1", "wait --server %", "wait --for lunch",
		"wait --timeout -1s", "wait --timeout soon", "explain", "explain a b", "endpoints refresh", "expected import",
		"machines list --kind toaster", "config check", "serve", "serve --config muster.toml --roles cook",
		"demo --dpus 9", "demo --hosts 0", "sim --hosts -1", "status --interval 0s", "wait --rack=",
		"endpoints delete --reason=", "machines delete --reason paused --rack= --yes",
		"endpoints refresh --reason bored", "machines reprocess --all --rack=", "completion tcsh",
	} {
		sh.Run(2, line).Complains("--help")
	}
	sh.Run(0, "help endpoints list").Prints("--reason")
}

func TestBinaryStartsNothingOnABadConfiguration(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Write("muster.toml", "data_dir = \"data\"\n[dhcp]\nshard = 4\n")
	sh.Run(1, "config check muster.toml").Complains("muster.toml:3")
	sh.Run(1, "serve --config muster.toml").Complains("muster.toml:3")
	if result := harness.Printed[jsonObject](sh.Run(1, "config check muster.toml -o json")); result["valid"] != false {
		t.Errorf("got %v, want it invalid", result)
	}
	sh.Must(os.Remove(filepath.Join(sh.Dir, "muster.toml")))
	wantEmpty(sh)
}

func TestBinaryWaitGivesUpOnASilentService(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	sh.Must(err)
	defer silent.Close()
	sh.Run(1, "wait --timeout 1ms --server "+silent.Addr().String()).Complains("timed out")
}

func TestBinaryFinishesAfterBeingKilled(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	fleet, err := sim.New(sim.Options{
		Hosts: 60, DPUs: 2, Latency: 10 * time.Millisecond, Retransmit: 500 * time.Millisecond,
	})
	sh.Must(err)
	defer fleet.Close()
	sh.WriteInventory(fleet)
	// These keep the ingestion from ending before the kill, and die with their claims held.
	slow := fleet.Hosts()[:5]
	for _, host := range slow {
		host.SetFaults(sim.Faults{Hang: true})
	}
	dhcp := sh.Configure(int(fleet.Port()), int(fleet.RelayPort()))
	serve := sh.Serve()
	sh.Run(0, "expected import site.json")
	sh.Must(fleet.Start(dhcp))
	serve.Await("some are explored", func() bool {
		return harness.Printed[client.Status](sh.Run(0, "status -o json")).Phases[inventory.PhaseExploration].Done > 0
	})
	leases := map[inventory.MAC]netip.Addr{}
	for _, b := range fleet.BMCs() {
		leases[b.MAC] = b.Addr()
	}
	serve.Signal(syscall.SIGKILL).Exit(-1)

	for _, host := range slow {
		host.SetFaults(sim.Faults{})
	}
	sh.Serve()
	sh.Run(0, "wait --timeout 2m").Prints("All 60 expected are ready")
	machines := map[inventory.MAC]client.Machine{}
	for _, m := range harness.Printed[client.Page[client.Machine]](sh.Run(0, "machines list -o json")).Items {
		machines[m.BMCMAC] = m
	}
	for _, b := range fleet.BMCs() {
		m := machines[b.MAC]
		if m.State != client.StateReady || leases[b.MAC].IsValid() && m.BMCIP != leases[b.MAC] {
			t.Errorf("%s is %q at %s, want ready at %s", b.MAC, m.State, m.BMCIP, leases[b.MAC])
		}
		for _, dpu := range b.DPUs {
			if machines[dpu.MAC].HostID != m.ID {
				t.Errorf("DPU %s is not in its host %s", dpu.MAC, b.MAC)
			}
		}
	}
}
