package test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/adopt"
	"github.com/muster/muster/internal/operator/discover"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/capturetest"
	"github.com/muster/muster/test/harness/testenv"
)

// labServer is the tree of a plain server by a made-up vendor, with the standard's resources and no more.
func labServer(vendor, account string, showsMAC bool) capture.Tree {
	const root, healthy = "/redfish/v1", `"Status": {"State": "Enabled", "Health": "OK"}`
	link := func(path string) string { return fmt.Sprintf(`{"@odata.id": %q}`, root+path) }
	tree := capture.Tree{}
	add := func(path, format string, args ...any) {
		tree[root+path] = json.RawMessage(fmt.Sprintf(`{"@odata.id": %q, %s}`, root+path, fmt.Sprintf(format, args...)))
	}
	only := func(collection, format string, args ...any) {
		add(collection, `"Members": [%s]`, link(collection+"/1"))
		add(collection+"/1", `"Id": "1", `+format, args...)
	}
	add("", `"RedfishVersion": "1.8.0", "Vendor": %q, "Systems": %s, "Chassis": %s, "Managers": %s, "AccountService": %s`,
		vendor, link("/Systems"), link("/Chassis"), link("/Managers"), link("/AccountService"))
	add("/AccountService", `"Accounts": %s`, link("/AccountService/Accounts"))
	only("/AccountService/Accounts", `"UserName": %q`, account)
	only("/Chassis", `"ChassisType": "RackMount", "Manufacturer": %q`, vendor)
	only("/Systems", `"Manufacturer": %q, "Model": "%[1]s 1U", "SerialNumber": "LAB4471920", "PowerState": "On",
		%s, "EthernetInterfaces": %s, "Processors": %s, "Memory": %s`,
		vendor, healthy, link("/Systems/1/EthernetInterfaces"), link("/Systems/1/Processors"), link("/Systems/1/Memory"))
	only("/Systems/1/Processors", `"ProcessorType": "CPU", "Socket": "CPU 1", %s`, healthy)
	only("/Systems/1/Memory", `"MemoryType": "DRAM", "DeviceLocator": "DIMM 1", "CapacityMiB": 32768, %s`, healthy)
	only("/Systems/1/EthernetInterfaces", `"MACAddress": "00:00:5e:00:53:02", "LinkStatus": "LinkUp"`)
	only("/Managers", `"ManagerType": "BMC", "FirmwareVersion": "2.1", "EthernetInterfaces": %s`,
		link("/Managers/1/EthernetInterfaces"))
	if showsMAC {
		only("/Managers/1/EthernetInterfaces", `"MACAddress": "00:00:5e:00:53:01"`)
	} else {
		only("/Managers/1/EthernetInterfaces", `"LinkStatus": "LinkUp"`)
	}
	return tree
}

// labAddresses gives the BMCs static addresses in 127.64.9.0/25, with gaps.
func labAddresses(bmcs ...*sim.BMC) {
	for i, b := range bmcs {
		b.SetAddr(netip.AddrFrom4([4]byte{127, 64, 9, byte(3 + 3*i)}))
	}
}

type labResult struct {
	Items  []adopt.Item
	Counts map[adopt.Outcome]int
}

func labFleet(t *testing.T, servers int) *sim.Fleet {
	opts := sim.Options{
		Replay: []sim.Replay{
			{Host: labServer("Alder", "admin", true), Count: 4}, {Host: labServer("Birch", "ADMIN", true), Count: 4},
		},
	}
	t.Run("captures", func(t *testing.T) { // which skips where there are none
		for _, name := range []string{
			"lenovo-sr670v2", "gigabyte-h262", "supermicro-x10", "nvidia-gh200", "dmtf-rackmount1",
		} {
			opts.Replay = append(opts.Replay, sim.Replay{Host: capturetest.Load(t, name), Count: 4})
		}
	})
	opts.Hosts = servers - 4*len(opts.Replay)
	fleet, err := sim.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = fleet.Close() })
	labAddresses(fleet.BMCs()...)
	for _, b := range fleet.BMCs() {
		b.SetPassword("lab-" + b.Username)
	}
	return fleet
}

