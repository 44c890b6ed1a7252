package credentials

import (
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
)

// TrustsCA reports whether a certificate authority alone decides which certificates are good.
func TrustsCA(cfg config.SiteExplorer) bool { return cfg.BMCCAFile != "" && !cfg.PinCertificates }

// ExplainsCertificate reports whether Muster's own reset or flash accounts for a new certificate. Each reset
// or flash accounts for one certificate while it is under way, but not for any that the BMC showed earlier.
func ExplainsCertificate(cfg config.SiteExplorer, e record.Endpoint, seen string, now time.Time) bool {
	if cfg.PinCertificates || cfg.BMCCAFile != "" || !e.Disturbed(now) {
		return false
	}
	used := e.RenewedUnder != nil && e.RenewedUnder.Equal(*e.DisturbedUntil)
	return !used && seen != e.OfferedCertificate
}
