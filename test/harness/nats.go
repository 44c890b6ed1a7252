package harness

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

// StartNATS runs a server with options of the test's own, on a free loopback port.
func StartNATS(t testing.TB, opts *server.Options) *server.Server {
	t.Helper()
	testenv.Slow(t)
	opts.Host, opts.Port, opts.StoreDir, opts.NoSigs = "127.0.0.1", server.RANDOM_PORT, t.TempDir(), true
	srv, err := server.NewServer(opts)
	Must(t, err)
	srv.Start()
	t.Cleanup(func() {
		srv.Shutdown()
		srv.WaitForShutdown()
	})
	if !srv.ReadyForConnections(poll.Limit) {
		t.Fatal("NATS did not start")
	}
	return srv
}

// StartNATSCluster runs a cluster with JetStream, and returns its URLs in the form of nats.url.
func StartNATSCluster(t testing.TB, size int) string {
	t.Helper()
	var routes []*url.URL
	var ports []int
	for range size {
		port := FreePort(t)
		routes = append(routes, &url.URL{Scheme: "nats", Host: fmt.Sprint("127.0.0.1:", port)})
		ports = append(ports, port)
	}
	var urls []string
	for i, port := range ports {
		node := StartNATS(t, &server.Options{
			ServerName: fmt.Sprint("n", i), JetStream: true, Routes: routes,
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port},
		})
		urls = append(urls, node.ClientURL())
	}
	return strings.Join(urls, ",")
}

// JetStream opens a connection of the test's own to the site's NATS.
func (s *Site) JetStream(opts ...jetstream.JetStreamOpt) jetstream.JetStream {
	s.t.Helper()
	conn, err := nats.Connect(s.Settings.NATS.URL)
	s.Must(err)
	s.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, opts...)
	s.Must(err)
	return js
}
