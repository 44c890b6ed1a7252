package query

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// handoffVerdict is the worst verdict of a machine and its DPUs, which are handed off together.
type handoffVerdict struct {
	verdict inventory.Verdict
	why     string
	// defective is set if a finding rejects any of them, even if that verdict is being looked at again.
	defective bool
}

type handoffVerdicts map[inventory.MAC]handoffVerdict

func surveyHandoffVerdicts(ctx context.Context, q *db.Queries, racks []string) (handoffVerdicts, error) {
	macs, err := q.SurveyAcceptanceKeys(ctx, racks)
	if err != nil {
		return nil, err
	}
	assessed, err := AssessIn(ctx, q, macs)
	return worstVerdicts(assessed), err
}

func worstVerdicts(assessed map[inventory.MAC]*client.Assessment) handoffVerdicts {
	all := make(handoffVerdicts, len(assessed))
	for mac, a := range assessed {
		all.keepWorst(mac, "it", a)
	}
	for _, mac := range slices.SortedFunc(maps.Keys(assessed), inventory.MAC.Compare) {
		if dpu := assessed[mac]; !dpu.HostMAC.IsZero() {
			all.keepWorst(dpu.HostMAC, "its DPU "+mac.String(), dpu)
		}
	}
	return all
}

func (all handoffVerdicts) keepWorst(mac inventory.MAC, who string, a *client.Assessment) {
	mildestFirst := []inventory.Verdict{
		inventory.VerdictAccepted, inventory.VerdictPending, inventory.VerdictUnverified, inventory.VerdictRejected,
	}
	kept := all[mac]
	if slices.Index(mildestFirst, a.Verdict) > slices.Index(mildestFirst, kept.verdict) {
		kept.verdict, kept.why = a.Verdict, fmt.Sprintf("%s is %s: %s", who, a.Verdict, a.Why())
	}
	kept.defective = kept.defective || inventory.VerdictOf(a.Findings) == inventory.VerdictRejected
	all[mac] = kept
}

// of never takes a machine that has no verdict for accepted.
func (all handoffVerdicts) of(mac inventory.MAC) handoffVerdict {
	if v, ok := all[mac]; ok {
		return v
	}
	return handoffVerdict{verdict: inventory.VerdictUnverified, why: "it has no verdict"}
}

// withholds reports whether the verdict keeps a machine out of a hand-off. An operator who asks for machines
// that are not ready knows that they may be unread, so only a known defect keeps one of those out.
func (v handoffVerdict) withholds(state client.AssetState) bool {
	return v.verdict != inventory.VerdictAccepted && (state == client.AssetReady || v.defective)
}
