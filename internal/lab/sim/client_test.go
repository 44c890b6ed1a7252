package sim_test

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	root       = "/redfish/v1"
	dellSystem = root + "/Systems/System.Embedded.1"
	dpuSystem  = root + "/Systems/Bluefield"
	sessions   = root + "/SessionService/Sessions"
	tasks      = root + "/TaskService/Tasks"
)

type object = map[string]any

// site is a fleet whose BMCs have static addresses.
type site struct {
	*sim.Fleet
	t     testing.TB
	proxy bool
}

func newFleet(t testing.TB, opts sim.Options) site {
	t.Helper()
	if runtime.GOOS != "linux" && !opts.Proxy {
		t.Skip("only Linux answers on all of 127.0.0.0/8")
	}
	f, err := sim.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ok(t, f.Close()) })
	return site{f, t, opts.Proxy}
}

func newSite(t testing.TB, opts sim.Options) site {
	t.Helper()
	s := newFleet(t, opts)
	addr := netip.MustParseAddr("127.64.0.10")
	for _, b := range s.BMCs() {
		b.SetAddr(addr)
		addr = addr.Next()
	}
	return s
}

func (s site) first(kind inventory.Kind) *sim.BMC {
	for _, b := range s.BMCs() {
		if b.Kind == kind {
			return b
		}
	}
	s.t.Fatalf("the fleet has no %s", kind)
	return nil
}

func (s site) ofModel(name string) *sim.BMC {
	for _, b := range s.BMCs() {
		if b.Model() == name {
			return b
		}
	}
	s.t.Fatalf("the fleet has no %s", name)
	return nil
}

// oneOfEach returns a BMC of each model in a fleet with a host and a rack.
func (s site) oneOfEach() map[string]*sim.BMC {
	return map[string]*sim.BMC{
		"r750": s.Hosts()[0], "gb200": s.Hosts()[1], "bluefield3": s.first(inventory.KindDPU),
		"nvlink-switch": s.first(inventory.KindSwitch), "power-shelf": s.first(inventory.KindPowerShelf),
	}
}

type client struct {
	t                  testing.TB
	http               *http.Client
	base               string
	header             http.Header
	username, password string
}

func (s site) client(b *sim.BMC) *client {
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	s.t.Cleanup(transport.CloseIdleConnections)
	c := &client{t: s.t, http: &http.Client{Transport: transport}, header: http.Header{}, username: b.Username, password: b.Password()}
	addr := b.Addr()
	if s.proxy {
		c.header.Set("Forwarded", "host="+addr.String())
		addr = netip.MustParseAddr("127.0.0.1")
	}
	c.base = "https://" + netip.AddrPortFrom(addr, s.Port()).String()
	return c
}

type reply struct {
	status int
	header http.Header
	raw    []byte
	body   object
}

// try sends a []byte as it is, and any other body as JSON. headers are names and values in turn.
func (c *client) try(method, path string, body any, headers ...string) (reply, error) {
	data, raw := body.([]byte)
	if !raw && body != nil {
		data, _ = json.Marshal(body)
	}
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, bytes.NewReader(data))
	if err != nil {
		return reply{}, err
	}
	req.Header = c.header.Clone()
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if c.username != "" {
		req.SetBasicAuth(c.username, c.password)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	r := reply{status: resp.StatusCode, header: resp.Header}
	r.raw, err = io.ReadAll(resp.Body)
	if err == nil && len(r.raw) > 0 {
		err = json.Unmarshal(r.raw, &r.body)
	}
	return r, err
}

func (c *client) want(status int, method, path string, body any, headers ...string) reply {
	c.t.Helper()
	r, err := c.try(method, path, body, headers...)
	if err != nil || r.status != status {
		c.t.Fatalf("%s %s: status %d, error %v, want %d: %.300s", method, path, r.status, err, status, r.raw)
	}
	return r
}

func (c *client) get(path string) object {
	c.t.Helper()
	return c.want(http.StatusOK, "GET", path, nil).body
}

func (c *client) answers() bool {
	_, err := c.try("GET", root, nil)
	return err == nil
}

func (c *client) reset(resource, kind, resetType string) {
	c.t.Helper()
	c.want(http.StatusNoContent, "POST", resource+"/Actions/"+kind+".Reset", object{"ResetType": resetType})
}

// first returns the path of a collection's first member.
func (c *client) first(collection string) string { return members(c.get(root + "/" + collection))[0] }

// at follows keys and array indexes, and returns nil where they lead nowhere.
func at(v any, keys ...string) any {
	for _, key := range keys {
		if items, isArray := v.([]any); isArray {
			i, _ := strconv.Atoi(key)
			if i >= len(items) {
				return nil
			}
			v = items[i]
		} else {
			o, _ := v.(object)
			v = o[key]
		}
	}
	return v
}

func text(v any, keys ...string) string {
	s, _ := at(v, keys...).(string)
	return strings.TrimSpace(s)
}

func items(v any, keys ...string) []any {
	list, _ := at(v, keys...).([]any)
	return list
}

func members(collection object) (paths []string) {
	for _, m := range items(collection, "Members") {
		paths = append(paths, text(m, "@odata.id"))
	}
	return paths
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

// discard reads at most limit bytes of an answer, and fails if there are more.
func (c *client) discard(path string, limit int64) error {
	req, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, c.base+path, nil)
	if err != nil {
		return err
	}
	req.SetBasicAuth(c.username, c.password)
	resp, err := c.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, http.MaxBytesReader(nil, resp.Body, limit))
	return err
}
