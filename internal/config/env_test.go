package config

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/pkg/inventory"
)

func TestVariablesOverride(t *testing.T) {
	text := noDHCP + "changes.racks = ['a1']\nlog.level = 'warn'\n" + edit(segment, ".a]", ".hall-2]")
	want := mustParse(t, text)
	want.DataDir = "elsewhere"
	want.Credentials.SitePassword = `a=b,"c"`
	want.DHCP.Shards, want.DHCP.RelayPort, want.DHCP.OfferTime = 8, 6768, Duration{time.Second}
	want.DHCP.DNSServers = []netip.Addr{netip.MustParseAddr("127.0.0.53"), netip.MustParseAddr("127.0.0.54")}
	want.DHCP.Interfaces = []string{"a,b"}
	want.Changes.Racks, want.Changes.Labels = []string{}, map[string]string{"hall": "2"}
	want.Init.Power = true
	want.SiteExplorer.DPUPolicy = inventory.PolicyIgnore
	n := want.Networks["hall-2"]
	n.MTU = 9000
	want.Networks["hall-2"] = n

	got := mustParse(t, text+"mtu = 'overridden, so never read'",
		"MUSTER_DATA_DIR=elsewhere", `MUSTER_CREDENTIALS_SITE_PASSWORD=a=b,"c"`, "MUSTER_LOG_LEVEL=",
		"MUSTER_DHCP_SHARDS=8", "MUSTER_DHCP_RELAY_PORT=6768", "MUSTER_DHCP_OFFER_TIME=1s",
		"MUSTER_DHCP_DNS_SERVERS=127.0.0.53, 127.0.0.54", `MUSTER_DHCP_INTERFACES=["a,b"]`,
		"MUSTER_CHANGES_RACKS=[]", `MUSTER_CHANGES_LABELS={ hall = "2" }`, "MUSTER_INIT_POWER=1",
		"MUSTER_SITE_EXPLORER_DPU_MODE=no_dpu", "MUSTER_NETWORKS_HALL_2_MTU=9000")
	if diff := cmp.Diff(want, got, sameConfig); diff != "" {
		t.Error(diff)
	}
}

func TestVariablesThatAreNoKeys(t *testing.T) {
	got := mustParse(t, noDHCP,
		"HOME=/", "MUSTER_SERVER=s", "MUSTER_TOKEN=t", "MUSTER_CA_FILE=c", "MUSTER_BMC_PASSWORD=p", "MUSTER_TEST_BACKEND=b",
		"MUSTER_SERVICE_HOST=127.0.0.1", "MUSTER_API_SERVICE_PORT_HTTP=80", "MUSTER_PORT=tcp://127.0.0.1:80",
		"MUSTER_NATS_PORT_4222_TCP_ADDR=127.0.0.1",
		"MUSTER_DHCP_RELAY_PORT=udp://127.0.0.1:67", // from a Service named muster-dhcp-relay
		"MUSTER_VERSION=1")
	if diff := cmp.Diff(mustParse(t, noDHCP), got, sameConfig); diff != "" {
		t.Error(diff)
	}
	if w := got.Warnings(); len(w) != 1 || !strings.HasPrefix(w[0], "MUSTER_VERSION: ") {
		t.Errorf("warnings: %q", w)
	}
}

func TestBadVariables(t *testing.T) {
	text := noDHCP + "pools.a-b = { type = 'ipv6', prefix = 'fd00::/64' }\npools.a_b = { type = 'ipv6', prefix = 'fd01::/64' }"
	for variable, want := range map[string]string{
		"MUSTER_DHCP_SHARDS=0":         "MUSTER_DHCP_SHARDS: dhcp.shards: must be at least 1",
		"MUSTER_DHCP_DNS_SERVERS=ns":   "MUSTER_DHCP_DNS_SERVERS: dhcp.dns_servers[0]: ",
		"MUSTER_CHANGES_RACKS=[a":      "MUSTER_CHANGES_RACKS: changes.racks: want a TOML list",
		"MUSTER_DATABSE_URL=x":         "did you mean MUSTER_DATABASE_URL?",
		"MUSTER_NETWORKS_NEW_MTU=1500": "but not add one",
		"MUSTER_POOLS_A_B_TYPE=ipv4":   "both pools.a-b.type and pools.a_b.type",
	} {
		if ps := problemsOf(t, text, variable); len(ps) != 1 || !strings.Contains(ps.Error(), want) {
			t.Errorf("%s gives %v, want ...%s...", variable, ps, want)
		}
	}
}
