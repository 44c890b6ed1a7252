package redfish

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// crowdOn returns a function that makes clients with a small pool, for a BMC whose every reply takes most of it.
func crowdOn(t *testing.T, config Config) func() *Client {
	body := `{"Members":[` + strings.Repeat(`{},`, maxMembers) + `{}]}`
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	pool := newMemoryPool(2*smallNeedBytes, time.Hour)
	config.Address, config.RequestTimeout = server.Listener.Addr().String(), 10*time.Second
	return func() *Client {
		c := NewClient(config)
		c.memory.share = pool.newShare()
		t.Cleanup(c.Close)
		return c
	}
}

func TestIdleClientsKeepNoMemoryFromOthers(t *testing.T) {
	t.Parallel()
	newClient := crowdOn(t, Config{})
	for i := range 10 {
		if _, err := newClient().Read(t.Context(), rootPath+"Chassis"); err != nil {
			t.Fatalf("beside %d idle clients: %v", i, err)
		}
	}
}

func TestResultsCanStayCountedUntilTheClientCloses(t *testing.T) {
	t.Parallel()
	c := crowdOn(t, Config{CountResults: true})()
	if _, err := c.Read(t.Context(), rootPath+"Chassis"); err != nil {
		t.Fatal(err)
	}
	pool := c.memory.share.pool
	held := pool.used
	c.Close()
	if held == 0 || pool.used != 0 {
		t.Errorf("it held %d bytes, and %d once closed", held, pool.used)
	}
}
