package db

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

type (
	GateHeldRow       = SlotsHeldRow
	SurveySetbacksRow = SurveyFailuresRow
)

func (q *Queries) CompareStrangers(ctx context.Context, m []inventory.MAC) ([]inventory.MAC, error) {
	return q.CompareUnlisted(ctx, m)
}
func (q *Queries) SurveyCycleDropMarks(ctx context.Context) error { return q.SurveyCycleDropDue(ctx) }
func (q *Queries) GateCallAll(ctx context.Context, g string) ([]WaiterTakeAllRow, error) {
	return q.WaiterTakeAll(ctx, g)
}
func (q *Queries) GateHeld(ctx context.Context, m []inventory.MAC, p inventory.Phase) ([]GateHeldRow, error) {
	return q.SlotsHeld(ctx, m, p)
}
func (q *Queries) GateLeave(ctx context.Context, m []inventory.MAC, g []string) error {
	return q.SlotReleaseOf(ctx, m, g)
}
func (q *Queries) GateReleaseIn(ctx context.Context, m []inventory.MAC, p inventory.Phase) error {
	return q.SlotReleaseIn(ctx, m, p)
}
func (q *Queries) SetbacksInRacks(ctx context.Context, a, r []string) ([]FailuresInRacksRow, error) {
	return q.FailuresInRacks(ctx, a, r)
}
func (q *Queries) SurveySetbacks(ctx context.Context, a []string) ([]SurveySetbacksRow, error) {
	return q.SurveyFailures(ctx, a)
}
