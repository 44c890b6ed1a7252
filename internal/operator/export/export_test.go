package export

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

var cluster = Cluster{Namespace: "lab"}

func host(name string, edits ...func(*client.Asset)) client.Asset {
	a := client.Asset{
		Name: name, ID: inventory.MachineID(inventory.KindHost, inventory.Serial(name), inventory.MAC{}), Kind: inventory.KindHost, State: client.AssetReady,
		Serial: "SN1", Vendor: "Dell Inc.", Model: "R750", Rack: "A-1", Slot: "U12-13", Description: "text", Power: inventory.PowerOn,
		BMCMAC: inventory.MAC{2, 0, 0, 0, 0, 1}, BMCIP: netip.MustParseAddr("127.64.0.5"), BMCPort: 443, SystemPath: "/redfish/v1/Systems/1",
		BootMAC: inventory.MAC{0x12, 0x34, 0x56, 0x10, 0x20, 0x30}, AdminIP: netip.MustParseAddr("127.65.0.5"),
		AdminNetmask: netip.MustParseAddr("255.255.0.0"), AdminGateway: netip.MustParseAddr("127.65.0.1"), BMCUsername: "root", BMCPassword: "pw",
	}
	for _, edit := range edits {
		edit(&a)
	}
	return a
}

func written(t rapid.TB, f Format, opts Options, assets ...client.Asset) (string, Result) {
	var out strings.Builder
	servers := []netip.Addr{netip.MustParseAddr("127.0.0.53")}
	result, err := Write(&out, f, &client.Handoff{Items: assets, DNSServers: servers, NTPServers: servers}, opts)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), result
}

// documents reads YAML as kubectl does.
func documents(t rapid.TB, stream string) (all []gjson.Result) {
	for _, document := range strings.Split("\n"+stream, "\n---\n")[1:] {
		data, err := yaml.YAMLToJSONStrict([]byte(document))
		if err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		all = append(all, gjson.ParseBytes(data))
	}
	return all
}

// awkward is text that YAML, a template or a spreadsheet could take for something else.
var awkward = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	"no", "On", "~", "null", "1e3", "0x1F", "12:34:56", "2026-01-01", "<<", "*a", "!!binary a", "a: b", "a #b", "a\n---\nb", "\u2028\u0085\ufeff",
	"=1+1", "{{ 7*7 }}", "all", "localhost", "10.1", "A..b-", "Node 1", "node-1", "6f1c3d0e8a544b7e9d215e0b7c94a3f8", strings.Repeat("long-", 300),
}))

func TestYAMLHoldsAnyTextAsJSONDoes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := awkward.Draw(t, "text")
		a := host("123e4", func(a *client.Asset) {
			a.Serial, a.Rack, a.Description, a.BMCPassword = inventory.Serial(text), text, text, text
		})
		for _, f := range []Format{&Metal3{Cluster: cluster}, &Tinkerbell{Cluster: cluster}} {
			stream, _ := written(t, f, Options{Secrets: true}, a)
			list, _ := written(t, f, Options{Secrets: true, JSON: true}, a)
			all := documents(t, stream)
			for i, want := range gjson.Get(list, "items").Array() {
				if diff := cmp.Diff(want.Value(), all[i].Value()); diff != "" {
					t.Fatal(diff)
				}
				checkResource(t, all[i])
			}
			if password, _ := base64.StdEncoding.DecodeString(all[0].Get("data.password").Str); string(password) != text {
				t.Fatalf("the password is %q", password)
			}
		}
		a = host("a", func(a *client.Asset) { a.Labels = map[string]string{text: "x"} })
		inventory, _ := written(t, Ansible{}, Options{}, a)
		if labels := documents(t, "---\n"+inventory)[0].Get("all.hosts.a.muster_labels").Map(); text != "<<" && !strings.ContainsAny(text, "{#") && labels[text].Str != "x" {
			t.Fatalf("got %v", labels)
		}
	})
}

var subdomain = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

