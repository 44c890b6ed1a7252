package query

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

// addOccupied notes the addresses on which a device without a lease answers, and counts them as used.
func (s *statusReader) addOccupied(ctx context.Context) error {
	const shown = 10
	rows, err := s.Store.SurveyOccupied(ctx, shown)
	for _, row := range rows {
		if network, ok := s.Config.Networks[row.Segment]; !ok || !addresscheck.Checked(network) {
			continue
		}
		s.used[store.SegmentPool(row.Segment)] += row.Total
		list := strings.Join(column.Of(row.Lowest, netip.Addr.String), ", ")
		if row.Total > shown {
			list += fmt.Sprintf(" and %d more", row.Total-shown)
		}
		s.notef(
			"segment %s has addresses in use by devices without a lease, which are not leased while they answer: %s",
			row.Segment, list)
	}
	return err
}

// addUnknownRelays names the relays of the first BMCs that are blocked by an unknown relay.
func (s *statusReader) addUnknownRelays(ctx context.Context) error {
	const shown, read = 10, 1000
	isRelay := func(r client.ReasonCount) bool { return r.Reason == reason.UnknownRelay }
	if !slices.ContainsFunc(s.status.Reasons, isRelay) {
		return nil
	}
	rows, err := s.Store.SurveyDetails(ctx, reason.UnknownRelay, read)
	for _, row := range rows[:min(len(rows), shown)] {
		s.notef("%s, and at least %s asked through it: add its network to [networks]",
			row.Detail, text.Count(row.Total, "BMC"))
	}
	return err
}
