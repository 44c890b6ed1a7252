package parse

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/muster/muster/pkg/inventory"
)

func TestInterfacesOfEveryRoleAreKept(t *testing.T) {
	const ports = `[
		{"mac_address": "02:aa:00:00:00:10", "role": "host", "ip_allocation": "dynamic", "network_segment_type": 3, "primary": true},
		{"mac_address": "02:aa:00:00:00:11", "fixed_ip": "2001:db8::11"},
		{"mac_address": "02-AA-00-00-00-11", "fixed_ip": "127.65.0.11"},
		{"mac_address": "02:aa:00:00:00:20", "role": "dpu_os", "fixed_ip": "127.64.0.20", "primary": true},
		{"mac_address": "02:aa:00:00:00:21", "role": "DpuBmc", "ip_allocation": "fixed", "fixed_ip": "127.64.0.21"},
		{"mac_address": "02:aa:00:00:00:22", "role": "dpu_bmc", "ip_allocation": "retained", "network_segment_type": "underlay"},
		{"mac_address": "02:AA:00:00:00:01", "role": "host_bmc", "fixed_ip": "127.64.0.9"}]`
	mac := func(last byte) inventory.MAC { return inventory.MAC{0x02, 0xaa, 0, 0, 0, last} }
	want := []inventory.ExpectedNIC{
		{MAC: mac(0x10), Primary: true},
		{MAC: mac(0x11), FixedIP: netip.MustParseAddr("127.65.0.11")},
		{MAC: mac(0x20), FixedIP: netip.MustParseAddr("127.64.0.20"), DPUOS: true},
		{MAC: mac(0x21), FixedIP: netip.MustParseAddr("127.64.0.21"), BMC: true},
		{MAC: mac(0x22), BMC: true},
	}
	for _, key := range []string{"interfaces", "host_nics"} {
		file := mustParse(t, with(`"`+key+`": `+ports))
		entry := file.Entries[0]
		if diff := cmp.Diff(want, entry.NICs, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
		if entry.BMCIP != netip.MustParseAddr("127.64.0.9") {
			t.Errorf("%s: the BMC's address is %s", key, entry.BMCIP)
		}
		warnings := strings.Join(file.Warnings, "\n")
		if !strings.Contains(warnings, "IPv4 only") || !strings.Contains(warnings, "is not enforced") {
			t.Errorf("%s: the warnings are %s", key, warnings)
		}
	}
}

func TestTheEntrysOwnAddressWinsOverItsBMCInterface(t *testing.T) {
	const ownBMC = `"interfaces": [{"mac_address": "02:aa:00:00:00:01", "role": "host_bmc", "fixed_ip": "127.64.0.9"}], `
	for keys, want := range map[string]netip.Addr{
		`"bmc_ip_address": "127.64.0.7"`: netip.MustParseAddr("127.64.0.7"),
		`"bmc_ip_address": null`:         netip.MustParseAddr("127.64.0.9"),
		`"bmc_ip_allocation": "Fixed"`:   netip.MustParseAddr("127.64.0.9"),
		`"bmc_ip_allocation": "Dynamic"`: {},
	} {
		if got := mustParse(t, with(ownBMC+keys)).Entries[0].BMCIP; got != want {
			t.Errorf("%s gives %s, want %s", keys, got, want)
		}
	}
}

func TestInterfacesThatContradictThemselvesAreRefused(t *testing.T) {
	const port = `{"mac_address": "02:aa:00:00:00:10"`
	const ownBMC = `{"mac_address": "02:aa:00:00:00:01", "role": "host_bmc"}`
	for list, want := range map[string]string{
		port + `, "role": "gpu"}]`:                                        "is not a role",
		port + `, "role": "host_bmc"}]`:                                   "must be the entry's bmc_mac_address",
		port + `, "ip_allocation": "fixed"}]`:                             "no address is given",
		port + `, "ip_allocation": "dynamic", "fixed_ip": "127.64.0.9"}]`: "keep one of the two",
		port + `, "ip_allocation": "static"}]`:                            "not a way to allocate",
		port + `, "network_segment_type": 4}]`:                            "not a type of segment",
		port + `}, ` + port + `}]`:                                        "is also the",
		port + `}], "host_nics": [{"mac_address": "02:aa:00:00:00:11"}]`:  "another name for",
		ownBMC + `, ` + ownBMC + `]`:                                      "the host's BMC already",
	} {
		problems := problemsOf(t, with(`"interfaces": [`+list))
		if len(problems) != 1 || !strings.Contains(problems[0].Cause, want) {
			t.Errorf("%s gives %v, want %q", list, problems, want)
		}
	}
}

func TestPoliciesInJSONHaveNICosMeanings(t *testing.T) {
	for value, want := range map[string]inventory.DPUPolicy{
		`0`: "", `1`: "", `"manage"`: "", `"Manage"`: "", `"Unspecified"`: "",
		`2`: inventory.PolicyNIC, `"use_as_nic"`: inventory.PolicyNIC, `"use-as-nic"`: inventory.PolicyNIC,
		`3`:         inventory.PolicyIgnore,
		`"require"`: inventory.PolicyManage,
	} {
		for _, key := range []string{`"dpu_mode": `, `"dpu_policy": `} {
			if got := mustParse(t, with(key+value)).Entries[0].DPUPolicy; got != want {
				t.Errorf("%s%s gives %q, want %q", key, value, got, want)
			}
		}
	}
	if problems := problemsOf(t, with(`"dpu_mode": 4`)); !strings.Contains(problems[0].Cause, "not a DPU policy") {
		t.Errorf("4 gives %v", problems)
	}
}
