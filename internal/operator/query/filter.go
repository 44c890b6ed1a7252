package query

import (
	"context"
	"math"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// CheckReason refuses a reason that does not exist.
func CheckReason(why reason.Reason) error {
	if err := (client.Filter{Reason: why}).Check(); err != nil {
		return refusal.Invalid.Errorf("%v", err)
	}
	return nil
}

// FilterPage returns the next MACs that match, in order.
func (s Reader) FilterPage(ctx context.Context, f client.Filter, cursor string, limit int) ([]inventory.MAC, error) {
	after, err := macCursor(cursor)
	if err != nil {
		return nil, err
	}
	if err := CheckReason(f.Reason); err != nil {
		return nil, err
	}
	switch {
	case len(f.Racks) > 0:
		return s.Store.SurveyRackEndpoints(ctx, db.SurveyRackEndpointsParams{
			Racks: cleanRacks(f.Racks), After: after, Why: string(f.Reason), N: int32(limit),
		})
	case f.Reason != "":
		return s.Store.EndpointPageByReason(ctx, int32(limit), f.Reason, after)
	}
	return s.Store.EndpointPage(ctx, after, int32(limit))
}

// FilterAmong says which of the given BMCs match.
func (s Reader) FilterAmong(
	ctx context.Context, f client.Filter, macs []inventory.MAC,
) (_ map[inventory.MAC]bool, err error) {
	matching := macs
	switch {
	case len(macs) == 0:
	case len(f.Racks) > 0:
		matching, err = s.FilterPage(ctx, f, "", math.MaxInt32)
	case f.Reason != "":
		matching, err = s.Store.StatusHavingReason(ctx, macs, string(f.Reason))
	}
	matches := make(map[inventory.MAC]bool, len(matching))
	for _, mac := range matching {
		matches[mac] = true
	}
	return matches, err
}