func TestNamesAreValidAndUnique(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		names, seen := Names{}, map[string]bool{"all": true, "localhost": true}
		for i := range 20 {
			id := uuid.NewSHA1(uuid.Nil, []byte{byte(i)})
			name, _ := names.Give(id, inventory.KindPowerShelf, inventory.Serial(awkward.Draw(t, "serial")), awkward.Draw(t, "name"))
			if seen[name] || !subdomain.MatchString(name) || len(name) > 63 || uuid.Validate(name) == nil {
				t.Fatalf("got %q", name)
			}
			seen[name] = true
		}
	})
	names, id := Names{}, uuid.MustParse("6f1c3d0e-8a54-4b7e-9d21-5e0b7c94a3f8")
	for _, c := range [][3]string{
		{"GPU_01.Hall.example", "", "gpu-01.hall.example"}, {"Zürich 1", "", "zurich-1"}, {"zurich-1", "", "zurich-1-6f1c3d0e"},
		{"", "AB/12", "host-ab-12"}, {"", "", "host-6f1c3d0e8a54"}, {"17", "", "host-17"},
	} {
		if got, _ := names.Give(id, inventory.KindHost, inventory.Serial(c[1]), c[0]); got != c[2] {
			t.Errorf("%q is named %q", c, got)
		}
	}
}

// The fields that an export may use, with the form of their JSON, from the projects' definitions:
//
//	metal3-io/baremetal-operator 00b89aea  config/base/crds/bases/metal3.io_baremetalhosts.yaml
//	tinkerbell/tinkerbell        084fb638  crd/bases/v1alpha1/tinkerbell.org_hardware.yaml
//	tinkerbell/tinkerbell        1813c828  crd/bases/v1alpha1/bmc.tinkerbell.org_machines.yaml
//
// Check a field there before adding it here. A star marks one that is required.
const (
	isText    = `".*"`
	isBoolean = `true|false`
	isInteger = `\d+`
	isMAC     = `"[0-9a-f]{2}(:[0-9a-f]{2}){5}"`
)

var definitions = map[string]map[string]string{
	"v1 Secret": {"type": `"Opaque"`, "*data.username": isText, "*data.password": isText},
	"metal3.io/v1alpha1 BareMetalHost": {
		"*spec.online": isBoolean, "*spec.bmc.address": isText, "*spec.bmc.credentialsName": isText, "spec.bmc.disableCertificateVerification": isBoolean,
		"spec.bootMACAddress": isMAC, "spec.architecture": isText, "spec.description": isText, "spec.automatedCleaningMode": `"metadata"|"disabled"`,
	},
	"bmc.tinkerbell.org/v1alpha1 Machine": {
		"*spec.connection.host": `".+"`, "*spec.connection.insecureTLS": isBoolean,
		"spec.connection.authSecretRef.name": isText, "spec.connection.authSecretRef.namespace": isText,
		"spec.connection.providerOptions.redfish.port":     isInteger,
		"spec.connection.providerOptions.preferredOrder.0": `(?i)"(ipmitool|asrockrack|gofish|intelamt|dell|supermicro|openbmc)"`,
	},
	"tinkerbell.org/v1alpha1 Hardware": {
		"spec.bmcRef.apiGroup": isText, "*spec.bmcRef.kind": isText, "*spec.bmcRef.name": isText,
		"spec.interfaces.0.dhcp.mac": isMAC, "spec.interfaces.0.dhcp.hostname": isText, "spec.interfaces.0.dhcp.lease_time": isInteger,
		"spec.interfaces.0.dhcp.name_servers.0": isText, "spec.interfaces.0.dhcp.time_servers.0": isText,
		"spec.interfaces.0.dhcp.ip.address": isText, "spec.interfaces.0.dhcp.ip.netmask": isText,
		"spec.interfaces.0.dhcp.ip.gateway": isText, "spec.interfaces.0.dhcp.ip.family": isInteger,
		"spec.interfaces.0.netboot.allowPXE": isBoolean, "spec.interfaces.0.netboot.allowWorkflow": isBoolean,
	},
}

