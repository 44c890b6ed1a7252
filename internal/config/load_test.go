package config

import (
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/pkg/inventory"
)

// noDHCP makes a file valid without a network. It must come before the first table.
const noDHCP = "dhcp.enabled = false\n"

var sameConfig = cmp.Options{
	cmpopts.IgnoreUnexported(Config{}),
	cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{}),
	cmp.Transformer("source", (*regexp.Regexp).String),
}

func mustParse(t *testing.T, text string, environ ...string) *Config {
	t.Helper()
	c, err := Parse("m.toml", []byte(text), environ)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return c
}

func problemsOf(t *testing.T, text string, environ ...string) Problems {
	t.Helper()
	c, err := Parse("m.toml", []byte(text), environ)
	ps, ok := errors.AsType[Problems](err)
	if !ok || c != nil {
		t.Fatalf("got %v, want problems in:\n%s", err, text)
	}
	return ps
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestParse(t *testing.T) {
	addr, prefix := netip.MustParseAddr, netip.MustParsePrefix
	want := Default()
	want.DataDir = "/etc/muster/state"
	want.Log.Level = "debug"
	want.Credentials.Rotate, want.Credentials.SitePassword = RotateSite, `päss word\`
	want.DHCP.Listen, want.DHCP.ServerAddress = "127.0.0.1:6767", addr("127.0.0.1")
	want.DHCP.LeaseTime = Duration{48 * time.Hour}
	want.DHCP.DNSServers = []netip.Addr{addr("127.0.0.53"), addr("127.0.0.54")}
	want.Networks = map[string]Network{
		"oob": {Type: Underlay, Prefix: prefix("127.64.0.0/22"), Gateway: addr("127.64.0.1"), MTU: 1500, ReserveFirst: 5, Allocation: Dynamic},
		"admin": {
			Type: Admin, Prefix: prefix("127.65.0.0/24"), Gateway: addr("127.65.0.1"), MTU: 9000, Allocation: Dynamic,
			NextServer: addr("127.0.0.2"), BootFiles: BootFiles{X64: "ipxe.efi", ARM64HTTP: "http://boot.example/arm.efi"},
		},
	}
	want.Pools = map[string]Pool{
		PoolLoopback: {Type: PoolIPv4, Prefix: "127.66.0.0/24"},
		PoolASN: {Type: PoolInteger, Ranges: []PoolRange{
			{Start: "4200000500", End: "4200000999"}, {Start: "4200000000", End: "4200000099", AutoAssign: new(false)},
		}},
	}
	want.Changes.Racks, want.Changes.Labels = []string{"a1"}, map[string]string{"hall": "2"}
	want.Firmware.Autoupdate, want.Firmware.Directory = true, "/etc/muster/images"
	want.HostModels["r750"] = HostModel{
		Vendor: "Dell", Model: "PowerEdge R750", DPUCount: new(2), Ordering: []string{"bmc"},
		BIOS: map[string]any{"BootMode": "Uefi", "Retries": int64(3), "Sriov": true},
		Components: map[string]Component{"bmc": {
			ReportedAs: regexp.MustCompile("iDRAC"), UpgradeWhenBelow: "7.0",
			Known: []Image{{Version: "7.10.30.00", Default: true, Filename: "/etc/muster/images/idrac.exe", Checksum: "00112233445566778899aabbccddeeff"}},
		}},
	}

	plain := readFile(t, "testdata/site.toml")
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain": plain, "BOM and CRLF": "\ufeff" + windows, "UTF-16": wide,
		"as typed": strings.NewReplacer(`"debug"`, `"DEBUG "`, "9000", `"9000"`, `"4200000500"`, "4200000500", "Edge R", "Edge\u00a0R").Replace(plain),
	} {
		got, err := Parse("/etc/muster/site.toml", []byte(text), nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want, got, sameConfig); diff != "" || len(got.Warnings()) > 0 {
			t.Errorf("%s: warnings %q, (-want +got):\n%s", name, got.Warnings(), diff)
		}
	}
}

func TestStarterStaysOnLoopback(t *testing.T) {
	uncommented := regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(Starter(), "$1")
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "site-password"), "secret\n")
	for _, text := range []string{Starter(), uncommented} {
		c, err := Parse(filepath.Join(dir, "muster.toml"), []byte(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		if len(c.Warnings()) > 0 || len(c.Networks) == 0 {
			t.Errorf("warnings %q, networks %v", c.Warnings(), c.Networks)
		}
		for name, n := range c.Networks {
			if !n.Prefix.Addr().IsLoopback() || n.Prefix.Bits() < 8 {
				t.Errorf("%s is %s", name, n.Prefix)
			}
		}
	}
}

func TestLoadResolvesPaths(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("MUSTER_API_TOKEN_FILE", "from-variable")
	writeFile(t, filepath.Join(dir, "key"), "x")
	c, err := Load(writeFile(t, filepath.Join(dir, "m.toml"), noDHCP+`
		credentials.key_file = "key"
		site_explorer.bmc_ca_file = "/absent/ca.pem"
		[host_models.m]
		vendor = "Dell"
		model = "M"
		components.bmc.current_version_reported_as = "BMC"
		components.bmc.known_firmware = [{ version = "1", filename = "bmc.bin", checksum = "00112233445566778899aabbccddeeff" }]`))
	if err != nil {
		t.Fatal(err)
	}
	got := []string{c.DataDir, c.Credentials.KeyFile, c.SiteExplorer.BMCCAFile, c.API.TokenFile, c.HostModels["m"].Components["bmc"].Known[0].Filename}
	want := []string{filepath.Join(dir, "muster-data"), filepath.Join(dir, "key"), "/absent/ca.pem", "from-variable", filepath.Join(dir, "bmc.bin")}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	var missing []string
	for _, m := range c.MissingFiles() {
		k, _, _ := strings.Cut(m, ":")
		missing = append(missing, k)
	}
	want = []string{"api.token_file", "site_explorer.bmc_ca_file", "host_models.m.components.bmc.known_firmware[0].filename"}
	if diff := cmp.Diff(want, missing); diff != "" {
		t.Error(diff)
	}
	if _, err := Load(filepath.Join(dir, "absent.toml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestSitePasswordFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "password")
	text := noDHCP + "credentials.site_password_file = '" + path + "'\n"
	for content, want := range map[string]inventory.Password{"pw": "pw", "pw\n": "pw", "\ufeffpw\r\n": "pw", "pw \n": "pw "} {
		writeFile(t, path, content)
		if got := mustParse(t, text).Credentials.SitePassword; got != want {
			t.Errorf("%q gives %q", content, string(got))
		}
	}
	for content, want := range map[string]string{"pw\n\n": "line end", "\n": "is empty", "p\xe9": "UTF-8", strings.Repeat("p", 5000): "too long"} {
		writeFile(t, path, content)
		if got := problemsOf(t, text).Error(); !strings.Contains(got, want) {
			t.Errorf("%.10q gives %s", content, got)
		}
	}
	writeFile(t, path, "filed")
	if got := mustParse(t, text, "MUSTER_CREDENTIALS_SITE_PASSWORD=set").Credentials.SitePassword; got != "set" {
		t.Errorf("a variable's password lost to %q", string(got))
	}
	inline := noDHCP + `credentials.site_password = "inline"`
	if got := mustParse(t, inline, "MUSTER_CREDENTIALS_SITE_PASSWORD_FILE="+path).Credentials.SitePassword; got != "filed" {
		t.Errorf("a variable's file lost to %q", string(got))
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30s": 30 * time.Second, "30 s": 30 * time.Second, "1h 30m": 90 * time.Minute, "7d": 168 * time.Hour, "5 ms": 5 * time.Millisecond, "0": 0,
	} {
		var d, back Duration
		if err := d.UnmarshalText([]byte(text)); err != nil || d.Duration != want {
			t.Errorf("%q gives %s, %v", text, d, err)
		}
		written, _ := d.MarshalText()
		if err := back.UnmarshalText(written); err != nil || back != d {
			t.Errorf("%s reads back as %s, %v", written, back, err)
		}
	}
	for _, text := range []string{"", "30", "1 0s", "soon", "999999999999d"} {
		if d := new(Duration); d.UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q gives %s", text, d)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(strings.ReplaceAll(Starter(), "password_file", "password"), "")
	f.Add(readFile(f, "testdata/site.toml"), "MUSTER_DHCP_DNS_SERVERS=127.0.0.1,127.0.0.2")
	f.Add(noDHCP+nicoSite, `MUSTER_CHANGES_LABELS={ a = "b" }`)
	f.Fuzz(func(t *testing.T, text, variable string) {
		if strings.Contains(strings.ToLower(text+variable), "password_file") {
			t.Skip("would open a file of the fuzzer's choosing")
		}
		c, err := Parse("m.toml", []byte(text), []string{variable})
		if err != nil {
			if ps, ok := errors.AsType[Problems](err); !ok || len(ps) == 0 {
				t.Fatalf("the error is %#v", err)
			}
			return
		}
		var all []Span
		for _, n := range c.Networks {
			all = append(all, n.Spans()...)
		}
		for _, name := range c.drawnPools() {
			if p := c.Pools[name]; p.Type == PoolIPv4 {
				all = append(all, p.Spans()...)
			}
		}
		for i, a := range all {
			for _, b := range all[:i] {
				if a.First <= b.Last && b.First <= a.Last {
					t.Fatalf("%v and %v are both handed out", a, b)
				}
			}
		}
		if !c.Sizing(2).Fits(0) {
			t.Fatal("a negative capacity")
		}
	})
}
