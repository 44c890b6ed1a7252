package test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestTheExampleConsumerFollowsAndCatchesUp(t *testing.T) {
	t.Parallel()
	example := harness.Build(t, "examples/events")
	for _, server := range []string{"embedded", "outside"} {
		t.Run(server, func(t *testing.T) {
			s := harness.New(t, sim.Options{Hosts: 3})
			var args []string
			if server == "embedded" {
				dir, err := os.MkdirTemp("", "feed") //nolint:usetesting // a socket's path must be short
				s.Must(err)
				t.Cleanup(func() { _ = os.RemoveAll(dir) })
				s.Settings.NATS.URL, s.Settings.DataDir, args = "", dir, []string{"-socket", filepath.Join(dir,
					"nats.sock")}
			}
			consume := func() (heard func(*sim.BMC), stop func()) {
				cmd := exec.Command(example, args...)
				cmd.Env = []string{"NATS_URL=" + s.Settings.NATS.URL}
				consumer := harness.Start(t, cmd)
				return func(b *sim.BMC) {
						s.AwaitState(client.StateReady, b)
						want := s.Of(b).MachineID
						s.Await("the consumer hears of "+b.MAC.String(), func() bool {
							for line := range strings.Lines(consumer.Stdout.String()) {
								var e inventory.Event
								if json.Unmarshal([]byte(line), &e) == nil && e.Subject == inventory.MachineReady &&
									e.MAC == b.MAC && e.MachineID == want {
									return true
								}
							}
							return false
						})
					}, func() {
						consumer.Signal(syscall.SIGTERM).Exit(0)
					}
			}
			hosts := s.Fleet.Hosts()
			hosts[1].SetFaults(sim.Faults{Unplugged: true})
			hosts[2].SetFaults(sim.Faults{Unplugged: true})
			s.Begin()

			// What came before it first ran, and then what comes while it runs.
			s.AwaitState(client.StateReady, hosts[0])
			heard, stop := consume()
			heard(hosts[0])
			hosts[1].Plug()
			heard(hosts[1])
			stop()

			// What came while it was away, across a restart of Muster.
			hosts[2].Plug()
			s.AwaitReady()
			s.Restart()
			heard, stop = consume()
			heard(hosts[2])
			stop()

			if server == "outside" {
				wantFeedPlace(t, s)
			}
		})
	}
}

// wantFeedPlace checks that NATS keeps the consumer's place, and that its acknowledgements take nothing from others.
func wantFeedPlace(t *testing.T, s *harness.Site) {
	js := s.JetStream()
	first, err := js.Consumer(t.Context(), "MUSTER", "example")
	s.Must(err)
	second, err := js.CreateConsumer(t.Context(), "MUSTER",
		jetstream.ConsumerConfig{Durable: "second", FilterSubject: string(inventory.MachineReady)})
	s.Must(err)
	if done, waiting := first.CachedInfo().AckFloor.Stream, second.CachedInfo().NumPending; done == 0 || waiting < 3 {
		t.Errorf("the first has acknowledged up to %d, and %d events wait for a second", done, waiting)
	}
}
