package site

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// CheckReason refuses a reason that does not exist.
func CheckReason(why reason.Reason) error {
	if why != "" && why.Meaning() == "" {
		all := strings.Join(store.Strings(reason.All()), ", ")
		return Invalid.errorf("%.64q is not a reason; `muster status` shows those in use, of: %s", why, all)
	}
	return nil
}

func cleanRacks(racks []string) []string {
	cleaned := make([]string, len(racks))
	for i, rack := range racks {
		cleaned[i] = text.Clean(rack, maxKey)
	}
	return cleaned
}

// checkRacks refuses a rack that holds nothing, so that an action on a misspelt one does not pass for done.
func (s Site) checkRacks(ctx context.Context, racks []string) error {
	if len(racks) == 0 {
		return nil
	}
	_, empty, err := s.countEntries(ctx, cleanRacks(racks))
	if err != nil {
		return err
	}
	for _, rack := range empty {
		// A machine can outlive its entry.
		macs, err := s.filterPage(ctx, Filter{Racks: []string{rack}}, "", 1)
		if err != nil {
			return err
		}
		if len(macs) == 0 {
			return NotFound.errorf("nothing is in rack %q; `muster racks list` shows the racks", rack)
		}
	}
	return nil
}

// filterPage returns the next MACs that match, in order.
func (s Site) filterPage(ctx context.Context, f Filter, cursor string, limit int) ([]inventory.MAC, error) {
	after, err := macCursor(cursor)
	if err != nil {
		return nil, err
	}
	switch err := CheckReason(f.Reason); {
	case err != nil:
		return nil, err
	case len(f.Racks) > 0:
		return s.Store.SurveyRackEndpoints(ctx, db.SurveyRackEndpointsParams{Racks: cleanRacks(f.Racks), After: after, Why: string(f.Reason), N: int32(limit)})
	case f.Reason != "":
		return s.Store.EndpointPageByReason(ctx, int32(limit), f.Reason, after)
	}
	return s.Store.EndpointPage(ctx, after, int32(limit))
}

// filterAmong says which of the given BMCs match.
func (s Site) filterAmong(ctx context.Context, f Filter, macs []inventory.MAC) (_ map[inventory.MAC]bool, err error) {
	matching := slices.Clone(macs)
	switch {
	case len(macs) == 0:
	case len(f.Racks) > 0:
		matching, err = s.filterPage(ctx, f, "", math.MaxInt32)
	case f.Reason != "":
		matching, err = s.Store.StatusHavingReason(ctx, macs, string(f.Reason))
	}
	matches := make(map[inventory.MAC]bool, len(matching))
	for _, mac := range matching {
		matches[mac] = true
	}
	return matches, err
}
