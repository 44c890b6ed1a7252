package record

import "github.com/muster/muster/pkg/inventory"

// The tallies under which a row of verdicts is counted. Each is the reason of a row of the site's counts.
const (
	// TallyMachine counts every row.
	TallyMachine = "machine"
	// TallyAwaitsReading counts the machines that are to be read soon, for which like machines wait.
	TallyAwaitsReading = "awaits_reading"
	// TallyWet counts the machines that had a leak when they were last read, waived or not.
	TallyWet = "wet"
	// TallyLastingDoubt counts the machines with an unverified finding that only the operator can settle.
	TallyLastingDoubt = "lasting_doubt"
)

// SeverityWaived stands in a tally for the severity of a finding that has a waiver.
const SeverityWaived inventory.Severity = "waived"

// FindingTally counts the machines that have a finding of this check and severity.
func FindingTally(check inventory.Check, severity inventory.Severity) string {
	return string(check) + "/" + string(severity)
}
