package harness

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim"
)

// ReplicaShell is a Shell in which the service runs on a site's servers and fleet.
// It is for tests that signal a replica, or that measure its process.
type ReplicaShell struct {
	*Shell
	// API is the address at which the replica will listen.
	API string
}

// ReplicaShell also points the site's fleet at the new replica's DHCP port.
func (s *Site) ReplicaShell() ReplicaShell {
	s.t.Helper()
	sh := NewShell(s.t)
	s.Settings.DHCP.Listen = sh.Configure(int(s.Fleet.Port()), int(s.Fleet.RelayPort())).String()
	api := fmt.Sprint("127.0.0.1:", FreePort(s.t))
	sh.Set("MUSTER_SERVER", api)
	sh.Set("MUSTER_API_LISTEN", api)
	sh.Set("MUSTER_DATABASE_URL", s.Settings.Database.URL)
	sh.Set("MUSTER_DATABASE_MAX_CONNECTIONS", s.Settings.Database.MaxConnections)
	sh.Set("MUSTER_NATS_URL", s.Settings.NATS.URL)
	sh.Set("MUSTER_CREDENTIALS_KEY_FILE", s.Settings.Credentials.KeyFile)
	return ReplicaShell{sh, api}
}

// With returns a copy of the shell that has one more variable.
func (sh ReplicaShell) With(name, value string) ReplicaShell {
	sh.Shell = new(*sh.Shell)
	sh.Env = slices.Clone(sh.Env)
	sh.Set(name, value)
	return sh
}

// ImportFleet imports the fleet's expected inventory.
func (sh ReplicaShell) ImportFleet(fleet *sim.Fleet) {
	sh.T.Helper()
	sh.WriteInventory(fleet)
	sh.Run(0, "expected import site.json")
}

// AwaitReadyz waits until /readyz gives the answer, in the form of [Get].
func (sh ReplicaShell) AwaitReadyz(serve *Command, want string) {
	sh.T.Helper()
	serve.Await("/readyz says "+want, func() bool { return Get(sh.API, "/readyz") == want })
}

// Metric returns the value of one series, or 0 if the replica has no such series.
func (sh ReplicaShell) Metric(series string) float64 {
	_, rest, _ := strings.Cut(Get(sh.API, "/metrics"), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64) // No text gives 0.
	return value
}

// Get returns the status and the text of a replica's answer, as in "200 ok", or else the error.
func Get(api, path string) string {
	resp, err := http.Get("http://" + api + path)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body) // A text that is cut short matches nothing.
	return fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(string(text)))
}
