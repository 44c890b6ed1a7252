package explorer

import (
	"errors"
	"fmt"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/redfish"
)

// certificates returns the accepted and the offered certificate after one was seen.
// trusted says that the client let it pass, and vouched that a certificate authority has the last word.
func certificates(accepted, offered, seen string, trusted, vouched bool) (string, string) {
	switch {
	case seen == "":
		return accepted, offered
	case seen == accepted, trusted && (accepted == "" || vouched):
		return seen, ""
	}
	return accepted, seen
}

// checkCertificate returns the certificates to store after a probe, and keeps the alert in step with them.
func (e *explorer) checkCertificate(tx *store.Tx, p *probe) (accepted, offered string) {
	settings, was := e.Config.SiteExplorer, p.Endpoint
	if _, wrong := errors.AsType[*wrongDeviceError](p.err); wrong && was.ExploredAt == nil {
		return "", "" // the right BMC must not be held to its neighbour's certificate
	}
	trusted := bmc.ClassOf(p.err) != redfish.ClassCertificate
	if !trusted && bmc.ExplainsCertificate(settings, was, p.certificate, tx.Now) {
		return was.Certificate, was.OfferedCertificate // it restarted in mid-probe; the next one takes the change
	}
	vouched := settings.BMCCAFile != "" && !settings.PinCertificates
	accepted, offered = certificates(was.Certificate, was.OfferedCertificate, p.certificate, trusted, vouched)
	switch {
	case accepted != "" && offered != "" && !vouched:
		detail := fmt.Sprintf("its certificate's SHA-256 was %s and is now %s", accepted, offered)
		tx.Alert(p.MAC, reason.CertificateChanged, detail)
	case offered != was.OfferedCertificate:
		tx.Alert(p.MAC, reason.CertificateChanged, "")
	}
	return accepted, offered
}
