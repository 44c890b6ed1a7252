package redfish_test

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
	"github.com/muster/muster/test/harness/capturetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const v1 = "/redfish/v1"

var goodLogin = inventory.Login{Username: "root", Password: "first-secret"}

type object = map[string]any

// seen is one request, as the server saw it. Its path lacks the /redfish/v1.
type seen struct {
	method, path, query, body string
	header                    http.Header
	host                      string
}

// bmc serves a tree over TLS on loopback, with logins and $expand. It answers 204 to any change.
type bmc struct {
	t      testing.TB
	server *httptest.Server

	mu    sync.Mutex
	tree  capture.Tree
	login inventory.Login
	// routes override the tree. A key is a method and a path, or "*" for every request.
	routes map[string]route
	// inline shapes a member of an expanded collection; when nil, $expand is ignored.
	inline      func(member object) any
	log         []seen
	connections int
}

// route answers a request, or returns false to leave it to the tree.
type route func(w http.ResponseWriter, r *http.Request) bool

func serve(t testing.TB, tree capture.Tree, options ...func(*tls.Config)) *bmc {
	t.Helper()
	b := &bmc{t: t, tree: tree, login: goodLogin, routes: map[string]route{}, inline: func(m object) any { return m }}
	b.server = httptest.NewUnstartedServer(b)
	b.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	b.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			b.with(func() { b.connections++ })
		}
	}
	b.server.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	for _, option := range options {
		option(b.server.TLS)
	}
	b.server.StartTLS()
	t.Cleanup(b.server.Close)
	return b
}

func serveCapture(t testing.TB, name string) *bmc {
	t.Helper()
	return serve(t, capturetest.Load(t, name))
}

func (b *bmc) with(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *bmc) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(strings.TrimRight(r.URL.Path, "/"), v1)
	body, _ := io.ReadAll(r.Body)
	var routes []route
	var login inventory.Login
	b.with(func() {
		b.log = append(b.log, seen{r.Method, path, r.URL.RawQuery, string(body), r.Header, r.Host})
		routes, login = []route{b.routes["*"], b.routes[r.Method+" "+path]}, b.login
	})
	if routes[0] != nil && routes[0](w, r) {
		return
	}
	if user, password, _ := r.BasicAuth(); path != "" && (user != login.Username || password != string(login.Password)) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if routes[1] != nil && routes[1](w, r) {
		return
	}
	if r.Method != http.MethodGet {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	b.with(func() { body = b.render(capturetest.Key(b.tree, r.URL), r.URL.Query().Has("$expand")) })
	if body == nil || strings.HasPrefix(strings.Join(strings.Fields(string(body[:min(len(body), 32)])), ""), `{"error"`) {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(body)
}

func (b *bmc) render(path string, expand bool) []byte {
	if !expand || b.inline == nil || b.tree[path] == nil {
		return b.tree[path]
	}
	collection := decode(b.t, b.tree[path])
	members, _ := collection["Members"].([]any)
	for i, m := range members {
		target, _ := m.(object)["@odata.id"].(string)
		if body := b.tree[strings.TrimRight(target, "/")]; body != nil && b.routes["GET "+strings.TrimPrefix(target, v1)] == nil {
			members[i] = b.inline(decode(b.t, body))
		}
	}
	return encode(b.t, collection)
}

func (b *bmc) on(key string, r route) { b.with(func() { b.routes[key] = r }) }

// edit changes one resource, which it creates if need be.
func (b *bmc) edit(path string, change func(object)) {
	b.with(func() {
		resource := object{"@odata.id": v1 + path}
		if body := b.tree[v1+path]; body != nil {
			resource = decode(b.t, body)
		}
		change(resource)
		b.tree[v1+path] = encode(b.t, resource)
	})
}

func (b *bmc) set(path, key string, value any) { b.edit(path, func(o object) { o[key] = value }) }

func (b *bmc) requests(keep func(seen) bool) (kept []seen) {
	b.with(func() { kept = slices.DeleteFunc(slices.Clone(b.log), func(s seen) bool { return !keep(s) }) })
	return kept
}

func (b *bmc) changes() []seen {
	return b.requests(func(s seen) bool { return s.method != http.MethodGet })
}

func (b *bmc) reads(path string) int {
	return len(b.requests(func(s seen) bool { return s.method == http.MethodGet && s.path == path }))
}

func (b *bmc) logins() int {
	return len(b.requests(func(s seen) bool { return s.header.Get("Authorization") != "" }))
}

func (b *bmc) address() string { return b.server.Listener.Addr().String() }

func (b *bmc) client(options ...func(*redfish.Config)) *redfish.Client {
	config := redfish.Config{Address: b.address()}
	for _, option := range options {
		option(&config)
	}
	c := redfish.NewClient(config)
	b.t.Cleanup(c.Close)
	return c
}

func (b *bmc) loggedIn(options ...func(*redfish.Config)) *redfish.Client {
	b.t.Helper()
	c := b.client(options...)
	must(b.t, c.Login(b.t.Context(), goodLogin))
	return c
}

func (b *bmc) tryExplore(options ...func(*redfish.Config)) (*inventory.Report, error) {
	c := b.client(options...)
	defer c.Close()
	if err := c.Login(b.t.Context(), goodLogin); err != nil {
		return nil, err
	}
	return c.Explore(b.t.Context())
}

// explore returns a report without its clock, so that two can be compared.
func (b *bmc) explore(options ...func(*redfish.Config)) *inventory.Report {
	b.t.Helper()
	report, err := b.tryExplore(options...)
	must(b.t, err)
	report.ClockSkewSeconds = nil
	return report
}

func answer(status int, body string, header ...string) route {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		return true
	}
}

func hang(_ http.ResponseWriter, r *http.Request) bool {
	<-r.Context().Done()
	return true
}

func hangUp(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }

// inTurn uses each route once, and leaves later requests to the tree.
func inTurn(routes ...route) route {
	queue := make(chan route, len(routes))
	for _, r := range routes {
		queue <- r
	}
	close(queue)
	return func(w http.ResponseWriter, r *http.Request) bool {
		next := <-queue
		return next != nil && next(w, r)
	}
}

func decode(t testing.TB, body []byte) (o object) {
	if err := json.Unmarshal(body, &o); err != nil {
		t.Error(err)
	}
	return o
}

func encode(t testing.TB, value any) []byte {
	body, err := json.Marshal(value)
	if err != nil {
		t.Error(err)
	}
	return body
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func classed(t testing.TB, err error, class redfish.Class) *redfish.Error {
	t.Helper()
	e, ok := errors.AsType[*redfish.Error](err)
	if !ok {
		t.Fatalf("got %#v, want an *Error of class %s", err, class)
	}
	if e.Class != class {
		t.Fatalf("got %s (%v), want %s", e.Class, e, class)
	}
	return e
}

func refused(t testing.TB, err error) bool {
	t.Helper()
	e, ok := errors.AsType[*redfish.Error](err)
	if !ok {
		t.Fatalf("got %#v, want an *Error", err)
	}
	return e.Refused()
}

func wantClass(t testing.TB, err error, class redfish.Class) {
	t.Helper()
	_ = classed(t, err, class)
}
