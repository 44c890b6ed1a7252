package config

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	segment   = "[networks.a]\ntype = 'underlay'\nprefix = '127.64.0.0/24'\ngateway = '127.64.0.1'\n"
	model     = "[host_models.m]\nvendor = 'Dell'\nmodel = 'M'\n"
	component = model + "[host_models.m.components.bmc]\ncurrent_version_reported_as = 'BMC'\n"
	images    = "host_models.m.components.bmc.known_firmware"
	updating  = "firmware_global.autoupdate = true\n"
)

func edit(text, old, replacement string) string { return strings.Replace(text, old, replacement, 1) }

// Each file has one fault, which must give one problem and no echoes.
func TestOneProblem(t *testing.T) {
	for _, tt := range []struct{ text, key, cause string }{
		{"data_dir = ''", "data_dir", "empty"},
		{`data_dir = "C:\new"`, "data_dir", "single quotes"},
		{"log = 3", "log", "want a table"},
		{"log.level = 'loud'", "log.level", "debug, info"},
		{"log.levle = 'info'", "log.levle", "did you mean level?"},
		{"log.data_dir = 'x'", "log.data_dir", "above the first table"},
		{"api.shards = 2", "api.shards", "did you mean dhcp.shards?"},
		{"api.colour = 2", "api.colour", "one of listen, token_file"},
		{"[site-explorer]", "site-explorer", "did you mean site_explorer?"},
		{"database.max_connections = 1", "database.max_connections", "at least 2"},
		{"database.url = 'postgres://db/m'", "credentials.key_file", "required"},
		{"database.url = 'mysql://db/m'\ncredentials.key_file = 'k'", "database.url", "postgres://"},
		{"nats.url = 'nats://a, http://b'", "nats.url", "nats://"},
		{"nats.replicas = 3", "nats.replicas", "single server"},
		{"nats.ca_file = 'ca.pem'", "nats.ca_file", "needs nats.url"},
		{"nats = { url = 'a', cert_file = 'c' }", "nats.cert_file", "needs nats.key_file"},
		{"nats = { url = 'a', key_file = 'k' }", "nats.key_file", "needs nats.cert_file"},
		{"credentials.rotate = 'site'", "credentials.rotate", "site_password_file"},
		{"credentials.site_password_on_unclaimed_dpus = true", "credentials.site_password_on_unclaimed_dpus", "needs"},
		{"credentials = { rotate = 'site', site_password_file = 'absent' }", "credentials.site_password_file", "absent"},
		{"credentials = { site_password = 'a', site_password_file = 'b' }", "credentials.site_password_file", "keep one"},
		{"api.read_token_file = 'r'", "api.read_token_file", "needs api.token_file"},
		{"api.tls_cert_file = 'c'", "api.tls_cert_file", "needs api.tls_key_file"},
		{"api.tls_key_file = 'k'", "api.tls_key_file", "needs api.tls_cert_file"},
		{"api.listen = ':8080'", "api.listen", "token_file"},
		{"api.listen = 'muster.example:8080'", "api.listen", "token_file"},
		{"api.listen = '127.0.0.1'", "api.listen", "port"},
		{"api.listen = '127.0.0.256:80'", "api.listen", "host"},
		{"dhcp.listen = '[::1]:67'", "dhcp.listen", "IPv4"},
		{"dhcp.server_address = '0.0.0.0'", "dhcp.server_address", "single host"},
		{"dhcp.server_address = '::1'", "dhcp.server_address", "IPv4"},
		{"dhcp.relay_port = 70000", "dhcp.relay_port", "16 bits"},
		{"dhcp.relay_port = 0", "dhcp.relay_port", "at least 1"},
		{"dhcp.shards = 1.5", "dhcp.shards", "whole number"},
		{"dhcp.lease_time = 3600", "dhcp.lease_time", "unit"},
		{"dhcp.lease_time = '10ms'", "dhcp.lease_time", "a second"},
		{"dhcp.dns_servers = '127.0.0.1'", "dhcp.dns_servers", "list"},
		{"dhcp.dns_servers = ['127.0.0.1', 'ns']", "dhcp.dns_servers[1]", "IPv4"},
		{"dhcp.ntp_servers = ['']", "dhcp.ntp_servers[0]", "blank"},
		{"dhcp.interfaces = ['a', 'a']", "dhcp.interfaces[1]", "twice"},
		{"dhcp.domain = 'a b'", "dhcp.domain", "domain name"},
		{"pipeline.batch_size = 1025", "pipeline.batch_size", "at most 1024"},
		{"site_explorer.run_interval = '-1s'", "site_explorer.run_interval", "longer than zero"},
		{"site_explorer.bmc_proxy = ':1'", "site_explorer.bmc_proxy", "host"},
		{"site_explorer.dpu_mode = 'both'", "site_explorer.dpu_mode", "DPU policy"},
		{"site_explorer.allocate_secondary_vtep_ip = true", "site_explorer.allocate_secondary_vtep_ip", "pools.secondary-vtep-ip"},
		{"init.power = 'maybe'", "init.power", "true or false"},
		{"init.wait_for_dhcp = true", "init.wait_for_dhcp", "dhcp.enabled"},
		{"changes.power_on_interval = '-1s'", "changes.power_on_interval", "negative"},

		{edit(segment, "type = 'underlay'", ""), "networks.a.type", "required"},
		{edit(segment, "gateway", "gatway"), "networks.a.gatway", "did you mean gateway?"},
		{edit(segment, "0/24", "9/24"), "networks.a.prefix", "did you mean 127.64.0.0/24?"},
		{edit(segment, "/24", "/31"), "networks.a.prefix", "no room"},
		{edit(segment, "127.64.0.0/24", "fd00::/64"), "networks.a.prefix", "IPv4"},
		{edit(segment, "127.64.0.0/24", "0.0.0.0/0"), "networks.a.prefix", "no host can use"},
		{edit(segment, "0.1'", "1.1'"), "networks.a.gateway", "outside"},
		{edit(segment, "0.1'", "0.255'"), "networks.a.gateway", "broadcast"},
		{edit(segment, ".a]", ".'']"), `networks.""`, "blank"},
		{segment + "reserve_first = 255", "networks.a.reserve_first", "no address"},
		{segment + "mtu = 100", "networks.a.mtu", "at least 576"},
		{segment + "boot_files.x86_64_http = 'ipxe.efi'", "networks.a.boot_files.x86_64_http", "http://"},
		{segment + edit(edit(segment, ".a]", ".b]"), "/24", "/25"), "networks.b.prefix", "overlaps networks.a.prefix"},

		{segment + "[pools.lo-ip]\ntype = 'ipv4'\nprefix = '127.64.0.128/25'", "pools.lo-ip.prefix", "overlaps networks.a"},
		{segment + "[pools.lo-ip]\ntype = 'ipv4'\nranges = [{ start = '127.64.0.255', end = '127.64.1.9' }]", "pools.lo-ip.ranges[0]", "overlaps"},
		{"pools.lo-ip = { type = 'integer' }", "pools.lo-ip.type", `must be "ipv4"`},
		{"pools.lo-ip = { type = 'ipv4' }", "pools.lo-ip.ranges", "needs"},
		{"pools.lo-ip = { type = 'ipv4', prefix = 'fd00::/64' }", "pools.lo-ip.prefix", "not a prefix"},
		{"pools.lo-ip = { type = 'ipv4', ranges = [{ start = 1, end = '127.0.0.9' }] }", "pools.lo-ip.ranges[0].start", "IPv4"},
		{"pools.fnn-asn = { type = 'integer', prefix = '127.0.0.0/24' }", "pools.fnn-asn.prefix", "takes ranges"},
		{"pools.fnn-asn = { type = 'integer', ranges = [{ start = 9, end = 1 }] }", "pools.fnn-asn.ranges[0].end", "before"},
		{"pools.fnn-asn = { type = 'integer', ranges = [{ start = 1, end = 4294967296 }] }", "pools.fnn-asn.ranges", "AS number"},
		{"pools.vni = { type = 'integer', ranges = [{ start = 1, end = 5 }, { start = 5, end = 9 }] }", "pools.vni.ranges[1]", "overlaps"},
		{"pools.v6 = { type = 'ipv6prefix', prefix = 'fd00::/48' }", "pools.v6.delegate_prefix_len", "at least 1"},
		{"pools.v6 = { type = 'ipv6', ranges = [{ start = 'fd00::9', end = 'fd00::1' }] }", "pools.v6.ranges[0]", "order"},

		{edit(model, "vendor = 'Dell'", ""), "host_models.m.vendor", "required"},
		{model + "[host_models.n]\nvendor = 'Dell Inc.'\nmodel = 'm'", "host_models.n.model", "host_models.m is for the same"},
		{model + "dpu_count = -1", "host_models.m.dpu_count", "at least 0"},
		{model + "bios.Ratio = 1.5", "host_models.m.bios.Ratio", "whole number"},
		{model + "bios.Nic.1 = 'On'", "host_models.m.bios.Nic", "quotes"},
		{model + "ordering = ['bios']", "host_models.m.ordering[0]", "want one of bmc, uefi"},
		{edit(component, ".bmc]", ".BMC]"), "host_models.m.components.BMC", "did you mean bmc?"},
		{edit(component, "'BMC'", "'('"), "host_models.m.components.bmc.current_version_reported_as", "missing closing"},
		{component + "known_firmware = [{ version = 7.10 }]", images + "[0].version", "in quotes"},
		{component + "known_firmware = [{ version = '1' }, { version = '1' }]", images + "[1].version", "twice"},
		{component + "known_firmware = [{ version = '1', default = true }, { version = '2', default = true }]", images + "[1].default", "already"},
		{component + "known_firmware = [{ version = '1', filename = 'f' }]", images + "[0].checksum", "required"},
		{component + "known_firmware = [{ version = '1', checksum = 'xyz' }]", images + "[0].checksum", "hex"},
		{updating + component + "known_firmware = [{ version = '1', filename = 'f', checksum = 'abcd' }]", images + "[0].checksum", "4 digits"},
		{updating + component + "known_firmware = [{ version = '1' }]", images + "[0].filename", "filename or a url"},
		{updating + component + "preingest_upgrade_when_below = '2'", images, "default = true"},

		{"site_explorer.create_machines = false", "site_explorer.create_machines", "default_pause_ingestion_and_poweron"},
		{"site_explorer.enabled = false", "site_explorer.enabled", "--roles"},
		{"site_explorer.create_switches = []", "site_explorer.create_switches", "not supported"},
		{"site_explorer = { dpu_mode = 'no_dpu', dpu_policy = 'auto' }", "site_explorer.dpu_mode", "keep one"},
		{"machine_state_controller.controller.max_concurrency = -1", "machine_state_controller.controller.max_concurrency", "at least 0"},
		{"machine_state_controller.controller.max_concurency = 9", "machine_state_controller.controller.max_concurency", "did you mean max_concurrency?"},
		{component + "known_firmware = [{ version = '1', script = 'up.sh' }]", images + "[0].script", "no update script"},
		{component + "known_firmware = [{ version = '1', pre_update_resets = true }]", images + "[0].pre_update_resets", "reset"},
		{updating + component + "known_firmware = [{ version = '1', filenames = ['a', 'b'] }]", images + "[0].filenames", "chain"},

		{"log.level = info", "log.level", "need quotes"},
		{"log.level = “info”", "log.level", "curly"},
		{"log.level\u00a0= 'info'", "", "no-break"},
		{`data_dir = "C:\muster"`, "data_dir", "single quotes"},
		{"data_dir = 'a'\ndata_dir = 'b'", "data_dir", "already"},
		{"# caf\xe9", "", "UTF-8"},
	} {
		ps := problemsOf(t, noDHCP+tt.text)
		if len(ps) != 1 || ps[0].Key != tt.key || !strings.Contains(ps[0].Cause, tt.cause) {
			t.Errorf("%s\ngives:\n%v\nwant only %s: ...%s...", tt.text, ps, tt.key, tt.cause)
		}
	}
}

