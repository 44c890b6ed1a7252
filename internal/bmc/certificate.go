package bmc

import (
	"context"
	"fmt"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// renewalTimeout bounds the wait for a turn at the database in the middle of a handshake.
const renewalTimeout = 15 * time.Second

// pinned returns the only certificate to which a request may go, or "" if there is none.
// A certificate authority vouches for its own renewals.
func pinned(cfg config.SiteExplorer, e db.EndpointStatesRow) string {
	if cfg.BMCCAFile != "" && !cfg.PinCertificates {
		return ""
	}
	return e.Certificate
}

// ExplainsCertificate reports whether Muster's own reset or flash accounts for a new certificate.
// Each accounts for one, while it is under way, and not for one that the BMC showed before it.
func ExplainsCertificate(cfg config.SiteExplorer, e db.EndpointStatesRow, seen string, now time.Time) bool {
	if cfg.PinCertificates || cfg.BMCCAFile != "" || e.DisturbedUntil == nil {
		return false
	}
	spent := e.RenewedUnder != nil && e.RenewedUnder.Equal(*e.DisturbedUntil)
	return !spent && now.Before(*e.DisturbedUntil) && seen != e.OfferedCertificate
}

// renewCertificate trusts a new certificate if Muster's own change explains it. That is stored
// before a login is sent, so that no crash lets the same change explain a second certificate.
func (a *Access) renewCertificate(job *worker.Job, seen string) (renewed bool, _ error) {
	settings := a.Config.SiteExplorer
	if !ExplainsCertificate(settings, a.Endpoint, seen, time.Time{}) {
		return false, nil // whatever the time
	}
	ctx, cancel := context.WithTimeout(context.Background(), renewalTimeout)
	defer cancel()
	err := job.Commit(ctx, func(ctx context.Context, tx *store.Tx) error {
		rows, err := tx.EndpointStates(ctx, []inventory.MAC{a.MAC})
		renewed = len(rows) > 0 && ExplainsCertificate(settings, rows[0], seen, tx.Now)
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