func TestBinaryLabFromDiscoverToExport(t *testing.T) {
	t.Parallel()
	const servers = 40
	fleet, sh := labFleet(t, servers), harness.NewShell(t)
	byIP := map[netip.Addr]*sim.BMC{}
	for _, b := range fleet.BMCs() {
		byIP[b.Addr()] = b
	}

	// No service runs yet.
	scan := fmt.Sprint("discover 127.64.9.0/25 --rate 500 --port ", fleet.Port())
	sh.Run(2, "discover").Complains("at least 1 arg")
	sh.Run(2, fmt.Sprint("discover 127.64.0.0/16 --port ", fleet.Port())).Complains("--large")
	sh.Run(0, scan).Prints(fmt.Sprint(fleet.Hosts()[0].Addr(), " Dell"))
	found := sh.Run(0, scan+" -o json")
	finds := harness.Printed[discover.Result](found)
	if stats := fleet.Stats(); len(finds.Items) != servers || len(finds.Others) > 0 || finds.Scanned != 128 ||
		stats.Requests != 2*servers || stats.FailedLogins > 0 {
		t.Fatalf("want %d finds, at one request each in each scan; the fleet counts %+v: %s", servers, stats, found)
	}

	api := fmt.Sprint("127.0.0.1:", harness.FreePort(t))
	sh.Set("MUSTER_SERVER", api)
	sh.Set("MUSTER_API_LISTEN", api)
	sh.Set("MUSTER_DATABASE_URL", testenv.Database(t))
	sh.Write("key", strings.Repeat("0123456789abcdef", 4))
	sh.Set("MUSTER_CREDENTIALS_KEY_FILE", "key")
	sh.Write("muster.toml",
		fmt.Sprintf("[dhcp]\nenabled = false\n\n[site_explorer]\noverride_target_port = %d\n", fleet.Port()))
	sh.Serve()

	sh.Typed = found.Stdout.String()
	sh.Set("MUSTER_BMC_PASSWORD", "lab-root")
	const dells = "expected adopt - --vendor dell --username root --rack bench"
	sh.Run(0, dells+" --dry-run").Prints("Would adopt")
	entries := harness.Printed[client.Page[inventory.Expected]](sh.Run(0, "expected list -o json")).Items
	if len(entries) > 0 {
		t.Fatalf("a dry run added %v", entries)
	}
	first := sh.Run(0, dells+" -o json")
	adopted := harness.Printed[labResult](first).Counts[adopt.Adopted]
	// Each login goes to the finds that the operator picks for it, and those that are done are skipped.
	byAccount := map[string][]discover.Find{}
	for _, f := range finds.Items {
		byAccount[byIP[f.IP].Username] = append(byAccount[byIP[f.IP].Username], f)
	}
	for account, chosen := range byAccount {
		list, err := json.Marshal(chosen)
		sh.Must(err)
		sh.Typed = string(list)
		sh.Set("MUSTER_BMC_PASSWORD", "lab-"+account)
		adopted += harness.Printed[labResult](sh.Run(0,
			"expected adopt - -o json --rack bench --username "+account)).Counts[adopt.Adopted]
	}
	sh.Typed = ""
	if adopted != servers {
		t.Fatalf("%d were adopted, want %d", adopted, servers)
	}

	wait := sh.Run(0, "wait --for ready --timeout 2m")
	if !strings.Contains(wait.Stdout.String(), "All 40 expected are ready") {
		t.Fatalf("unexpected output: %s", wait)
	}
	sh.Run(0, "expected compare").Prints("What was found is what was expected.")
	sh.Run(0, "verify")
	machines := harness.Printed[client.Page[client.Machine]](sh.Run(0, "machines list -o json")).Items
	var vendors []string
	for _, m := range machines {
		// Every serial in a simulated machine ends in its own seven characters, whichever board stands for it.
		b := byIP[m.BMCIP]
		if b == nil || m.BMCMAC != b.MAC || !strings.HasSuffix(string(m.Serial), b.Serial[max(len(b.Serial)-7, 0):]) ||
			m.Rack != "bench" {
			t.Errorf("%+v is not the machine at that address", m)
		}
		vendors = append(vendors, m.Vendor)
	}
	slices.Sort(vendors)
	vendors = slices.Compact(vendors)
	if len(machines) != servers || len(vendors) < 3 {
		t.Errorf("%d machines, by %q", len(machines), vendors)
	}
	t.Logf("vendors: %q", vendors)
	labCheckExports(sh, byIP)
	if stats := fleet.Stats(); stats.FailedLogins > 0 || stats.Writes > 0 {
		t.Errorf("want no failed login and no write: %+v", stats)
	}
}

func labCheckExports(sh *harness.Shell, byIP map[netip.Addr]*sim.BMC) {
	t := sh.T
	want := map[string]string{}
	for ip, b := range byIP {
		want[ip.String()] = fmt.Sprint(b.MAC, " ", b.Username, " ", b.Password())
	}
	check := func(format string, rows []map[string]any) {
		got := map[string]string{}
		for _, row := range rows {
			got[fmt.Sprint(row["bmc_ip"])] = fmt.Sprint(row["bmc_mac"], " ", row["bmc_username"], " ", row["bmc_password"])
		}
		if diff := cmp.Diff(want, got); diff != "" || len(rows) != len(want) {
			t.Errorf("%s has %d rows; -want +got:\n%s", format, len(rows), diff)
		}
	}
	check("json", harness.Printed[struct{ Items []map[string]any }](sh.Run(0, "export json --secrets --strict")).Items)

	type group struct{ Hosts map[string]map[string]any }
	check("ansible", slices.Collect(maps.Values(harness.Printed[struct{ All group }](sh.Run(0,
		"export ansible --secrets --strict -o json")).All.Hosts)))

	sheet, err := csv.NewReader(strings.NewReader(sh.Run(0, "export csv --secrets --strict").Stdout.String())).ReadAll()
	sh.Must(err)
	var rows []map[string]any
	for _, record := range sheet[1:] {
		row := map[string]any{}
		for i, value := range record {
			row[sheet[0][i]] = value
		}
		rows = append(rows, row)
	}
	check("csv", rows)

	// Metal3 needs a boot MAC, which not every BMC shows. Each host is in the file, or else named.
	metal3 := sh.Run(0, "export metal3 --secrets")
	written := 0
	for ip, b := range byIP {
		in := strings.Contains(metal3.Stdout.String(), "://"+ip.String()+":")
		if named := strings.Contains(metal3.Stderr.String(), "("+b.MAC.String()+"): "); in == named {
			t.Errorf("%s: written is %v, and left out is %v: %s", b.MAC, in, named, &metal3.Stderr)
		}
		if in {
			written++
		}
	}
	t.Logf("Metal3 has %d hosts:\n%s", written, &metal3.Stderr)
	if written < 8 {
		t.Errorf("want at least the servers that have one port with link: %s", metal3)
	}
}
