package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func hasNote(status *client.Status, text string) bool {
	return slices.ContainsFunc(status.Notes, func(note string) bool { return strings.Contains(note, text) })
}

type streamCheck func(jetstream.JetStream, *jetstream.StreamInfo) bool

// awaitStream waits until the site's stream exists and passes the check.
func awaitStream(t *testing.T, s *harness.Site, what string, check streamCheck) {
	js := s.JetStream(jetstream.WithDefaultTimeout(time.Second))
	s.Await(what, func() bool {
		stream, err := js.Stream(t.Context(), bus.Stream)
		return err == nil && check(js, stream.CachedInfo())
	})
}

func TestChangedNATSReplicasAreAppliedToTheStream(t *testing.T) {
	t.Parallel()
	const ownLimit = 72 * time.Hour
	cluster := harness.StartNATSCluster(t, 3)
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.NATS.URL = cluster
	s.Start(server.RoleAPI)
	s.ImportFleet()
	awaitStream(t, s, "the operator sets a limit", func(js jetstream.JetStream, info *jetstream.StreamInfo) bool {
		info.Config.MaxAge = ownLimit
		_, err := js.UpdateStream(t.Context(), info.Config)
		return err == nil && info.State.Msgs > 0
	})
	for _, replicas := range []int{3, 1} {
		s.Settings.NATS.Replicas = replicas
		s.Restart(server.RoleAPI)
		what := fmt.Sprintf("the stream has %d copies, its events and its limit", replicas)
		awaitStream(t, s, what, func(_ jetstream.JetStream, info *jetstream.StreamInfo) bool {
			return info.Config.Replicas == replicas && info.Config.MaxAge == ownLimit && info.State.Msgs > 0
		})
	}
}

func TestMoreNATSReplicasThanServersAreReportedAndStopNoEvent(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start(server.RoleAPI)
	awaitStream(t, s, "the stream exists", func(jetstream.JetStream, *jetstream.StreamInfo) bool { return true })
	s.Settings.NATS.Replicas = 3
	s.Restart(server.RoleAPI)
	s.Await("status names the setting", func() bool { return hasNote(s.Now(), "nats.replicas") })
	s.ImportFleet()
	s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
	s.AwaitReadyz(s.Service, "200 ok")
}

func TestTheStreamFitsTheStorageThatNATSAllows(t *testing.T) {
	t.Parallel()
	small := &natsserver.Options{JetStream: true, JetStreamMaxStore: 900 << 20, JetStreamMaxMemory: 1 << 20}
	address := harness.StartNATS(t, small).ClientURL()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.NATS.URL = address
	s.Start(server.RoleAPI)
	s.ImportFleet()
	awaitStream(t, s, "the stream has an event", func(_ jetstream.JetStream, info *jetstream.StreamInfo) bool {
		return info.Config.MaxBytes == 512<<20 && info.State.Msgs > 0
	})
}

func TestNATSWithoutJetStreamIsReported(t *testing.T) {
	t.Parallel()
	plain := harness.StartNATS(t, &natsserver.Options{}).ClientURL()
	s := harness.New(t, sim.Options{})
	s.Settings.NATS.URL = plain
	s.Start(server.RoleAPI)
	s.AwaitReadyz(s.Service, "503 NATS cannot carry events")
	if now := s.Now(); !hasNote(now, "jetstream not enabled") {
		t.Errorf("the notes are %q", now.Notes)
	}
}
