package store

import (
	"context"
	"net/netip"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

type Gate = effect.Limit

const ChoreConfigure = ConfigureLock

func (tx *Tx) Pass(ctx context.Context, l Gate, p inventory.Phase, keys []inventory.MAC) (int, error) {
	return tx.TakeSlots(ctx, l, p, keys)
}
func (tx *Tx) EmitMachine(s inventory.Subject, mac inventory.MAC, id uuid.UUID) {
	tx.Add(effect.Event{Subject: s, MAC: mac, Machine: id})
}
func (tx *Tx) Schedule(p inventory.Phase, mac inventory.MAC, d time.Duration) { tx.Wake(p, mac, d) }
func (tx *Tx) ScheduleRecheck(mac inventory.MAC, d time.Duration) {
	tx.Add(effect.Wake{Phase: inventory.PhaseExploration, MAC: mac, After: d, Recheck: true})
}
func (tx *Tx) ProgressSince(mac inventory.MAC, p inventory.Phase, o reason.Outcome, t time.Time) {
	tx.Add(effect.Progress{MAC: mac, Phase: p, Outcome: o, Started: t})
}
func (tx *Tx) DueAddAll(ctx context.Context, p string, f bool) error {
	return tx.WakeAll(ctx, inventory.Phase(p), f)
}
func (tx *Tx) DueAddStepping(ctx context.Context) error     { return tx.WakeChanging(ctx) }
func (tx *Tx) SurveyFactsMarkDue(ctx context.Context) error { return tx.WakePaired(ctx) }
func (tx *Tx) MarkOccupied(ctx context.Context, s string, a []FreeAddress) ([]netip.Addr, error) {
	return tx.RecordOccupied(ctx, s, a)
}
