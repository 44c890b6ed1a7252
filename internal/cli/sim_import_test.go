package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/muster/muster/test/harness/dhcptest"
)

func TestSimStartsNothingIfItsImportIsRefused(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- r.Method + " " + r.URL.Path + " " + string(body)
		http.Error(w, `{"detail": "this token can change nothing"}`, http.StatusForbidden)
	}))
	defer server.Close()
	sink := dhcptest.Start(t, dhcptest.Config{Decide: dhcptest.IgnoreAll})

	var out, complaint strings.Builder
	args := []string{"sim", "--import", "--server", server.URL, "--port", "0", "--relay-port", "0", "--dhcp-server", sink.Addr().String()}
	if code := Run(t.Context(), args, nil, &out, &complaint); code != 1 || !strings.Contains(complaint.String(), "--import: this token can change nothing") {
		t.Fatalf("exit code %d: %s", code, &complaint)
	}
	if request := <-sent; !strings.HasPrefix(request, "POST /api/v1/expected ") || strings.Count(request, "bmc_mac_address") != 10 {
		t.Errorf("want an import of 10 hosts, got %s", request)
	}
	if out.Len() > 0 || len(sink.Seen()) > 0 {
		t.Errorf("the fleet started: %s", &out)
	}
}
