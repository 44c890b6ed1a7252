package explorer

import (
	"fmt"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/redfish"
)

// certificates are the SHA-256 that Muster trusts, and another that awaits the operator's word.
type certificates struct{ accepted, offered string }

// after returns the certificates once a BMC has shown one. trusted says that the client let
// it pass, and byCA that a certificate authority has the last word.
func (c certificates) after(seen string, trusted, byCA bool) certificates {
	switch {
	case seen == "":
		return c
	case seen == c.accepted, trusted && (c.accepted == "" || byCA):
		return certificates{accepted: seen}
	}
	return certificates{c.accepted, seen}
}

// certificatesToStore returns the certificates after a probe, and keeps their alert in step.
func (p *probe) certificatesToStore(now time.Time) (certs certificates, effects effect.List) {
	if isWrongDevice(p.err) && !p.endpoint.Explored() {
		return certificates{}, nil // the right BMC must not be held to its neighbour's certificate
	}
	settings, before := p.Config.SiteExplorer, certificates{p.endpoint.Certificate, p.endpoint.OfferedCertificate}
	trusted := redfish.ClassOf(p.err) != redfish.ClassCertificate
	if !trusted && credentials.ExplainsCertificate(settings, p.endpoint, p.certificate, now) {
		return before, nil // the BMC restarted in mid-probe, and the next probe accepts the change
	}
	byCA := credentials.TrustsCA(settings)
	certs = before.after(p.certificate, trusted, byCA)
	switch {
	case certs.accepted != "" && certs.offered != "" && !byCA:
		detail := fmt.Sprintf("its certificate's SHA-256 was %s and is now %s", certs.accepted, certs.offered)
		effects.Alert(p.MAC, reason.CertificateChanged, detail)
	case certs.offered != before.offered:
		effects.Alert(p.MAC, reason.CertificateChanged, "")
	}
	return certs, effects
}