func TestAllProblemsComeWithTheirLines(t *testing.T) {
	ps := problemsOf(t, `[dhcp]
shards = "many"
dns_servers = [
  "127.0.0.1",
  "ns",
]
[pools.fnn-asn]
type = "integer"
[[pools.fnn-asn.ranges]]
start = 1
end = 2
[[pools.fnn-asn.ranges]]
start = 3
end = "x"
`, "MUSTER_LOG_LEVEL=loud")
	want := []string{
		`MUSTER_LOG_LEVEL: log.level: "loud" is not one of debug, info, warn, error`,
		`m.toml: networks: DHCP needs a [networks.NAME] table with type = "underlay" for the BMCs; or set dhcp.enabled = false`,
		`m.toml:1: dhcp.server_address: is required: the address at which clients reach this server; or set dhcp.enabled = false`,
		`m.toml:2: dhcp.shards: want a whole number, not text`,
		`m.toml:5: dhcp.dns_servers[1]: "ns" is not an IPv4 address`,
		`m.toml:14: pools.fnn-asn.ranges[1].end: "x" is not a whole number of 0 or more`,
	}
	if diff := cmp.Diff(want, strings.Split(ps.Error(), "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestProblemsShowNoPassword(t *testing.T) {
	for _, text := range []string{
		"credentials.site_password = §§§",
		`credentials.site_password = "a"§§§"`,
		`credentials.site_password = "a\§§§"`,
		`credentials.site_password = "§§§\n"`,
		"credentials.site_password = ['§§§']",
		"credentials.site_pasword = '§§§'",
		"database.url = 'mysql://u:§§§@db'",
		"nats.url = 'nats://u:§§§%@nats'",
		"site_explorer.bmc_proxy = 'u:§§§@proxy:1'",
		component + "known_firmware = [{ version = '1', url = 'gopher://u:§§§@h' }]",
	} {
		if got := problemsOf(t, noDHCP+text).Error(); strings.Contains(got, "§") || strings.Contains(got, "00A7") {
			t.Errorf("%s\ngives %s", text, got)
		}
	}
}

func TestOneWarning(t *testing.T) {
	for text, want := range map[string]string{
		"database.url = 'host=db user=m'\ncredentials.key_file = 'k'": "m.toml:2: database.url: without nats.url",
		"credentials.cooldown = '5s'":                                 "lock the account",
		"credentials.site_password = 'pw '":                           "space",
		"site_explorer.machines_created_per_run = 4":                  "4 hosts per 2m0s",
		"init.apply_bios = true":                                      "sets nothing",
		"init.poll_interval = '1h'":                                   "late",
		updating:                                                      "updates nothing",
		"dhcp.listen = '127.0.0.1:67'\ndhcp.interfaces = ['lo']":      "broadcasts",
		"dhcp.server_address = '127.64.0.2'\n" + segment:              "127.64.0.2 is among",
		segment + "boot_files.bios = 'pxe'":                           "next_server",
		segment + "external_dhcp = true\nboot_files.ipxe = 'x'":       "no effect",
		"pools.lo_ip = { type = 'ipv4', prefix = '127.0.0.0/24' }":    "did you mean lo-ip?",
		edit(model, "Dell", "Del"):                                    "did you mean Dell?",

		segment + "[pools.vpc-dpu-lo]\ntype = 'ipv4'\nprefix = '127.64.0.0/24'":                        "nothing draws",
		component + "known_firmware = [{ version = '1', filename = 'f', checksum = 'abcd' }]":          "4 digits",
		"pools.fnn-asn = { type = 'integer', ranges = [{ start = 1, end = 2, auto_assign = false }] }": "no value",
	} {
		if got := mustParse(t, noDHCP+text).Warnings(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s\nwarns %q, want only ...%s...", text, got, want)
		}
	}
}

func TestAccepted(t *testing.T) {
	for _, text := range []string{
		"api.listen = 'localhost:0'",
		"api.listen = '[::1]:8080'",
		"api = { listen = ':8080', token_file = 't' }",
		"dhcp.listen = '127.0.0.1:0'",
		"changes.power_on_interval = 0",
		"site_explorer.explorations_per_run = 0",
		"nats = { url = 'a:4222, tls://u:p@b', replicas = 3 }",
		segment + "reserve_first = 254",
		component + "preingest_upgrade_when_below = '2'",
	} {
		if got := mustParse(t, noDHCP+text).Warnings(); len(got) > 0 {
			t.Errorf("%s\nwarns %q", text, got)
		}
	}
}

func TestRetryIntervalIsClamped(t *testing.T) {
	c := mustParse(t, noDHCP+"site_explorer.retry_interval = '10m'")
	if got := c.SiteExplorer.MaxRetryInterval.Duration; got != 10*time.Minute || len(c.Warnings()) != 1 {
		t.Errorf("got %s, warnings %q", got, c.Warnings())
	}
}

func TestOrdering(t *testing.T) {
	var components string
	for _, name := range []string{"nic", "uefi", "cec", "bmc"} {
		components += "components." + name + ".current_version_reported_as = 'x'\n"
	}
	for _, tt := range []struct {
		given, want string
		warnings    int
	}{
		{"", "bmc uefi cec nic", 0},
		{"ordering = ['nic', 'gpu', 'cec', 'uefi', 'bmc']", "nic cec uefi bmc", 0},
		{"ordering = ['uefi', 'nic']", "uefi nic bmc cec", 2},
	} {
		c := mustParse(t, noDHCP+model+components+tt.given)
		if got := strings.Join(c.HostModels["m"].Ordering, " "); got != tt.want || len(c.Warnings()) != tt.warnings {
			t.Errorf("%q gives %q, warnings %q", tt.given, got, c.Warnings())
		}
	}
}