func checkResource(t rapid.TB, resource gjson.Result) {
	defined := definitions[resource.Get("apiVersion").Str+" "+resource.Get("kind").Str]
	var walk func(string, gjson.Result)
	walk = func(path string, value gjson.Result) {
		form := defined[path] + defined["*"+path]
		switch {
		case path == "apiVersion" || path == "kind":
			return
		case path == "metadata.name" || path == "metadata.namespace":
			form = `"[a-z0-9]([-.a-z0-9]*[a-z0-9])?"`
		case strings.HasPrefix(path, "metadata.labels."):
			form = `"[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?"`
		case strings.HasPrefix(path, "metadata.annotations."):
			form = isText
		case value.Type == gjson.JSON:
			for key, child := range value.ForEach {
				walk(strings.TrimPrefix(path+"."+key.String(), "."), child)
			}
			return
		}
		if form == "" || !regexp.MustCompile("^("+form+")$").MatchString(value.Raw) {
			t.Fatalf("%s may not be %s, in %s", path, value.Raw, resource.Raw)
		}
	}
	walk("", resource)
	for path := range defined {
		if path, required := strings.CutPrefix(path, "*"); required && !resource.Get(path).Exists() {
			t.Fatalf("%s is missing from %s", path, resource.Raw)
		}
	}
}

