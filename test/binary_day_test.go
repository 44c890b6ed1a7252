package test

import (
	"bytes"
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
	"github.com/muster/muster/internal/operator/site"
	"github.com/muster/muster/pkg/inventory"
)

// configure writes the starting file, moves it to free ports, and returns the DHCP server's.
func (sh *shell) configure(bmcPort, relayPort int) netip.AddrPort {
	sh.run(0, "config init muster.toml").prints("Wrote muster.toml")
	api, dhcp := fmt.Sprint("127.0.0.1:", sh.freePort()), fmt.Sprint("127.0.0.1:", sh.freePort())
	sh.set("MUSTER_SERVER", api)
	sh.set("MUSTER_API_LISTEN", api)
	sh.set("MUSTER_DHCP_LISTEN", dhcp)
	sh.set("MUSTER_DHCP_RELAY_PORT", relayPort)
	sh.set("MUSTER_SITE_EXPLORER_OVERRIDE_TARGET_PORT", bmcPort)
	return netip.MustParseAddrPort(dhcp)
}

func (sh *shell) serve() *command {
	sh.t.Helper()
	serve := sh.start("serve --config muster.toml")
	serve.awaitLog("\tstarted\t")
	return serve
}

func TestBinaryFirstDay(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	bmcPort, relayPort := sh.freePort(), sh.freePort()
	dhcp := sh.configure(bmcPort, relayPort)
	sh.run(1, "config init muster.toml").complains("exists already")
	sh.run(0, "config check muster.toml").prints("is valid")

	// It may be started before there is anything to wait for.
	wait := sh.start("wait --for ready")
	wait.awaitLog("Waiting for the service")
	serve := sh.serve()
	wait.awaitLog("expected import")
	sh.run(1, "serve --config muster.toml").complains("address already in use")

	simulator := sh.start(fmt.Sprintf("sim --hosts 4 --expected site.json --port %d --relay-port %d --dhcp-server %s", bmcPort, relayPort, dhcp))
	simulator.await("it has started", func() bool { return simulator.stdout.String() != "" })
	sh.run(0, "expected import site.json --dry-run").prints("Would add 4")
	sh.run(1, "wait --timeout 1ms").complains("inventory is empty")
	sh.run(0, "expected import site.json").prints("Added 4")
	if wait.exit(0); wait.stdout.String() != "All 4 expected are ready.\n" {
		t.Errorf("unexpected output: %s", wait)
	}

	machines := printed[site.Page[site.Machine]](sh.run(0, "machines list -o json")).Items
	host := printed[site.Page[site.Machine]](sh.run(0, "machines list --kind host -o json")).Items[0]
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
		sh.run(0, c.line).prints(c.text)
		if asJSON := sh.run(0, c.line+" -o json"); printed[jsonObject](asJSON)[c.field] == nil {
			t.Errorf("want the field %s: %s", c.field, asJSON)
		}
	}
	watch := sh.start("status --watch")
	watch.await("the status", func() bool { return strings.Contains(watch.stdout.String(), "4 of 4 hosts") })
	feed := sh.start("status --watch --interval 100ms -o json")
	feed.await("a status on each of two lines", func() bool { return strings.Count(feed.stdout.String(), "}\n{") > 0 })
	feed.signal(syscall.SIGINT).exit(0)

	sh.run(1, "explain ..").complains("nothing has")
	sh.run(1, "credentials reveal ..").complains("nothing has")
	sh.run(1, "endpoints delete "+host.BMCMAC.String()).complains("machines delete")
	sh.run(2, "endpoints list --reason bored").complains("not a reason")

	// The file's good entry must not be stored, nor the others removed.
	const entry = `{"bmc_mac_address": %q, "bmc_username": "root", "bmc_password": "secret", "chassis_serial_number": "SER%d"}`
	before := sh.run(0, "expected list").stdout.String()
	good := fmt.Sprintf(entry, "02:00:00:00:00:01", 1)
	sh.write("bad.json", `{"expected_machines": [`+good+",\n"+fmt.Sprintf(entry, "no MAC", 2)+"]}")
	sh.run(1, "expected import bad.json --replace").complains("bad.json")
	sh.run(1, "expected import missing.json").complains("missing.json")
	if diff := cmp.Diff(before, sh.run(0, "expected list").stdout.String()); diff != "" {
		t.Errorf("a bad file changed the inventory:\n%s", diff)
	}

	sh.write("more.json", `{"expected_machines": [`+good+"]}")
	sh.run(0, "expected import more.json").prints("Added 1")
	if left := printed[site.Outstanding](sh.run(1, "wait --timeout 1ms -o json")); left.Total != 1 || left.Items[0].Reason != "awaiting_dhcp" {
		t.Errorf("outstanding: %+v, want the one that never came", left)
	}
	sh.run(0, "status").prints("awaiting_dhcp: 1 BMC " + reason.AwaitingDHCP.Meaning())
	watch.await("the new straggler", func() bool { return strings.Contains(watch.stdout.String(), "muster explain 02:00:00:00:00:01") })
	if out := watch.signal(syscall.SIGINT).exit(0).stdout.String(); strings.Count(out, "PROGRESS") != 1 || !strings.Contains(out, "dhcp 12/13") || strings.Contains(out, "\x1b") {
		t.Errorf("a pipe wants one table, and then plain lines: %s", watch)
	}
	sh.run(0, "explain SER1").prints("Next step: Check that the BMC has power")
	sh.run(0, "machines delete "+host.ID.String()).prints("deleted")

	simulator.signal(syscall.SIGINT).exit(0).prints("Writes: 0. Failed logins: 0.")
	pid, socketDir := sh.embeddedPostgres("muster-data")
	serve.signal(syscall.SIGTERM).exit(0).complains("started")
	sh.wantGone(pid, socketDir)
	sh.run(1, "status").complains("no Muster answers")
}

func TestBinaryRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for _, line := range []string{
		"nonsense", "help nonsense", "endpoints nonsense", "config nonsense", "status --nonsense", "status extra", "status -o yaml",
		"status --server ftp://127.0.0.1", "wait --server %", "wait --for lunch", "wait --timeout -1s", "wait --timeout soon",
		"explain", "explain a b", "endpoints refresh", "expected import", "machines list --kind toaster", "config check",
		"serve", "serve --config muster.toml --roles cook", "demo --dpus 9", "demo --hosts 0", "sim --hosts -1",
		"status --interval 0s", "wait --rack=", "endpoints delete --reason=", "machines delete --reason paused --rack= --yes",
		"endpoints refresh --reason bored", "machines reprocess --all --rack=", "completion tcsh",
	} {
		sh.run(2, line).complains("--help")
	}
	sh.run(0, "help endpoints list").prints("--reason")
}

func TestBinaryStartsNothingOnABadConfiguration(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("muster.toml", "data_dir = \"data\"\n[dhcp]\nshard = 4\n")
	sh.run(1, "config check muster.toml").complains("muster.toml:3")
	sh.run(1, "serve --config muster.toml").complains("muster.toml:3")
	if result := printed[jsonObject](sh.run(1, "config check muster.toml -o json")); result["valid"] != false {
		t.Errorf("got %v, want it invalid", result)
	}
	sh.must(os.Remove(filepath.Join(sh.dir, "muster.toml")))
	sh.wantEmpty()
}

func TestBinaryWaitGivesUpOnASilentService(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	sh.must(err)
	defer silent.Close()
	sh.run(1, "wait --timeout 1ms --server "+silent.Addr().String()).complains("timed out")
}

func TestBinaryFinishesAfterBeingKilled(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	fleet, err := sim.New(sim.Options{Hosts: 60, DPUs: 2, Latency: 10 * time.Millisecond, Retransmit: 500 * time.Millisecond})
	sh.must(err)
	defer fleet.Close()
	var file bytes.Buffer
	sh.must(fleet.WriteExpected(&file))
	sh.write("site.json", file.String())
	// These keep the ingestion from ending before the kill, and die with their claims held.
	slow := fleet.Hosts()[:5]
	for _, host := range slow {
		host.SetFaults(sim.Faults{Hang: true})
	}
	dhcp := sh.configure(int(fleet.Port()), int(fleet.RelayPort()))
	serve := sh.serve()
	sh.run(0, "expected import site.json")
	sh.must(fleet.Start(dhcp))
	serve.await("some are explored", func() bool {
		return printed[site.Status](sh.run(0, "status -o json")).Phases[inventory.PhaseExploration].Done > 0
	})
	leases := map[inventory.MAC]netip.Addr{}
	for _, b := range fleet.BMCs() {
		leases[b.MAC] = b.Addr()
	}
	serve.signal(syscall.SIGKILL).exit(-1)

	for _, host := range slow {
		host.SetFaults(sim.Faults{})
	}
	sh.serve()
	sh.run(0, "wait --timeout 2m").prints("All 60 expected are ready")
	machines := map[inventory.MAC]site.Machine{}
	for _, m := range printed[site.Page[site.Machine]](sh.run(0, "machines list -o json")).Items {
		machines[m.BMCMAC] = m
	}
	for _, b := range fleet.BMCs() {
		m := machines[b.MAC]
		if m.State != site.StateReady || leases[b.MAC].IsValid() && m.BMCIP != leases[b.MAC] {
			t.Errorf("%s is %q at %s, want ready at %s", b.MAC, m.State, m.BMCIP, leases[b.MAC])
		}
		for _, dpu := range b.DPUs {
			if machines[dpu.MAC].HostID != m.ID {
				t.Errorf("DPU %s is not in its host %s", dpu.MAC, b.MAC)
			}
		}
	}
}
