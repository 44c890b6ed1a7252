package diagnose

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// addVerdict adds the verdict and what to do about it, and the part whose serial the key is.
func (s Diagnoser) addVerdict(ctx context.Context, x *client.Explanation, key string) error {
	assessed, err := s.Assess(ctx, []inventory.MAC{x.MAC})
	x.Acceptance = assessed[x.MAC]
	if err != nil || x.Acceptance == nil || x.Acceptance.InspectedAt.IsZero() {
		return err
	}
	step := verdictStep(x.Acceptance)
	x.NextStep.Text = strings.TrimSpace(x.NextStep.Text + " " + step.Text)
	x.NextStep.Commands = append(x.NextStep.Commands, step.Commands...)

	serial := inventory.NormalizeSerial(key)
	if serial == "" || serial == x.Serial {
		return nil
	}
	hardware, err := s.HardwareOf(ctx, x.MAC)
	for _, part := range hardware.Components {
		if inventory.NormalizeSerial(part.Serial) == serial {
			x.MatchedPart = &part
		}
	}
	if err != nil || x.MatchedPart != nil {
		return err
	}
	former, err := s.MachinesThatHadPart(ctx, key)
	if slices.Contains(former, x.MAC) {
		x.RemovedPart = string(serial)
	}
	return err
}

// adviceOn says what to do about a finding of each check.
var adviceOn = map[inventory.Check]string{
	inventory.CheckLeak:      "Follow your site's procedure for leaks.",
	inventory.CheckHealth:    "Have the vendor repair or replace the part that is unwell.",
	inventory.CheckOutlier:   "Have what it lacks fitted. If it is meant to be so, waive the finding.",
	inventory.CheckSKU:       "Compare it with its SKU, and correct whichever is wrong.",
	inventory.CheckIdentity:  "Check the label on the hardware against its entry.",
	inventory.CheckPlacement: "Check its slot and its BMC's cable against its entry.",
	inventory.CheckFirmware:  "Update its firmware; `muster plan` shows what Muster would do.",
	inventory.CheckReading:   "See that it is powered on and that its BMC answers.",
}

// verdictStep is the next step for a machine that is rejected or unverified, and empty for any other.
func verdictStep(a *client.Assessment) (step reason.NextStep) {
	const mostWaivers = 5
	if a.Verdict != inventory.VerdictRejected && a.Verdict != inventory.VerdictUnverified {
		return step
	}
	var advice []string
	var waivers []reason.Command
	for _, f := range a.Open() {
		if f.Severity == inventory.SeverityPending {
			continue
		}
		if !slices.Contains(advice, adviceOn[f.Check]) {
			advice = append(advice, adviceOn[f.Check])
		}
		if f.Waivable() && f.Check != inventory.CheckLeak {
			line := query.WaiveCommand(a.BMCMAC, f, a.Findings) + " --reason <reason>"
			waivers = append(waivers, reason.Command{When: "To accept a finding as it is", Line: line})
		}
	}
	step.Text = strings.Join(advice, " ")
	step.Commands = append(
		[]reason.Command{{When: "To inspect it again", Line: "muster endpoints refresh " + a.BMCMAC.String()}},
		waivers[:min(len(waivers), mostWaivers)]...)
	return step
}
