package bmc

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Dialer makes Redfish clients by the configuration.
type Dialer struct {
	env   *worker.Env
	roots *x509.CertPool
}

func NewDialer(env *worker.Env) (*Dialer, error) {
	d := &Dialer{env: env}
	// Every series starts at zero, or rate() would miss the first error of each.
	for _, class := range errorClasses {
		env.Metrics.RedfishErrors.WithLabelValues(string(class), otherVendor)
		env.Metrics.RedfishErrors.WithLabelValues(string(class), unknownVendor)
		for _, vendor := range redfish.Vendors() {
			env.Metrics.RedfishErrors.WithLabelValues(string(class), vendor.ID)
		}
	}
	if path := env.Config.SiteExplorer.BMCCAFile; path != "" {
		roots, err := secrets.ReadCAs(path)
		if err != nil {
			return nil, fmt.Errorf("site_explorer.bmc_ca_file: %w", err)
		}
		d.roots = roots
	}
	return d, nil
}

// Talk gives fn a client for the BMC's current address, and counts what it does with it.
// The client sends nothing to a certificate that has changed without an explanation.
func (d *Dialer) Talk(a *Access, job *worker.Job, fn func(*redfish.Client) error) error {
	settings := d.env.Config.SiteExplorer
	cfg := redfish.Config{
		Address: netip.AddrPortFrom(a.IP, settings.OverrideTargetPort).String(), Proxy: settings.BMCProxy,
		LegacyTLS: settings.AllowLegacyTLS, RootCAs: d.roots, OnReply: job.Heard,
		RequestTimeout: settings.RequestTimeout.Duration, FirmwareTimeout: settings.FirmwareTimeout.Duration,
		CountResults: true, // a job holds its results in memory while it waits for the database
	}
	if !credentials.TrustsCA(settings) {
		cfg.Pinned = a.Endpoint.Certificate
	}
	var renewalErr error
	cfg.AcceptChange = func(seen string) (renewed bool) {
		renewed, renewalErr = a.renewCertificate(job, seen)
		return renewed
	}
	client := redfish.NewClient(cfg)
	defer client.Close()
	if a.BySession() {
		client.UseSessions()
	}
	err := fn(client)
	if renewalErr != nil {
		err = renewalErr // the certificate was refused for want of the database
	}
	client.Close() // so that the logout is counted
	d.env.Metrics.RedfishRequests.Add(float64(client.Requests()))
	if class := redfish.ClassOf(err); class != "" && !errors.Is(err, context.Canceled) {
		vendor := vendorLabel(client.Vendor(), a.Endpoint.Kind)
		d.env.Metrics.RedfishErrors.WithLabelValues(string(class), vendor).Inc()
	}
	return err
}

// SettleProven books the proven login against the BMC's budget, unless it was accepted. err is that of the login.
func (a *Access) SettleProven(login credentials.Candidate, state redfish.LoginState, err error, now time.Time) {
	switch state {
	case redfish.LoginRejected:
		a.Rejected(login, now)
	case redfish.LoginNotSent:
		a.Unsent(login)
	case redfish.LoginUnknown:
		// Only silence leaves room for a rejection that went unheard. A BMC that restarts drops connections.
		a.Unjudged(login, redfish.ClassOf(err) != redfish.ClassTimeout, now)
	case redfish.LoginAccepted:
	}
}

// renewalTimeout bounds the wait for a turn at the database in the middle of a handshake.
const renewalTimeout = 15 * time.Second

// renewCertificate trusts a new certificate if Muster's own change explains it. That is stored
// before a login is sent, so that no crash lets the same change explain a second certificate.
func (a *Access) renewCertificate(job *worker.Job, seen string) (renewed bool, _ error) {
	settings := a.Config.SiteExplorer
	if !credentials.ExplainsCertificate(settings, a.Endpoint, seen, time.Time{}) {
		return false, nil // not at any time, so the database need not be asked
	}
	ctx, cancel := context.WithTimeout(context.Background(), renewalTimeout)
	defer cancel()
	err := job.Commit(ctx, func(ctx context.Context, tx *store.Tx) error {
		endpoints, err := store.Endpoints(ctx, tx.Queries, []inventory.MAC{a.MAC})
		renewed = credentials.ExplainsCertificate(settings, endpoints[a.MAC], seen, tx.Now)
		if err != nil || !renewed {
			return err
		}
		detail := fmt.Sprintf("after Muster's own reset or flash, its SHA-256 is %s", seen)
		tx.Note(a.MAC, inventory.PhaseExploration, "certificate_accepted", detail)
		tx.Alert(a.MAC, reason.CertificateChanged, "")
		return tx.EndpointRenewCertificate(ctx, seen, a.MAC)
	})
	return renewed && err == nil, err
}

// These label the errors of a vendor that Muster does not know, and of a BMC that named no vendor.
const otherVendor, unknownVendor = "other", "unknown"

var errorClasses = []redfish.Class{
	redfish.ClassRefused, redfish.ClassTimeout, redfish.ClassUnreachable, redfish.ClassLegacyTLS,
	redfish.ClassCertificate, redfish.ClassNotRedfish, redfish.ClassUnauthorized, redfish.ClassPasswordChange,
	redfish.ClassBusy, redfish.ClassNotReady, redfish.ClassTooLarge, redfish.ClassRedfish,
}

// vendorLabel goes by what the BMC said in this conversation, or else by what it is known to be.
func vendorLabel(said string, kind inventory.Kind) string {
	switch {
	case said == "" && kind == inventory.KindDPU:
		return redfish.DPUVendor
	case said == "":
		return unknownVendor
	}
	return cmp.Or(redfish.VendorLabel(said), otherVendor)
}
