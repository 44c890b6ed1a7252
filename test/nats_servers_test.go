package test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/lab/freeport"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator/site"
	service "github.com/muster/muster/internal/server"
	"github.com/muster/muster/test/harness"
)

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hasNote(status *site.Status, text string) bool {
	return slices.ContainsFunc(status.Notes, func(note string) bool { return strings.Contains(note, text) })
}

// startNATSServer runs a server with options of the test's own, and returns its URL.
func startNATSServer(t *testing.T, opts *server.Options) string {
	opts.Host, opts.Port, opts.StoreDir, opts.NoSigs = "127.0.0.1", server.RANDOM_PORT, t.TempDir(), true
	srv, err := server.NewServer(opts)
	mustSucceed(t, err)
	srv.Start()
	t.Cleanup(func() {
		srv.Shutdown()
		srv.WaitForShutdown()
	})
	if !srv.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return srv.ClientURL()
}

func startNATSCluster(t *testing.T, size int) string {
	var routes []*url.URL
	var ports []int
	for range size {
		address, err := freeport.Range{First: 20000, Last: 29999}.Pick(t.Context())
		mustSucceed(t, err)
		routes = append(routes, &url.URL{Scheme: "nats", Host: address.String()})
		ports = append(ports, int(address.Port()))
	}
	var urls []string
	for i, port := range ports {
		urls = append(urls, startNATSServer(t, &server.Options{
			ServerName: fmt.Sprint("n", i), JetStream: true, Routes: routes,
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port},
		}))
	}
	return strings.Join(urls, ",")
}

type streamCheck func(jetstream.JetStream, *jetstream.StreamInfo) bool

// awaitStream waits until the site's stream exists and passes the check.
func awaitStream(t *testing.T, s *harness.Site, what string, check streamCheck) {
	conn, err := nats.Connect(s.Settings.NATS.URL)
	s.Must(err)
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	s.Must(err)
	s.Await(what, func() bool {
		stream, err := js.Stream(t.Context(), bus.Stream)
		return err == nil && check(js, stream.CachedInfo())
	})
}

func TestChangedNATSReplicasAreAppliedToTheStream(t *testing.T) {
	t.Parallel()
	const ownLimit = 72 * time.Hour
	cluster := startNATSCluster(t, 3)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.NATS.URL = cluster
	s.Start(service.RoleAPI)
	s.ImportFleet()
	awaitStream(t, s, "the operator sets a limit", func(js jetstream.JetStream, info *jetstream.StreamInfo) bool {
		info.Config.MaxAge = ownLimit
		_, err := js.UpdateStream(t.Context(), info.Config)
		return err == nil && info.State.Msgs > 0
	})
	for _, replicas := range []int{3, 1} {
		s.Settings.NATS.Replicas = replicas
		s.Restart(service.RoleAPI)
		what := fmt.Sprintf("the stream has %d copies, its events and its limit", replicas)
		awaitStream(t, s, what, func(_ jetstream.JetStream, info *jetstream.StreamInfo) bool {
			return info.Config.Replicas == replicas && info.Config.MaxAge == ownLimit && info.State.Msgs > 0
		})
	}
}

func TestMoreNATSReplicasThanServersAreReportedAndStopNoEvent(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start(service.RoleAPI)
	awaitStream(t, s, "the stream exists", func(jetstream.JetStream, *jetstream.StreamInfo) bool { return true })
	s.Settings.NATS.Replicas = 3
	s.Restart(service.RoleAPI)
	s.Await("status names the setting", func() bool { return hasNote(s.Now(), "nats.replicas") })
	s.ImportFleet()
	awaitSQLTruth(s, `NOT EXISTS (SELECT FROM outbox)`)
	awaitReadyz(s, s.Service.API, "200 ok")
}

func TestTheStreamFitsTheStorageThatNATSAllows(t *testing.T) {
	t.Parallel()
	small := &server.Options{JetStream: true, JetStreamMaxStore: 900 << 20, JetStreamMaxMemory: 1 << 20}
	address := startNATSServer(t, small)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.NATS.URL = address
	s.Start(service.RoleAPI)
	s.ImportFleet()
	awaitStream(t, s, "the stream has an event", func(_ jetstream.JetStream, info *jetstream.StreamInfo) bool {
		return info.Config.MaxBytes == 512<<20 && info.State.Msgs > 0
	})
}

func TestNATSWithoutJetStreamIsReported(t *testing.T) {
	t.Parallel()
	plain := startNATSServer(t, &server.Options{})
	s := harness.New(t, sim.Options{})
	s.Settings.NATS.URL = plain
	s.Start(service.RoleAPI)
	awaitReadyz(s, s.Service.API, "503 NATS cannot carry events")
	if now := s.Now(); !hasNote(now, "jetstream not enabled") {
		t.Errorf("the notes are %q", now.Notes)
	}
}
