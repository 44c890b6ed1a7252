package test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

// smallDisk mounts a file system of the given size. It takes memory only for what is written to it.
func smallDisk(t *testing.T, size string) string {
	dir := t.TempDir()
	mountSmallDisk(t, dir, size)
	return dir
}

func mountSmallDisk(t *testing.T, dir, size string) {
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=0700,size="+size); err != nil {
		testenv.Unavailable(t, fmt.Errorf("mount a tmpfs: %w", err))
	}
	t.Cleanup(func() { harness.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

// fillDisk takes all the space of a disk of 64 MiB, until free is called.
func fillDisk(t *testing.T, dir string) (free func()) {
	path := filepath.Join(dir, "filler")
	if err := os.WriteFile(path, make([]byte, 64<<20+1), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}
	return func() { harness.Must(t, os.Remove(path)) }
}

// awaitEventsFlow waits until the outbox is empty, and every consumer has taken its events.
func awaitEventsFlow(t *testing.T, s *harness.Site) {
	s.AwaitSQL(`NOT EXISTS (SELECT FROM outbox)`)
	s.Await("the five consumers have caught up", func() bool {
		lag, err := s.Bus.Lag(t.Context())
		var behind uint64
		for _, n := range lag {
			behind += n
		}
		return err == nil && len(lag) == 5 && behind == 0
	})
	s.AwaitReadyz(s.Service, "200 ok")
}

func TestEmbeddedNATSStartsItsStreamWithLittleFreeSpace(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t, "1200m")
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.NATS.URL, s.Settings.DataDir = "", dir
	s.Begin()
	s.AwaitReady()
	awaitEventsFlow(t, s)
}

// The stream was made on a roomy disk, with a limit of 1 GiB.
func TestEmbeddedNATSKeepsItsEventsWhenTheDiskHasShrunk(t *testing.T) {
	t.Parallel()
	dir := smallDisk(t, "8g")
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.NATS.URL, s.Settings.DataDir = "", dir
	s.Begin()
	s.AwaitReady()
	awaitEventsFlow(t, s)
	s.Stop()

	s.Must(syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT, "size=64m"))
	s.Start()
	if last, err := s.Bus.Latest(t.Context(), "muster.machine.ready"); err != nil || last == 0 {
		t.Fatalf("the stream's last event is number %d: %v", last, err)
	}
	awaitEventsFlow(t, s)
}

func TestEmbeddedNATSReportsAFullDiskAndRecovers(t *testing.T) {
	t.Parallel()
	for name, fromTheStart := range map[string]bool{"while it runs": false, "from the start": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := smallDisk(t, "8g")
			s := harness.New(t, sim.Options{Hosts: 20})
			s.Settings.NATS.URL, s.Settings.DataDir = "", dir
			if !fromTheStart {
				s.Start()
				awaitEventsFlow(t, s)
			}
			s.Must(syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT, "size=64m"))
			free := fillDisk(t, dir)
			if fromTheStart {
				s.Start()
			}
			s.Fleet.Hosts()[0].SetFaults(sim.Faults{Unplugged: true}) // so that some work stays pending
			s.ImportFleet()
			s.PowerOn()
			s.AwaitReadyz(s.Service, "503 NATS cannot carry events")
			s.Await("status names the disk, and gives no estimate", func() bool {
				now := s.Now()
				stalled := now.Pace.Limit != nil && now.Pace.Limit.Cause == client.LimitStalled
				return hasNote(now, "is full") && stalled && now.Pace.SecondsLeft == nil
			})

			free()
			s.Fleet.Hosts()[0].SetFaults(sim.Faults{})
			s.AwaitReady()
			awaitEventsFlow(t, s)
			if hasNote(s.Now(), "NATS") {
				t.Errorf("the notes stay: %q", s.Now().Notes)
			}
			// Other programs reach the new server through the same socket.
			conn, err := nats.Connect("nats://socket", nats.SkipHostLookup(), nats.SetCustomDialer(socketDialer(dir)))
			s.Must(err)
			defer conn.Close()
			js, err := jetstream.New(conn)
			s.Must(err)
			_, err = js.Stream(t.Context(), bus.Stream)
			s.Must(err)
		})
	}
}

type socketDialer string

func (dir socketDialer) Dial(string, string) (net.Conn, error) {
	return net.Dial("unix", filepath.Join(string(dir), "nats.sock"))
}
