package recorder_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/capture/recorder"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
	"github.com/muster/muster/test/harness/capturetest"
)

var login = inventory.Login{Username: "root", Password: "our-own-SECRET"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, address string, login inventory.Login) *redfish.Client {
	t.Helper()
	client := redfish.NewClient(redfish.Config{Address: address})
	t.Cleanup(client.Close)
	must(t, client.Login(t.Context(), login))
	return client
}

// serve serves a tree exactly as it is. A body that is a number is a status. asked lists the requests so far.
func serve(t *testing.T, tree capture.Tree) (_ *redfish.Client, asked func() []string) {
	var (
		mu   sync.Mutex
		uris []string
	)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		uris = append(uris, r.URL.RequestURI())
		mu.Unlock()
		if r.Method != http.MethodGet {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		body := tree[capturetest.Key(tree, r.URL)]
		var refusal struct{ Error json.RawMessage }
		status := http.StatusOK
		_ = json.Unmarshal(body, &refusal)
		if strings.Contains(string(refusal.Error), "InternalError") {
			status = http.StatusInternalServerError
		} else if body == nil || refusal.Error != nil {
			status = http.StatusNotFound
		}
		_ = json.Unmarshal(body, &status)
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	return connect(t, server.Listener.Addr().String(), login), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(uris)
	}
}

// simulate starts a fleet whose BMCs have static addresses.
func simulate(t *testing.T, opts sim.Options) (*sim.Fleet, func(*sim.BMC) *redfish.Client) {
	fleet, err := sim.New(opts)
	must(t, err)
	t.Cleanup(func() { _ = fleet.Close() })
	for i, b := range fleet.BMCs() {
		b.SetAddr(netip.AddrFrom4([4]byte{127, 64, 1, byte(i + 1)}))
	}
	deaf, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = deaf.Close() })
	must(t, fleet.Start(netip.MustParseAddrPort(deaf.LocalAddr().String())))
	return fleet, func(b *sim.BMC) *redfish.Client {
		return connect(t, netip.AddrPortFrom(b.Addr(), fleet.Port()).String(), inventory.Login{Username: b.Username, Password: inventory.Password(b.Password())})
	}
}

func record(t *testing.T, client *redfish.Client, limit int) *recorder.Recording {
	return recorder.Record(t.Context(), client, recorder.Options{Host: "127.0.0.1", Login: login, Limit: limit})
}

// recordWhole also takes the tree through a file.
func recordWhole(t *testing.T, client *redfish.Client) capture.Tree {
	t.Helper()
	r := record(t, client, 10000)
	must(t, r.Stopped)
	path, err := r.Tree.Save(t.TempDir(), "bmc")
	must(t, err)
	tree, err := capture.Load(path)
	must(t, err)
	return tree
}

// reading is all that Muster reads of a BMC.
type reading struct {
	Report *inventory.Report
	Parts  *inventory.Inspection
}

func explore(t *testing.T, client *redfish.Client) reading {
	t.Helper()
	report, err := client.Explore(t.Context())
	must(t, err)
	report.ClockSkewSeconds = nil // a recorded clock stands still
	parts, err := client.Inspect(t.Context(), report)
	must(t, err)
	parts.Warnings = nil // a recording words a refusal in its own way
	return reading{report, parts}
}

func replayed(t *testing.T, tree capture.Tree) reading {
	t.Helper()
	fleet, dial := simulate(t, sim.Options{Seed: 1, Replay: []sim.Replay{{Host: tree, Count: 1}}})
	return explore(t, dial(fleet.BMCs()[0]))
}

