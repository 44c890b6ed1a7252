package demo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// awaitVerdicts waits until no BMC of the fleet is pending, and returns the verdicts as they are then.
func (d *Demo) awaitVerdicts(ctx context.Context) (*client.Acceptance, error) {
	s, bmcs := d.service.Site, d.fleet.BMCs()
	patience := Patience(s.Config, d.opts.Fleet)
	var last map[inventory.Verdict]int64
	var moved time.Time
	for pace.Sleep(ctx, pollInterval) {
		status, err := s.Status(ctx)
		if err != nil {
			return nil, err
		}
		// The counters are cheap, but count a machine that is being judged again under its last verdict.
		if status.Verdicts[inventory.VerdictPending] == 0 {
			all, err := s.Acceptance(ctx, client.AcceptanceFilter{})
			if err != nil || AreJudged(all, bmcs) {
				return all, err
			}
		}
		switch {
		case !maps.Equal(last, status.Verdicts):
			last, moved = status.Verdicts, time.Now()
		case time.Since(moved) > patience:
			return nil, StuckError(patience, status.Reasons, fmt.Errorf("the verdicts are %v", last))
		}
	}
	return nil, ctx.Err()
}

func byMAC(all *client.Acceptance) map[inventory.MAC]*client.Assessment {
	items := make(map[inventory.MAC]*client.Assessment, len(all.Items))
	for i := range all.Items {
		items[all.Items[i].BMCMAC] = &all.Items[i]
	}
	return items
}

// AreJudged reports whether each of the BMCs has a verdict other than pending.
func AreJudged(all *client.Acceptance, bmcs []*sim.BMC) bool {
	items := byMAC(all)
	return !slices.ContainsFunc(bmcs, func(b *sim.BMC) bool {
		return items[b.MAC] == nil || items[b.MAC].Verdict == inventory.VerdictPending
	})
}

// CheckVerdicts compares verdicts with the simulator's truth. Each defect must have a finding of the right
// check and severity that names its part, and nothing else may keep a machine from being accepted.
func CheckVerdicts(all *client.Acceptance, bmcs []*sim.BMC, defects []sim.Defect) error {
	items, defectsOf := byMAC(all), map[inventory.MAC][]sim.Defect{}
	for _, d := range defects {
		defectsOf[d.MAC] = append(defectsOf[d.MAC], d)
	}
	var f findings
	for _, b := range bmcs {
		item := items[b.MAC]
		f.want(item != nil, "%s has no verdict", b.MAC)
		if item == nil {
			continue
		}
		for _, d := range defectsOf[b.MAC] {
			found := slices.ContainsFunc(item.Findings, func(finding inventory.Finding) bool { return finds(finding, d) })
			f.want(found, "%s was not found by the check %s; the findings are %+v", d, d.Check, item.Findings)
			f.want(!d.Rejects || item.Verdict == inventory.VerdictRejected, "in spite of %s, it is %s", d, item.Verdict)
		}
		open := item.Open()
		f.want(len(open) > 0 || item.Verdict == inventory.VerdictAccepted, "%s is %s for no reason", b.MAC, item.Verdict)
		for _, finding := range open {
			planted := slices.ContainsFunc(defectsOf[b.MAC], func(d sim.Defect) bool { return finds(finding, d) })
			f.want(planted || followsFromWear(finding, b), "%s %s is %s for what was not planted: %s: %s",
				b.Model(), b.MAC, item.Verdict, finding.Check, finding.Detail)
		}
	}
	return f.err()
}

// finds reports whether a finding is the right one for a defect.
func finds(finding inventory.Finding, d sim.Defect) bool {
	severity := inventory.SeverityNote
	if d.Rejects {
		severity = inventory.SeverityReject
	}
	if string(finding.Check) != d.Check || finding.Severity != severity {
		return false
	}
	if d.Part.Location == "" {
		return true
	}
	hasSerial := finding.Serial == d.Part.Serial && strings.Contains(finding.Detail, d.Part.Serial)
	return finding.Location == d.Part.Location && strings.Contains(finding.Detail, d.Part.Location) &&
		(hasSerial || d.Kind.TakesPartOut())
}

// followsFromWear reports whether a finding comes from the old firmware or the lack of power that a fleet may be given.
func followsFromWear(finding inventory.Finding, b *sim.BMC) bool {
	return finding.Check == inventory.CheckFirmware && !b.FirmwareCurrent() ||
		finding.Severity == inventory.SeverityUnverified && !b.PoweredOn()
}
