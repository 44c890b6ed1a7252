package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

// addDHCP notes what the DHCP server has found on the network. Occupied addresses count as used.
func (s Reader) addDHCP(ctx context.Context, st *client.Status, used map[store.Pool]int64) error {
	if err := s.addOccupied(ctx, st, used); err != nil {
		return err
	}
	return s.addUnknownRelays(ctx, st)
}

func (s Reader) addOccupied(ctx context.Context, st *client.Status, used map[store.Pool]int64) error {
	const shown = 10
	rows, err := s.Store.SurveyOccupied(ctx, shown)
	for _, row := range rows {
		if network, ok := s.Config.Networks[row.Segment]; !ok || !addresscheck.Checked(network) {
			continue
		}
		used[store.SegmentPool(row.Segment)] += row.Total
		var names []string
		for _, ip := range row.Lowest {
			names = append(names, ip.String())
		}
		list := strings.Join(names, ", ")
		if row.Total > shown {
			list += fmt.Sprintf(" and %d more", row.Total-shown)
		}
		st.Notes = append(st.Notes, fmt.Sprintf(
			"segment %s has addresses in use by devices without a lease, which are not leased while they answer: %s",
			row.Segment, list))
	}
	return err
}

// addUnknownRelays names the relays of the first BMCs that are blocked by one.
func (s Reader) addUnknownRelays(ctx context.Context, st *client.Status) error {
	const shown, read = 10, 1000
	if !slices.ContainsFunc(st.Reasons, func(r client.ReasonCount) bool { return r.Reason == reason.UnknownRelay }) {
		return nil
	}
	rows, err := s.Store.SurveyDetails(ctx, reason.UnknownRelay, read)
	for _, row := range rows[:min(len(rows), shown)] {
		st.Notes = append(st.Notes, fmt.Sprintf("%s, and at least %s asked through it: add its network to [networks]",
			row.Detail, text.Count(row.Total, "BMC")))
	}
	return err
}