func same(t *testing.T, what string, want, got any, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, opts...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// The simulator gives each replay serials and MACs of its own.
var butIdentity = []cmp.Option{
	cmpopts.IgnoreFields(inventory.Report{}, "Serial", "SKU", "UUID", "ChassisSerial", "OtherSerials"),
	cmpopts.IgnoreFields(inventory.Device{}, "Serial"), cmpopts.IgnoreFields(inventory.NIC{}, "UEFIPath"),
	cmpopts.IgnoreSliceElements(func(f inventory.Firmware) bool { return strings.Count(f.Version, ":") == 3 }), // a GUID
	cmp.Transformer("serials", numberSerials),
	cmpopts.IgnoreFields(inventory.HealthWatch{}, "Parts"), // it is a digest of serials too
	cmp.Comparer(func(a, b inventory.MAC) bool { return a.IsZero() == b.IsZero() }),
}

// numberSerials keeps only which parts have a serial, and which of them share one.
func numberSerials(parts []inventory.Part) (numbered []any) {
	for _, part := range parts {
		if part.Serial != "" {
			part.Serial = fmt.Sprint(slices.IndexFunc(parts, func(p inventory.Part) bool { return p.Serial == part.Serial }))
		}
		numbered = append(numbered, part)
	}
	return numbered
}

func TestARecordingOfEachModelGivesItsReport(t *testing.T) {
	t.Parallel()
	fleet, dial := simulate(t, sim.Options{Hosts: 1, DPUs: 2, Racks: 1})
	seen := map[string]bool{}
	for _, b := range fleet.BMCs() {
		if seen[b.Model()] {
			continue
		}
		seen[b.Model()] = true
		b.SetFaults(sim.Faults{PageSize: 3})
		want, tree := explore(t, dial(b)), recordWhole(t, dial(b))
		client, _ := serve(t, tree)
		same(t, b.Model(), want, explore(t, client))
		same(t, b.Model()+" in the simulator", want, replayed(t, tree), butIdentity...)
	}
	if writes := fleet.Stats().Writes; len(seen) < 5 || writes != 0 {
		t.Errorf("%d models, %d writes", len(seen), writes)
	}
}

func TestARecordingOfEachCaptureGivesItsReport(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(capturetest.Dir(t), "*.json.gz")) // the pattern is well formed
	if len(files) == 0 {
		t.Fatal("no captures")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			original, err := capture.Load(file)
			must(t, err)
			client, _ := serve(t, original)
			want, tree := explore(t, client), recordWhole(t, client)
			client, _ = serve(t, tree)
			same(t, "the report", want, explore(t, client))
			replay := replayed(t, tree)
			same(t, "the simulator's report", replayed(t, original), replay, butIdentity...)
			same(t, "the simulator's parts", want.Parts.Components, replay.Parts.Components, butIdentity...)
			same(t, "the simulator's health", want.Parts.Health, replay.Parts.Health)
		})
	}
}

func small(system string, more ...string) capture.Tree {
	tree := capture.Tree{
		"/redfish/v1":           []byte(`{"Systems": {"@odata.id": "/redfish/v1/Systems"}}`),
		"/redfish/v1/Systems":   []byte(`{"Members": [{"@odata.id": "https://127.0.0.1/redfish/v1/Systems/1"}]}`),
		"/redfish/v1/Systems/1": []byte(system),
	}
	for pair := range slices.Chunk(more, 2) {
		tree[pair[0]] = []byte(pair[1])
	}
	return tree
}

