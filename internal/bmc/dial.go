package bmc

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/pkg/redfish"
)

// Dialer makes Redfish clients by the configuration.
type Dialer struct {
	env   *worker.Env
	roots *x509.CertPool
}

// NewDialer reads the CA file, if there is one.
func NewDialer(env *worker.Env) (*Dialer, error) {
	d := &Dialer{env: env}
	zeroErrors(env.Metrics)
	if path := env.Config.SiteExplorer.BMCCAFile; path != "" {
		var err error
		if d.roots, err = secrets.ReadCAs(path); err != nil {
			return nil, fmt.Errorf("site_explorer.bmc_ca_file: %w", err)
		}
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
		CountResults: true, // a job holds them while it waits for the database
	}
	var renewalErr error
	cfg.Pinned = pinned(settings, a.Endpoint)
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
	if class := ClassOf(err); class != "" && !errors.Is(err, context.Canceled) {
		d.env.Metrics.RedfishErrors.WithLabelValues(string(class), vendorLabel(client.Vendor(), a.Endpoint.Kind)).Inc()
	}
	return err
}

// ClassOf returns the class of a Redfish error, and "" for any other.
func ClassOf(err error) redfish.Class {
	if e, ok := errors.AsType[*redfish.Error](err); ok {
		return e.Class
	}
	return ""
}

// Refused reports whether a change that failed with err was certainly not applied.
func Refused(err error) bool {
	e, ok := errors.AsType[*redfish.Error](err)
	return ok && e.Refused()
}
