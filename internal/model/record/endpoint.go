package record

import (
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// Endpoint is what the probes of a BMC have left behind, apart from its report. It is a row, and no JSON document.
type Endpoint struct {
	MAC    inventory.MAC
	Kind   inventory.Kind
	Serial inventory.Serial
	// Digest is the hash of the last good report, and ExploredAt its time. Both are nil before the first.
	Digest     []byte
	ExploredAt *time.Time
	// Failures counts the probes that have failed in a row.
	Failures int32
	// Certificate is the SHA-256 that Muster trusts. OfferedCertificate is another that the BMC has shown since.
	Certificate, OfferedCertificate string
	// DisturbedUntil is when Muster's own reset or flash should be over.
	DisturbedUntil *time.Time
	// RenewedUnder is the DisturbedUntil that has already accounted for a new certificate.
	RenewedUnder *time.Time
}

// Explored reports whether the BMC has given a good report.
func (e Endpoint) Explored() bool { return e.ExploredAt != nil }

// Disturbed reports whether Muster's own reset or flash may still be under way.
func (e Endpoint) Disturbed(now time.Time) bool {
	return e.DisturbedUntil != nil && now.Before(*e.DisturbedUntil)
}