func TestNoSecretIsRecorded(t *testing.T) {
	t.Parallel()
	client, asked := serve(t, small(`{
		"Password": "SECRET", "NewPassword": 73310, "PIN": 73311, "SNMP": {"CommunityStrings": [{"CommunityString": "SECRET"}, "SECRET"]},
		"Attributes": {"SNMP.1.AgentCommunity": "SECRET", "Users.2.SHA256PasswordSalt": "SECRET", "Users.2.MD5v3Key": "SECRET",
			"IPMILan.1.EncryptionKey": "SECRET", "Users.2.SSHPublicKey1": "SECRET", "AdminPwd": "SECRET",
			"WWWPASS": "SECRET", "smtp_pass2": "SECRET", "BindPw": "SECRET", "iSCSI.1.ChapSecret": "SECRET"},
		"Authentication": {"Token": "SECRET", "KerberosKeytab": "SECRET", "Passphrase": {"Current": "SECRET"}},
		"Settings": [{"Name": "Trap community", "Value": "SECRET"}], "HttpHeaders": [{"X-Custom": ["SECRET"]}],
		"Blob": "x -----BEGIN RSA PRIVATE KEY-----\nSECRET\n-----END RSA PRIVATE KEY-----", "Cut": "-----BEGIN PRIVATE KEY-----\nSECRET",
		"Image": "cifs://user:SE@SECRET@share.invalid/a.iso", "Destination": "https://hook.invalid/?a=1&token=SECRET",
		"Payload": {"JsonBody": "{\"Password\": \"SECRET\"}", "Lines": ["X-Auth-Token: SECRET"]},
		"Echo": "you sent our-own-SECRET as cm9vdDpvdXItb3duLVNFQ1JFVA==",
		"Session": {"@odata.id": "/redfish/v1/SessionService/Sessions/SECRET"},
		"Certificate": {"@odata.id": "/redfish/v1/Systems/1/Certificates/1"}, "Log": {"@odata.id": "/redfish/v1/Systems/1/LogServices/SEL/Entries"},
		"ServerSentEventUri": "/redfish/v1/Stream", "Elsewhere": {"@odata.id": "https://other.invalid/redfish/v1/Other"},
		"Actions": {"#Bios.ChangePassword": {"target": "/redfish/v1/Systems/1/ChangeIt"}},
		"MinPasswordLength": 12, "SerialNumber": "KEPT-1", "Reading": NaN, "Note": "C:\dos
second line",}`))
	r := record(t, client, 100)
	must(t, r.Stopped)
	all, err := json.Marshal(r.Tree)
	must(t, err)
	for _, secret := range []string{"SECRET", "7331", "cm9vdDpvdX"} {
		if strings.Contains(string(all), secret) {
			t.Errorf("%s is in %s", secret, all)
		}
	}
	for _, kept := range []string{
		`"MinPasswordLength":12`, `"KEPT-1"`, `"target":"/redfish/v1/Systems/1/ChangeIt"`, `@share.invalid/a.iso`,
		`"C:\\dos\nsecond line"`, `"Members":[{"@odata.id":"/redfish/v1/Systems/1"}]`,
	} {
		if !strings.Contains(string(all), kept) {
			t.Errorf("%s is not in %s", kept, all)
		}
	}
	same(t, "requests", []string{"/redfish/v1/", "/redfish/v1/Chassis", "/redfish/v1/Managers", "/redfish/v1/Systems", "/redfish/v1/Systems/1"},
		slices.Compact(slices.Sorted(slices.Values(asked()))))
}

func TestARecordingGoesPastFaultsAndEndsAtItsLimits(t *testing.T) {
	t.Parallel()
	links := func(names ...string) string {
		return `{"Links": ["/redfish/v1/` + strings.Join(names, `", "/redfish/v1/`) + `"]}`
	}
	client, _ := serve(t, small(links("Broken", "Page", "Loop"), "/redfish/v1/Broken", "500", "/redfish/v1/Page", "<html>",
		"/redfish/v1/Loop", `{"Members": [1], "Members@odata.nextLink": "/redfish/v1/Loop?p=2"}`,
		"/redfish/v1/Loop?p=2", `{"Members": [2], "Members@odata.nextLink": "/redfish/v1/Loop?p=2"}`))
	r := record(t, client, 100)
	same(t, "result", `<nil> 2 {"Members":[1,2]}`, fmt.Sprint(r.Stopped, " ", r.Unreadable, " ", string(r.Tree["/redfish/v1/Loop"])))

	r = record(t, client, 2)
	if len(r.Tree) != 2 || !strings.Contains(fmt.Sprint(r.Stopped), "limit of 2") {
		t.Errorf("%d resources: %v", len(r.Tree), r.Stopped)
	}

	client, asked := serve(t, small(links("A", "B"), "/redfish/v1/A", "401", "/redfish/v1/B", "401"))
	r = record(t, client, 100)
	if r.Stopped == nil || r.Tree["/redfish/v1/Systems/1"] == nil || slices.Contains(asked(), "/redfish/v1/B") {
		t.Errorf("after a rejection: %v, %v", r.Stopped, asked())
	}
}
