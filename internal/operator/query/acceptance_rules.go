package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// The inspector judges machines. These rules give a verdict to what is no machine yet, so that nothing
// that was ordered is missing from a report, and say which verdicts cannot improve without the operator.

// rejectingReasons are the reasons and alerts that show a defect before there is a machine to inspect.
var rejectingReasons = map[reason.Reason]inventory.Check{
	reason.KindMismatch:     inventory.CheckIdentity,
	reason.SerialMismatch:   inventory.CheckIdentity,
	reason.DuplicateSerial:  inventory.CheckIdentity,
	reason.IdentityConflict: inventory.CheckIdentity,
	reason.Leak:             inventory.CheckLeak,
}

func findingOf(check inventory.Check, severity inventory.Severity, why reason.Reason, detail string) inventory.Finding {
	return inventory.Finding{
		Check: check, Severity: severity, Cause: text.Words(string(why)),
		Detail: fmt.Sprintf("%s (%s)", strings.TrimSuffix(cmp.Or(detail, why.Meaning()), "."), why),
	}
}

// judgeUncreated judges an entry that has no machine, by how far its BMC has come. inHand says that
// a stage has work for the BMC, so the operator may have just removed the cause of the stored reason.
func judgeUncreated(a *client.Assessment, p client.Progress, inHand bool) {
	const notInspected = "it has not been inspected: "
	check, rejects := rejectingReasons[p.Reason]
	stopped := p.State == client.StateBlocked && !p.Reason.Routine() ||
		p.State == client.StateUnmanaged || p.State == client.StateNotBMC
	var f inventory.Finding
	switch {
	case rejects:
		f = findingOf(check, inventory.SeverityReject, p.Reason, p.Detail)
	case p.Reason == "":
		f = inventory.Finding{
			Check: inventory.CheckReading, Severity: inventory.SeverityPending, Cause: "being ingested",
			Detail: notInspected + "it is still being ingested",
		}
	case stopped:
		f = findingOf(inventory.CheckReading, inventory.SeverityUnverified, p.Reason, p.Detail)
		f.Detail = notInspected + f.Detail
	default:
		f = findingOf(inventory.CheckReading, inventory.SeverityPending, p.Reason, p.Detail)
		f.Detail = notInspected + f.Detail
	}
	a.Findings = []inventory.Finding{f}
	for _, alert := range p.Alerts {
		if check, ok := rejectingReasons[alert.Reason]; ok && alert.Reason != p.Reason {
			a.Findings = append(a.Findings, findingOf(check, inventory.SeverityReject, alert.Reason, alert.Detail))
		}
	}
	a.Verdict = inventory.VerdictOf(a.Findings)
	a.Final = !inHand && (a.Verdict == inventory.VerdictRejected || slices.Contains(mendedInMuster, p.Reason))
}

func judgeWithoutMAC(a *client.Assessment) {
	a.Verdict, a.Final = inventory.VerdictUnverified, true
	a.Findings = []inventory.Finding{{
		Check: inventory.CheckReading, Severity: inventory.SeverityUnverified, Cause: "no MAC",
		Detail: "it has not been inspected: its row in the inventory has no MAC yet",
	}}
}

// completeVerdict adds to the inspector's verdict on a machine. leak is the detail of a leak that a probe or
// a power-on has found, perhaps since the inspection. lasting says that a doubt will not end without the operator.
func completeVerdict(a *client.Assessment, leak string, lasting bool) {
	open := func(match func(inventory.Finding) bool) bool { return slices.ContainsFunc(a.Open(), match) }
	isPending := func(f inventory.Finding) bool { return f.Severity == inventory.SeverityPending }
	isLeak := func(f inventory.Finding) bool {
		return f.Check == inventory.CheckLeak && f.Severity == inventory.SeverityReject
	}
	if leak != "" && !slices.ContainsFunc(a.Findings, isLeak) {
		held := findingOf(inventory.CheckLeak, inventory.SeverityReject, reason.Leak, leak)
		a.Verdict, a.Findings = inventory.VerdictRejected, slices.Insert(a.Findings, 0, held)
	}
	switch a.Verdict {
	case inventory.VerdictRejected:
		// While Muster is at work on a machine, it may be installing the very firmware that is wanted.
		a.Final = !open(isPending) || open(func(f inventory.Finding) bool {
			return f.Severity == inventory.SeverityReject && f.Check != inventory.CheckFirmware
		})
	case inventory.VerdictUnverified:
		a.Final = lasting
	case inventory.VerdictPending:
		if !open(isPending) {
			a.Findings = append(a.Findings, inventory.Finding{
				Check: inventory.CheckReading, Severity: inventory.SeverityPending, Cause: "being inspected",
				Detail: "its inspection has not ended yet",
			})
		}
	case inventory.VerdictAccepted:
	}
}

// sortAssessments orders by rack, slot and name, with each host's DPUs after it and no rack last.
func sortAssessments(items []client.Assessment) {
	slices.SortStableFunc(items, func(a, b client.Assessment) int { return a.BMCMAC.Compare(b.BMCMAC) })
	text.SortByLabel(items, func(a client.Assessment) string {
		rack, unit, order := "a "+a.Rack, a.BMCMAC, "a"
		if a.Rack == "" {
			rack = "b"
		}
		if !a.HostMAC.IsZero() {
			unit, order = a.HostMAC, "b"
		}
		return strings.Join([]string{rack, a.Slot, cmp.Or(a.Host, a.Name, a.Serial), unit.String(), order}, "\x00")
	})
}