func TestMetal3(t *testing.T) {
	t.Parallel()
	now := time.Now()
	on := func(a *client.Asset) { a.ExploredAt = now }
	off := func(at time.Time) func(*client.Asset) {
		return func(a *client.Asset) { a.Power, a.ExploredAt = inventory.PowerOff, at }
	}
	const safe, url = ` true "disabled" "disabled"`, "://127.64.0.5:443/redfish/v1/Systems/1"
	for want, c := range map[string]struct {
		Metal3
		edit func(*client.Asset)
	}{
		"idrac-redfish" + url + " true" + safe:        {Metal3{ProbedSince: now}, on},
		"redfish" + url + " true" + safe:              {Metal3{ProbedSince: now, Architecture: "aarch64"}, func(a *client.Asset) { a.Vendor, a.ExploredAt = "NVIDIA", now }},
		"idrac-virtualmedia" + url + " true true":     {Metal3{ProbedSince: now, VirtualMedia: true, Inspect: true, Clean: true}, on},
		"redfish-virtualmedia" + url + " true" + safe: {Metal3{ProbedSince: now, VirtualMedia: true}, func(a *client.Asset) { a.Vendor, a.ExploredAt = "NVIDIA", now }},
		// validateBMCAccess, at commit 03842680, refuses such a host.
		"out: it has no boot MAC":                        {Metal3{Inspect: true}, func(a *client.Asset) { a.BootMAC = inventory.MAC{} }},
		"idrac-redfish" + url + " false" + safe:          {Metal3{ProbedSince: now}, off(now)},
		"true" + safe + ` "muster: it was off when last`: {Metal3{ProbedSince: now}, off(now.Add(-time.Second))},
		"true" + safe + ` "muster: it was on when last`:  {Metal3{ProbedSince: now}, func(*client.Asset) {}},
		safe + ` "muster: it was on when last seen`:      {Metal3{}, on},
		safe + ` "muster: it is created, not ready`:      {Metal3{ProbedSince: now}, func(a *client.Asset) { a.State, a.ExploredAt = client.AssetCreated, now }},
		"true" + safe + ` "muster: its power state is`:   {Metal3{ProbedSince: now}, func(a *client.Asset) { a.Power = "" }},
		"left out: it has no boot MAC":                   {Metal3{}, func(a *client.Asset) { a.BootMAC = inventory.MAC{} }},
		"left out: its BMC has no address":               {Metal3{}, func(a *client.Asset) { a.BMCIP = netip.Addr{} }},
		"left out: its BMC gives no usable path":         {Metal3{}, func(a *client.Asset) { a.SystemPath = "@other/" }},
	} {
		c.Cluster = cluster
		stream, result := written(t, &c.Metal3, Options{}, host("a", c.edit))
		var got string
		for _, d := range documents(t, stream) {
			checkResource(t, d)
			got = fmt.Sprintln(d.Get("spec.bmc.address"), d.Get("spec.online"), d.Get("spec.bmc.disableCertificateVerification"), d.Get("spec.automatedCleaningMode").Raw,
				d.Get(`metadata.annotations.inspect\.metal3\.io`).Raw, d.Get(`metadata.annotations.baremetalhost\.metal3\.io/paused`).Raw)
		}
		for _, r := range result.LeftOut {
			got += "left out: " + r.Text
		}
		if !strings.Contains(got, want) || strings.Contains(got, "muster:") != strings.Contains(want, "muster:") || strings.Contains(got, "disabled") != strings.Contains(want, "disabled") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The facts are those of NetBox 4: DeviceImportForm at commit 016a5335, the Device model at 002cf25a,
// and for the description's length, dcim's migration 0165 at d9306d82.
func TestNetBoxFitsItsImportForm(t *testing.T) {
	t.Parallel()
	required := []string{"role", "manufacturer", "device_type", "site", "status"}
	optional := []string{"name", "tenant", "serial", "rack", "position", "face", "description"}
	lengths := map[string]int{"name": 64, "serial": 50, "description": 200}
	f := &NetBox{Site: "Hall", Tenant: "Lab", Status: "inventory", Placement: PlacePosition, Manufacturers: map[string]string{"Dell Inc.": "Dell"}}
	out, result := written(t, f, Options{},
		host("a"), host("same-slot"), host("no-model", func(a *client.Asset) { a.Model = "" }), host("no-rack", func(a *client.Asset) { a.Rack = "" }),
		host("long", func(a *client.Asset) {
			a.Serial, a.Description, a.Model, a.Slot = inventory.Serial(strings.Repeat("9", 51)), "="+strings.Repeat("é", 199), "@x", "top"
		}))
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(rows) != 5 || len(result.LeftOut) != 1 || result.LeftOut[0].Name != "no-model" {
		t.Fatalf("%v: %s%+v", err, out, result)
	}
	if got := strings.Join(rows[1], ","); got != "a,Server,Dell,R750,Hall,inventory,SN1,text,Lab,A-1,12,front" || rows[4][3] != "'@x" {
		t.Errorf("got %s", out)
	}
	for n, row := range rows[1:] {
		cells := map[string]string{}
		for i, column := range rows[0] {
			cells[column] = row[i]
			if !slices.Contains(required, column) && !slices.Contains(optional, column) {
				t.Errorf("NetBox has no column %s", column)
			}
			if limit := lengths[column]; limit > 0 && utf8.RuneCountInString(row[i]) > limit {
				t.Errorf("%s is too long: %s", column, row[i])
			}
		}
		// A position needs a rack and a face, and is for one device.
		if slices.ContainsFunc(required, func(column string) bool { return cells[column] == "" }) || n > 0 && cells["position"]+cells["face"] != "" {
			t.Errorf("NetBox would refuse %v", cells)
		}
	}
}

func TestAnsibleKeepsSimilarRacksApart(t *testing.T) {
	t.Parallel()
	in := func(rack string) func(*client.Asset) { return func(a *client.Asset) { a.Rack = rack } }
	out, _ := written(t, Ansible{}, Options{JSON: true}, host("a", in("A-1")), host("b", in("A.1")), host("c", in("A_1")))
	if groups := gjson.Get(out, "all.children").Map(); len(groups) != 5 || groups["rack_A_1"].Get("hosts.@keys").Raw != `["c"]` {
		t.Errorf("got %v", groups)
	}
}

func TestAnEmptySiteGivesEmptyLists(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	for want, write := range map[string]func(io.Writer, *client.Handoff) error{"[]": WriteTargets, `{"items":[],"left_out":[]}`: WriteHandoff} {
		out.Reset()
		if err := write(&out, &client.Handoff{}); err != nil || !json.Valid(out.Bytes()) || strings.ReplaceAll(out.String(), "\n", "") != want {
			t.Errorf("got %q (%v), want %s", &out, err, want)
		}
	}
}
