package client_test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/pkg/client"
)

// serve returns a client of a server that runs the handler.
func serve(t *testing.T, opts client.Options, handler http.HandlerFunc) *client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, server.URL+"/", opts)
}

func connect(t *testing.T, server string, opts client.Options) *client.Client {
	t.Helper()
	c, err := client.New(server, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func reply(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// The table in docs/api.md is generated from the server's routes, so this holds the client to the server.
func TestEveryRouteHasAMethod(t *testing.T) {
	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(manual), "<!-- The rest is generated")
	rows := regexp.MustCompile("(?m)^\\| `([A-Z]+) (/\\S+)` \\|[^|]*\\|([^|]*)\\|([^|]*)\\|").FindAllStringSubmatch(table, -1)
	if len(rows) == 0 {
		t.Fatal("docs/api.md lists no routes")
	}
	var called sync.Map
	mux := http.NewServeMux()
	for _, row := range rows {
		mux.HandleFunc(row[1]+" /api/v1"+row[2], func(w http.ResponseWriter, r *http.Request) {
			called.Store(row[0], true)
			for name := range r.URL.Query() {
				if !strings.Contains(row[3], "`"+name+"`") {
					t.Errorf("%s takes no parameter %s", r.Pattern, name)
				}
			}
			if takesBody := strings.TrimSpace(row[4]) != ""; takesBody != (r.ContentLength > 0) {
				t.Errorf("%s got a body of %d bytes", r.Pattern, r.ContentLength)
			}
			reply(w, http.StatusOK, "null")
		})
	}
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s is no route", r.Method, r.URL) })

	c := reflect.ValueOf(serve(t, client.Options{}, mux.ServeHTTP))
	for _, action := range []client.Action{
		client.Refresh, client.ClearError, client.AcceptCertificate, client.FlashEnded, client.DeleteEndpoint,
		client.PauseMachine, client.ResumeMachine, client.DeleteMachine, client.DeleteMachineAndEndpoints,
	} {
		for i := range c.NumMethod() {
			callWith(c.Method(i), t.Context(), action, "key", []byte("file"), netip.MustParseAddr("127.64.0.5"))
		}
	}
	for _, row := range rows {
		if _, ok := called.Load(row[0]); !ok {
			t.Errorf("no method calls %s %s", row[1], row[2])
		}
	}
}

// callWith gives each parameter the sample of its type, or else its zero value. It reads any list that is returned.
func callWith(method reflect.Value, samples ...any) {
	var args []reflect.Value
	for parameter := range method.Type().Ins() {
		arg := reflect.Zero(parameter)
		for _, sample := range samples {
			if reflect.TypeOf(sample).AssignableTo(parameter) {
				arg = reflect.ValueOf(sample)
			}
		}
		args = append(args, arg)
	}
	if method.Type().IsVariadic() {
		args = args[:len(args)-1]
	}
	for _, result := range method.Call(args) {
		if result.Kind() == reflect.Func {
			for range result.Seq2() {
			}
		}
	}
}

func TestNewRefusesWhatIsNoServiceURL(t *testing.T) {
	for _, server := range []string{"", "127.0.0.1:8080", "ftp://127.0.0.1", "http://", "http://a b"} {
		if _, err := client.New(server, client.Options{}); err == nil {
			t.Errorf("%q passes", server)
		}
	}
}

func TestARequestCarriesTheTokenAndTheKeyAsOneSegment(t *testing.T) {
	c := serve(t, client.Options{Token: "t0ken"}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.EscapedPath() != "/api/v1/explain/%2E%2E%2Fa%3Fb" || r.Header.Get("Authorization") != "Bearer t0ken" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		reply(w, http.StatusOK, `{"state": "ready"}`)
	})
	if x, err := c.Explain(t.Context(), "../a?b"); err != nil || x.State != client.StateReady {
		t.Errorf("got %+v, %v", x, err)
	}
}

func TestAListFetchesPagesOnlyAsTheyAreNeeded(t *testing.T) {
	pages := map[string]string{
		"":  `{"items": [{"id": "a"}, {"id": "b"}], "next": "2"}`,
		"2": `{"items": [], "next": "3"}`,
		"3": `{"items": [{"id": "c"}], "next": "gone"}`,
	}
	var requests atomic.Int32
	c := serve(t, client.Options{}, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if page, ok := pages[r.URL.Query().Get("cursor")]; ok {
			reply(w, http.StatusOK, page)
		} else {
			reply(w, http.StatusBadRequest, `{"detail": "no such cursor"}`)
		}
	})
	list := c.Rollouts(t.Context())
	for _, err := range list {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	if n := requests.Load(); n != 1 {
		t.Errorf("the first item took %d requests", n)
	}
	got, err := client.Collect(list)
	if diff := cmp.Diff([]client.Rollout{{ID: "a"}, {ID: "b"}, {ID: "c"}}, got); diff != "" {
		t.Error(diff)
	}
	if client.StatusCode(err) != http.StatusBadRequest {
		t.Errorf("the last page gave %v", err)
	}
}

func TestARefusalIsAnErrorWithItsStatus(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusNotFound, `{"title": "Not Found", "detail": "no\u001b[2J BMC"}`, "no\ufffd[2J BMC"},
		{http.StatusUnprocessableEntity, `{"detail": "bad", "errors": [{"location": "row 2", "message": "no MAC"}]}`, "bad\nrow 2: no MAC"},
		{http.StatusBadGateway, `<html>`, "answers 502 Bad Gateway: is it Muster"},
		{http.StatusTemporaryRedirect, ``, "answers 307"},
	} {
		_, err := serve(t, client.Options{}, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				t.Error("a redirect was followed")
			}
			w.Header().Set("Location", "/moved")
			reply(w, c.status, c.body)
		}).Status(t.Context())
		if client.StatusCode(err) != c.status || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %d with %q", err, c.status, c.want)
		}
	}
}

