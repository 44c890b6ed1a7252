package store

import (
	"context"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Rejudge has machines judged again from what is stored. It passes over a MAC that the inspector has not come to.
func (tx *Tx) Rejudge(ctx context.Context, macs ...inventory.MAC) error {
	if len(macs) == 0 {
		return nil
	}
	return tx.VerdictWake(ctx, tx.Now, macs)
}

// RejudgeSKUs follows the storing or removal of SKUs. It reads a whole table, so it is for an operator's command.
func (tx *Tx) RejudgeSKUs(ctx context.Context, names ...string) error {
	macs, err := tx.SurveySKUKeys(ctx, names)
	if err != nil {
		return err
	}
	return tx.Rejudge(ctx, macs...)
}

// RejudgeAll follows a change of the settings. It reads a whole table.
func (tx *Tx) RejudgeAll(ctx context.Context) error {
	macs, err := tx.SurveyMachineKeys(ctx)
	if err != nil {
		return err
	}
	return tx.Rejudge(ctx, macs...)
}

// Reinspect has machines' parts read again, and then judged. The transaction must own their keys.
func (tx *Tx) Reinspect(ctx context.Context, macs ...inventory.MAC) error {
	if len(macs) == 0 {
		return nil
	}
	if err := tx.VerdictReread(ctx, tx.Now, macs); err != nil {
		return err
	}
	return tx.Rejudge(ctx, macs...)
}

// writeRejudged wakes the inspector after the events that may change a verdict. It does not subscribe
// to them, because that would cost a due row for each BMC of a site that is still being ingested.
func (tx *Tx) writeRejudged(ctx context.Context) error {
	var macs []inventory.MAC
	for _, event := range effect.Only[effect.Event](tx.List) {
		if event.Subject == inventory.ExpectedChanged || event.Subject == inventory.MachineReady {
			macs = append(macs, event.MAC)
		}
	}
	return tx.Rejudge(ctx, macs...)
}

// VerdictCounts returns how many machines have each verdict, from the site's counts.
// A machine that is being judged again counts under its last verdict.
func VerdictCounts(counts []db.CountAllRow) map[inventory.Verdict]int64 {
	n := map[inventory.Verdict]int64{}
	for _, verdict := range inventory.Verdicts() {
		n[verdict] = 0
	}
	for _, c := range counts {
		switch {
		case c.Scope == "machines":
			n[inventory.VerdictPending] += c.N
		case c.Scope == "verdicts" && c.Reason == record.TallyMachine:
			n[inventory.Verdict(c.State)] += c.N
			n[inventory.VerdictPending] -= c.N
		}
	}
	return n
}
