package command

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Waive accepts one finding of a machine, and has the machine judged again.
func (s Runner) Waive(ctx context.Context, key string, r client.WaiverRequest) (*client.WaiverRecord, error) {
	r.Who, r.Reason = typed(r.Who), typed(r.Reason)
	if r.Who == "" || r.Reason == "" {
		return nil, refusal.Invalid.Errorf("a waiver must say who accepts the finding, and why")
	}
	m, err := s.MachineRow(ctx, key)
	if err != nil {
		return nil, err
	}
	var id int64
	err = s.transact(ctx, false, []inventory.MAC{m.BMCMAC}, func(ctx context.Context, tx siteTx) error {
		findings, err := tx.findingsOf(ctx, m)
		if err != nil {
			return err
		}
		f, err := pickFinding(m.BMCMAC, findings, r)
		if err != nil {
			return err
		}
		id, err = tx.WaiverAdd(ctx, db.WaiverAddParams{
			MachineID: m.ID, Finding: store.JSON(f), FindingKey: f.Key(), Who: r.Who, Why: r.Reason, At: tx.Now,
		})
		if err != nil {
			return err
		}
		note := fmt.Sprintf("waiver %d by %s (%s): %s", id, r.Who, r.Reason, f.Detail)
		tx.Note(m.BMCMAC, inventory.PhaseInspection, "waived", note)
		return tx.Rejudge(ctx, m.BMCMAC)
	})
	if err != nil {
		return nil, err
	}
	return s.Waiver(ctx, id)
}

// typed makes an operator's words safe to store. The route bounds their length.
func typed(words string) string { return text.Clean(input.Tidy(words), len(words)) }

// findingsOf returns a machine's findings with the waivers now in force, which its verdict may have yet to show.
func (tx siteTx) findingsOf(ctx context.Context, m db.Machine) ([]inventory.Finding, error) {
	macs := []inventory.MAC{m.BMCMAC}
	rows, err := tx.VerdictsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	stored, err := store.Decode[[]inventory.Finding](rows, func(v db.Verdict) (inventory.MAC, []byte) {
		return v.MAC, v.Findings
	})
	if err != nil {
		return nil, err
	}
	if stored[m.BMCMAC] == nil {
		return nil, refusal.Conflict.Errorf("%s has not been inspected yet, so it has no finding to waive", m.BMCMAC)
	}
	findings := *stored[m.BMCMAC]
	waivers, err := tx.VerdictWaivers(ctx, []uuid.UUID{m.ID})
	if err != nil {
		return nil, err
	}
	for i := range findings {
		findings[i].Waiver = nil
	}
	for _, w := range waivers {
		var waived inventory.Finding
		if err := json.Unmarshal(w.Finding, &waived); err != nil {
			return nil, err
		}
		for i, f := range findings {
			if waived.Covers(f) {
				findings[i].Waiver = &inventory.Waiver{Who: w.Who, Reason: w.Why, At: w.At}
			}
		}
	}
	return findings, nil
}

// pickFinding returns the one finding that a request means. It never guesses among several.
func pickFinding(mac inventory.MAC, all []inventory.Finding, r client.WaiverRequest) (inventory.Finding, error) {
	var open, waived, others []inventory.Finding
	location := input.Tidy(r.Location)
	for _, f := range all {
		meant := f.Check == r.Check && (location == "" || strings.EqualFold(f.Location, location)) &&
			(r.Finding == "" || r.Finding == f.Key())
		switch {
		case !f.Waivable():
		case meant && f.Waiver != nil:
			waived = append(waived, f)
		case meant && !slices.ContainsFunc(open, func(o inventory.Finding) bool { return o.Key() == f.Key() }):
			open = append(open, f)
		case !meant && f.Waiver == nil:
			others = append(others, f)
		}
	}
	refused := &refusal.Error{Fault: refusal.Conflict}
	var choices []inventory.Finding
	switch {
	case len(open) == 1:
		return open[0], nil
	case len(open) > 1:
		refused.Message = fmt.Sprintf("%s has %d such findings, and a waiver accepts one: say which", mac, len(open))
		choices = open
	case len(waived) > 0:
		refused.Message = fmt.Sprintf("that finding of %s is waived already, by %s: %s",
			mac, waived[0].Waiver.Who, waived[0].Waiver.Reason)
	case len(others) > 0:
		refused.Message = fmt.Sprintf("%s has no such finding that can be waived, but it has these", mac)
		choices = others
	default:
		refused.Message = fmt.Sprintf("%s has no finding that can be waived: a note needs no waiver, and none "+
			"can accept a machine that was not read; `muster explain %s` shows its findings", mac, mac)
	}
	for _, f := range choices {
		refused.Choices = append(refused.Choices, refusal.Choice{Name: query.WaiveCommand(mac, f, all), Text: f.Detail})
	}
	return inventory.Finding{}, refused
}

// WithdrawWaiver ends a waiver, and has its machine judged again. The waiver stays on the record.
func (s Runner) WithdrawWaiver(ctx context.Context, id int64, who string) (*client.WaiverRecord, error) {
	who = typed(who)
	w, err := s.Waiver(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case who == "":
		return nil, refusal.Invalid.Errorf("say who withdraws the waiver")
	case w == nil:
		return nil, refusal.NotFound.Errorf("there is no waiver %d: `muster waivers list` shows them", id)
	case w.EndedAt != nil:
		return nil, refusal.Conflict.Errorf("waiver %d has ended already", id)
	}
	macs := slices.DeleteFunc([]inventory.MAC{w.BMCMAC}, inventory.MAC.IsZero) // Its machine may have been deleted.
	err = s.transact(ctx, false, macs, func(ctx context.Context, tx siteTx) error {
		for _, mac := range macs {
			note := fmt.Sprintf("waiver %d, by %s: %s", id, who, w.Finding.Detail)
			tx.Note(mac, inventory.PhaseInspection, "waiver_withdrawn", note)
		}
		if err := tx.VerdictEndWaivers(ctx, tx.Now, []int64{id}); err != nil {
			return err
		}
		return tx.Rejudge(ctx, macs...)
	})
	if err != nil {
		return nil, err
	}
	return s.Waiver(ctx, id)
}