func TestNoAnswerIsAConnectionError(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, "{}")
	}))
	defer server.Close()
	fails := func(opts client.Options, want string) {
		t.Helper()
		_, err := connect(t, server.URL, opts).Status(t.Context())
		if _, ok := errors.AsType[*client.ConnectionError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	fails(client.Options{CASetting: "--ca"}, "is not trusted (set --ca to its issuer's)")

	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	if _, err := connect(t, server.URL, client.Options{RootCAs: roots}).Status(t.Context()); err != nil {
		t.Errorf("with its CA: %v", err)
	}

	server.Close()
	fails(client.Options{ServerSetting: "--url"}, "no Muster answers at "+server.Listener.Addr().String()+" (set --url)")
}

func TestABusyServiceIsAskedAgainWithTheSameBody(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	c := serve(t, client.Options{}, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != "the file" {
			t.Errorf("the body is %q", body)
		}
		if requests.Add(1) == 1 {
			reply(w, http.StatusTooManyRequests, "{}")
			return
		}
		reply(w, http.StatusOK, `{"unchanged": 7}`)
	})
	if result, err := c.ImportFile(t.Context(), "site.csv", []byte("the file")); err != nil || result.Unchanged != 7 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAWaitForABusyServiceIsBounded(t *testing.T) {
	busy := func(seconds string) *client.Client {
		return serve(t, client.Options{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", seconds)
			reply(w, http.StatusTooManyRequests, "{}")
		})
	}
	if _, err := busy("600").Status(t.Context()); client.StatusCode(err) != http.StatusTooManyRequests {
		t.Errorf("a wait of ten minutes gave %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := busy("60").Status(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an ended context gave %v", err)
	}
}

func TestASelectionIsSentInChunksAndKeepsWhatWasDoneBeforeAFailure(t *testing.T) {
	const host, dpu = `"02:00:00:00:00:01"`, `"02:00:00:00:00:02"`
	requests := make(chan string, 10)
	c := serve(t, client.Options{}, func(w http.ResponseWriter, r *http.Request) {
		var selection client.MendSelection
		_ = json.NewDecoder(r.Body).Decode(&selection)
		query := r.URL.Query()
		requests <- fmt.Sprintf("%d keys, racks %v, endpoints=%s, cursor=%s",
			len(selection.Keys), selection.Racks, query.Get("endpoints"), query.Get("cursor"))
		switch {
		case len(selection.Keys) == 1:
			reply(w, http.StatusServiceUnavailable, "{}")
		case query.Get("cursor") == "":
			reply(w, http.StatusOK, `{"macs": [`+host+`], "items": [{"mac": `+host+`}], "next": "2"}`)
		default:
			reply(w, http.StatusOK, `{"macs": [`+host+`,`+dpu+`], "items": [{"mac": `+host+`}]}`)
		}
	})
	selection := client.MendSelection{Filter: client.Filter{Racks: []string{"a"}}, Keys: make([]string, 251)}
	done, err := c.ApplyToSelection(t.Context(), client.DeleteMachineAndEndpoints, selection, false)
	if client.StatusCode(err) != http.StatusServiceUnavailable || len(done.Items) != 1 || len(done.MACs) != 2 {
		t.Fatalf("got %+v, %v", done, err)
	}
	for _, want := range []string{
		"250 keys, racks [a], endpoints=true, cursor=",
		"250 keys, racks [a], endpoints=true, cursor=2",
		"1 keys, racks [a], endpoints=true, cursor=",
	} {
		if got := <-requests; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
