package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// alertDetail returns "" if the BMC does not have the alert.
func alertDetail(s *harness.Site, b *sim.BMC, why reason.Reason) string {
	alerts := s.Of(b).Alerts
	if i := slices.IndexFunc(alerts, func(a client.Alert) bool { return a.Reason == why }); i >= 0 {
		return alerts[i].Detail
	}
	return ""
}

func expirePasswords(t *testing.T, s *harness.Site) {
	t.Helper()
	for _, b := range s.Fleet.BMCs() {
		b.ExpirePassword()
	}
	askForProbes(t, s, s.Fleet.BMCs()...)
}

func TestAnExpiredPasswordRaisesAnAlertUntilRotationReplacesIt(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Begin()
	s.AwaitReady()
	expirePasswords(t, s)
	for _, b := range s.Fleet.BMCs() {
		detail := alertDetail(s, b, reason.PasswordChangeRequired)
		if !strings.Contains(detail, "has expired") || !strings.Contains(detail, "credentials.rotate is off") {
			t.Errorf("the %s's alert says %q", b.Kind, detail)
		}
	}
	s.Settings.Credentials.Rotate = config.RotateUnique
	s.Restart()
	awaitProbes(s)
	for renewals := 1; renewals <= 4; renewals++ {
		expirePasswords(t, s)
		for _, b := range s.Fleet.BMCs() {
			wantBMCPassword(t, b, string(s.Key.DeriveRenewed(b.MAC, renewals)), renewals+1)
			wantFailedLogins(t, b, 0)
		}
	}
	wantCount(t, "alerts", len(s.Now().Alerts), 0)
}

func TestAUniquePasswordStandsInForAnExpiredSitePassword(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1}, rotateToSite)
	s.Begin()
	s.AwaitReady()
	askForProbes(t, s, s.Fleet.BMCs()...)
	expirePasswords(t, s)
	askForProbes(t, s, s.Fleet.BMCs()...) // which must not bring the expired password back
	for _, b := range s.Fleet.BMCs() {
		wantBMCPassword(t, b, string(s.Key.DeriveRenewed(b.MAC, 1)), 2)
		if alertDetail(s, b, reason.SitePasswordExpired) == "" {
			t.Errorf("the %s has no alert", b.Kind)
		}
	}
	s.Settings.Credentials.SitePassword = "Next-Site-Pw7"
	s.Restart()
	awaitProbes(s)
	for _, b := range s.Fleet.BMCs() {
		wantBMCPassword(t, b, "Next-Site-Pw7", 3)
		wantFailedLogins(t, b, 0)
	}
	wantCount(t, "alerts", len(s.Now().Alerts), 0)
}

func TestAPasswordThatExpiresInMidFlashCostsNoSecondUpload(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, OldFirmware: 1, FlashTime: time.Hour})
	s.Settings.Credentials.Rotate = config.RotateUnique
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.Await("the flash starts", host.Flashing)
	host.ExpirePassword()
	s.Await("the password is replaced", func() bool { return host.Stats().PasswordChanges == 2 })
	s.Await("it is ready", func() bool {
		if host.Flashing() {
			host.FinishFlash()
		}
		return s.Of(host).State == client.StateReady
	})
	wantCount(t, "second flashes", host.Stats().RepeatFlashes, 0)
	wantFailedLogins(t, host, 0)
	if !host.FirmwareCurrent() {
		t.Errorf("it runs %v", host.Firmware())
	}
}

func TestAUniquePasswordIsCutToFitTwelveCharacters(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3})
	s.Settings.Credentials.Rotate = config.RotateUnique
	shown, hidden, tiny := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1], s.Fleet.Hosts()[2]
	shown.SetPasswordLimits(8, 12)
	hidden.SetPasswordLimits(8, 12)
	hidden.ExpirePassword() // a BMC that demands a password does not show its limits
	tiny.SetPasswordLimits(1, 8)
	s.Begin()
	s.AwaitState(client.StateReady, shown, hidden)
	for _, b := range []*sim.BMC{shown, hidden} {
		wantBMCPassword(t, b, string(s.Key.Derive(b.MAC)[:12]), 1)
		wantFailedLogins(t, b, 0)
	}
	wantCount(t, "writes to a BMC that shows its limit", shown.Stats().Writes, 1)
	if detail := s.AwaitReason(tiny, reason.PasswordDoesNotFit); !strings.Contains(detail, "at most 8") {
		t.Errorf("%q does not give the limit", detail)
	}
}
