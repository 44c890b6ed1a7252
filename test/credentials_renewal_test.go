package test

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/adopt"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/test/harness"
)

func TestMustersOwnResetExplainsOneNewCertificate(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	beginExploring(s)
	s.Await("it is explored", func() bool { return s.Of(host).ExploredAt != nil })
	s.Must(s.Store.EndpointDisturb(t.Context(), time.Now().Add(time.Hour), host.MAC))
	host.NewCertificate()
	askForProbes(t, s, host)
	wantCertificateAccepted(t, s, host)

	before := host.Stats().Requests
	host.NewCertificate()
	askForProbes(t, s, host)
	if n := host.Stats().Requests - before; n != 0 {
		t.Fatalf("%d requests went to a second new certificate", n)
	}
	s.AwaitReason(host, reason.CertificateChanged)
}

func TestAFlashThatBringsANewCertificateNeedsNoOperator(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, OldFirmware: 1})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{ResetTime: time.Hour})
	s.Begin()
	s.Await("the BMC is flashed", func() bool { return host.Stats().Flashes > 0 })
	host.SetFaults(sim.Faults{})
	host.NewCertificate()
	host.Return()
	awaitHardware(s)
	wantCertificateAccepted(t, s, host)
}

func TestNoStageSendsALoginToAChangedCertificate(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, WrongClocks: 1})
	s.Settings.Changes.RepairClock = true
	host := s.Fleet.Hosts()[0]
	beginExploring(s)
	s.Await("it is explored", func() bool { return s.Of(host).ExploredAt != nil })
	awaitProbes(s)
	host.NewCertificate()
	before := host.Stats()
	s.Restart(server.RolePreingest)
	s.Await("preingestion connects", func() bool { return host.Stats().Connections > before.Connections })
	s.Restart()
	s.AwaitReason(host, reason.CertificateChanged)
	if n := host.Stats().Requests - before.Requests; n != 0 {
		t.Fatalf("%d requests went to the new certificate", n)
	}
	acceptNewCertificate(t, s, host)
	awaitHardware(s)
}

func TestAdoptSendsNoLoginToAChangedCertificate(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	s.PowerOn()
	s.AwaitReason(host, reason.MissingCredentials)
	host.NewCertificate()
	askForProbes(t, s, host)
	s.AwaitReason(host, reason.CertificateChanged)
	items, _ := adoptRun(sh, 1, adoptAt(host))
	adoptWants(t, items[host.Addr()], adopt.NotTried, "accept-certificate")

	acceptNewCertificate(t, s, host)
	items, _ = adoptRun(sh, 0, adoptAt(host))
	adoptWants(t, items[host.Addr()], adopt.Adopted, "")
}
