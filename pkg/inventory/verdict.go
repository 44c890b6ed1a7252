package inventory

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
)

// Verdict says whether a machine can be signed for.
type Verdict string

// The verdicts.
const (
	VerdictAccepted Verdict = "accepted"
	VerdictRejected Verdict = "rejected"
	// VerdictUnverified is for a machine with no known defect, of which something could not be checked.
	VerdictUnverified Verdict = "unverified"
	// VerdictPending is for a machine that is yet to be read or judged.
	VerdictPending Verdict = "pending"
)

// Verdicts returns every verdict.
func Verdicts() []Verdict {
	return []Verdict{VerdictAccepted, VerdictRejected, VerdictUnverified, VerdictPending}
}

// Check names the rule that made a finding.
type Check string

// The checks.
const (
	CheckLeak      Check = "leak"
	CheckHealth    Check = "health"
	CheckOutlier   Check = "outlier"
	CheckSKU       Check = "sku"
	CheckIdentity  Check = "identity"
	CheckPlacement Check = "placement"
	CheckFirmware  Check = "firmware"
	// CheckReading says why a machine, or one kind of its parts, has not been read.
	CheckReading Check = "reading"
)

// Checks returns every check, in the order in which findings are listed.
func Checks() []Check {
	return []Check{
		CheckLeak, CheckHealth, CheckOutlier, CheckSKU, CheckIdentity, CheckPlacement, CheckFirmware, CheckReading,
	}
}

// Severity is what a finding does to the verdict, unless it is waived.
type Severity string

// The severities, from worst to mildest.
const (
	SeverityReject     Severity = "reject"
	SeverityUnverified Severity = "unverified"
	// SeverityPending says what the verdict waits for.
	SeverityPending Severity = "pending"
	SeverityNote    Severity = "note"
)

// Finding is one thing that a check has to say of a machine.
type Finding struct {
	Check    Check    `json:"check"`
	Severity Severity `json:"severity"`
	// Cause is a short phrase that is the same for the same fault in any machine, such as "missing GPU".
	Cause string `json:"cause"`
	// Part, Location and Serial name the part, if the finding is about one. A missing part has no serial.
	Part     PartKind `json:"part,omitempty"`
	Location string   `json:"location,omitempty"`
	Serial   string   `json:"serial,omitempty"`
	Expected string   `json:"expected,omitempty"`
	Found    string   `json:"found,omitempty"`
	// Detail says all of the above in a sentence.
	Detail string  `json:"detail"`
	Waiver *Waiver `json:"waiver,omitempty"`
}

// Key identifies a finding within its machine. Another part, or another fault of the same part, has another key.
func (f Finding) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{
		string(f.Check), string(f.Severity), string(f.Part), f.Location, f.Serial, f.Expected, f.Found,
	}))
	return hex.EncodeToString(sum[:8])
}

// Covers reports whether a waiver of f holds for a later finding. What other machines make of a fault may change.
func (f Finding) Covers(later Finding) bool {
	if later.Check == CheckOutlier || later.Check == CheckPlacement && later.Severity == SeverityNote {
		later.Severity = f.Severity
	}
	if later.Check == CheckOutlier && later.Location != "" {
		later.Expected = f.Expected
	}
	return later.Key() == f.Key()
}

// Waivable reports whether a waiver can accept the finding. None can accept a machine that was not read at all.
func (f Finding) Waivable() bool {
	if f.Check == CheckReading && f.Part == "" {
		return false
	}
	return f.Severity == SeverityReject || f.Severity == SeverityUnverified
}

// Waiver is an operator's acceptance of one finding.
type Waiver struct {
	Who    string    `json:"who"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// VerdictOf returns the verdict that the worst finding without a waiver gives.
func VerdictOf(findings []Finding) Verdict {
	open := map[Severity]bool{}
	for _, f := range findings {
		if f.Waiver == nil {
			open[f.Severity] = true
		}
	}
	switch {
	case open[SeverityReject]:
		return VerdictRejected
	case open[SeverityUnverified]:
		return VerdictUnverified
	case open[SeverityPending]:
		return VerdictPending
	}
	return VerdictAccepted
}
