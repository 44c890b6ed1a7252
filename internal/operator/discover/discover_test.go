package discover

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestParseRanges(t *testing.T) {
	t.Parallel()
	r, err := ParseRanges([]string{"127.0.1.9", "127.0.0.4/31", "127.0.0.6/30", "127.0.1.9/32"})
	got := slices.Collect(r.all)
	if err != nil || r.Size() != 5 || len(got) != 5 || got[0].String() != "127.0.0.4" || got[4].String() != "127.0.1.9" {
		t.Errorf("got %v, of size %d (%v)", got, r.Size(), err)
	}
	for _, word := range []string{"", "lab.example", "::1", "::1/128", "127.0.0.0/33", "127.0.0.1-9", "0.0.0.0/0", "169.254.0.0/24", "224.0.0.1"} {
		if _, err := ParseRanges([]string{word}); err == nil {
			t.Errorf("%q was accepted", word)
		}
	}
}

// scanOf scans the one address of a server with this handler.
func scanOf(t *testing.T, timeout time.Duration, handler http.HandlerFunc) Result {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Method != http.MethodGet || strings.TrimSuffix(r.URL.Path, "/") != "/redfish/v1" {
			t.Errorf("got %s %s with the headers %v", r.Method, r.URL, r.Header)
		}
		handler(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	at := netip.MustParseAddrPort(server.Listener.Addr().String())
	result, err := Scan(t.Context(), Ranges{netip.PrefixFrom(at.Addr(), 32)}, Options{Port: at.Port(), Rate: 100, Timeout: timeout})
	if err != nil || result.Scanned != 1 {
		t.Fatalf("scanned %d: %v", result.Scanned, err)
	}
	return result
}

func says(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func TestWhatARootShows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    Find
	}{
		"a vendor under Oem": {
			says(`{"RedfishVersion": "1.6.0", "Product": 7, "Oem": {"@odata.type": "x", "Acme": {"ServiceTag": " A1\u001b ", "ManagerMACAddress": "02-00-00-00-00-01"}}}`),
			Find{Vendor: "Acme", RedfishVersion: "1.6.0", Serial: "A1\ufffd", MAC: [6]byte{2, 0, 0, 0, 0, 1}},
		},
		"a DPU":        {says(`{"Vendor": "Nvidia", "Product": "BlueField-3 DPU", "Systems": {"@odata.id": "/s"}}`), Find{Vendor: "Nvidia", Product: "BlueField-3 DPU", DPU: true}},
		"a locked one": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, Find{LoginRequired: true}},
		"no slash": {func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/redfish/v1/" {
				w.WriteHeader(http.StatusPermanentRedirect)
			}
			says(`{"RedfishVersion": "1.0.1"}`)(w, r)
		}, Find{RedfishVersion: "1.0.1"}},
	} {
		result := scanOf(t, time.Minute, c.handler)
		if len(result.Items) != 1 || len(result.Items[0].Certificate) != 64 {
			t.Fatalf("%s: got %+v", name, result)
		}
		got := result.Items[0]
		c.want.IP, c.want.Port, c.want.Certificate = got.IP, got.Port, got.Certificate
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestWhatIsNoRoot(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for _, c := range []struct {
		want    string
		timeout time.Duration
		handler http.HandlerFunc
	}{
		{"no Redfish service root", time.Minute, says("<html>")},
		{"no Redfish service root", time.Minute, says(`{"Vendor": "a printer"}`)},
		{"HTTP 404", time.Minute, http.NotFound},
		{"not followed", time.Minute, http.RedirectHandler(elsewhere.URL+"/redfish/v1/", http.StatusFound).ServeHTTP},
		{"larger than", time.Minute, func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 4096))
			}
		}},
		{"no whole answer", 2 * time.Second, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	} {
		if result := scanOf(t, c.timeout, c.handler); len(result.Items) > 0 || len(result.Others) != 1 || !strings.Contains(result.Others[0].Detail, c.want) {
			t.Errorf("got %+v, want %q", result, c.want)
		}
	}
}

func TestTheRateHoldsAddressesBack(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var asked atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		says(`{"RedfishVersion": "1.0.1"}`)(w, r)
		time.AfterFunc(300*time.Millisecond, cancel)
	}))
	defer server.Close()
	at := netip.MustParseAddrPort(server.Listener.Addr().String())
	same := slices.Repeat(Ranges{netip.PrefixFrom(at.Addr(), 32)}, 20)
	if _, err := Scan(ctx, same, Options{Port: at.Port(), Rate: 0.001, Timeout: time.Minute}); !errors.Is(err, context.Canceled) || asked.Load() != 1 {
		t.Errorf("%d were asked, want the first alone (%v)", asked.Load(), err)
	}
}

func TestReadFinds(t *testing.T) {
	t.Parallel()
	const a, b = `{"ip": "127.0.0.1", "port": 1}`, `{"ip": "127.0.0.2"}`
	for _, input := range []string{`{"items": [` + a + "," + b + `], "scanned": 4}`, "[" + a + "," + b + "]", a + "\n" + b} {
		if finds, err := ReadFinds([]byte(input)); err != nil || len(finds) != 2 || finds[0].Port != 1 {
			t.Errorf("%s: got %v (%v)", input, finds, err)
		}
	}
	for _, input := range []string{"ADDRESS VENDOR", `{}`, `"127.0.0.1"`, `{"ip": "::1"}`, a[:9]} {
		if _, err := ReadFinds([]byte(input)); err == nil {
			t.Errorf("%s was accepted", input)
		}
	}
}
