package test

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func certificateSum(b *sim.BMC) string { return fmt.Sprintf("%x", sha256.Sum256(b.Certificate().Raw)) }

// siteWithANewCertificate has one ready host, whose certificate has changed and been seen.
func siteWithANewCertificate(t *testing.T, pin bool) (_ *harness.Site, _ *sim.BMC, requests int) {
	t.Helper()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.SiteExplorer.PinCertificates = pin
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitReady()
	s.AwaitQuiet()
	before := host.Stats().Requests
	host.NewCertificate()
	askForProbes(t, s, host)
	return s, host, host.Stats().Requests - before
}

func acceptNewCertificate(t *testing.T, s *harness.Site, b *sim.BMC) {
	t.Helper()
	_, err := s.Apply(t.Context(), b.MAC.String(), command.ActionAccept)
	s.Must(err)
}

func wantCertificateAccepted(t *testing.T, s *harness.Site, b *sim.BMC) {
	t.Helper()
	awaitAlertsGone(s, b)
	awaitProbes(s)
	if x := s.Of(b); x.Certificate != certificateSum(b) || len(x.Alerts) > 0 {
		t.Errorf("the certificate is %s, with %v; want %s", x.Certificate, x.Alerts, certificateSum(b))
	}
}

func TestAChangedCertificateIsSentNothingUntilAccepted(t *testing.T) {
	t.Parallel()
	s, host, requests := siteWithANewCertificate(t, false)
	askForProbes(t, s, host)
	detail := s.AwaitReason(host, reason.CertificateChanged)
	if !strings.Contains(detail, certificateSum(host)) || requests != 0 {
		t.Errorf("got %q after %d requests, want the new certificate named and nothing sent", detail, requests)
	}
	acceptNewCertificate(t, s, host)
	wantCertificateAccepted(t, s, host)
}

func TestAPinnedCertificateHoldsLoginsUntilTheNewOneIsAccepted(t *testing.T) {
	t.Parallel()
	s, host, requests := siteWithANewCertificate(t, true)
	before := host.Stats()
	s.Await("three more probes", func() bool { return host.Stats().Connections >= before.Connections+3 })
	s.AwaitReason(host, reason.CertificateRejected)
	requests += host.Stats().Requests - before.Requests
	if requests != 0 {
		t.Errorf("%d requests went to the new certificate", requests)
	}
	acceptNewCertificate(t, s, host)
	wantCertificateAccepted(t, s, host)
}

func TestUnpinningACertificateDoesNotHideItsChange(t *testing.T) {
	t.Parallel()
	s, host, _ := siteWithANewCertificate(t, true)
	s.Settings.SiteExplorer.PinCertificates = false
	s.Restart()
	askForProbes(t, s, host)
	s.AwaitReason(host, reason.CertificateChanged)
	if s.Of(host).Certificate == certificateSum(host) {
		t.Error("the new certificate was accepted")
	}
}

func TestACertificateAuthorityFileAdmitsOnlyItsOwn(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2})
	ours, foreign := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	foreign.NewCertificate()
	path := filepath.Join(t.TempDir(), "ca.pem")
	trust := func(bmcs ...*sim.BMC) {
		var file []byte
		for _, b := range bmcs {
			file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: b.Certificate().Raw})...)
		}
		s.Must(os.WriteFile(path, file, 0o600))
	}
	trust(ours)
	s.Settings.SiteExplorer.BMCCAFile = path
	s.Begin()
	s.AwaitState(client.StateReady, ours)
	s.AwaitReason(foreign, reason.CertificateRejected)
	if n := foreign.Stats().Requests; n != 0 {
		t.Errorf("%d requests went to a foreign certificate", n)
	}
	trust(ours, foreign)
	s.Restart()
	s.AwaitReady()
	wantCertificateAccepted(t, s, foreign)
}
