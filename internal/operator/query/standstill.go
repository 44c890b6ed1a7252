package query

import (
	"context"
	"math"
	"slices"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// maxInHand is the length of queue from which a site counts as busy, whatever the work is.
const maxInHand = 1000

// standstill returns nil unless every one of the rows waits for the operator. The rules are in standstill_rules.go.
func (s Reader) standstill(ctx context.Context, rows []db.SurveyOutstandingRow) (*client.Standstill, error) {
	if slices.ContainsFunc(rows, func(row db.SurveyOutstandingRow) bool { return !mayHold(reason.Reason(row.Why)) }) {
		return nil, nil // which spares a site that is moving the reads below
	}
	site, err := s.loadHolds(ctx)
	if err != nil || site.isChanging() {
		return nil, err
	}
	// One row that demands a password keeps the rows from finishing, whatever is in doubt about the others.
	oneDemands := slices.ContainsFunc(rows, func(row db.SurveyOutstandingRow) bool {
		return reason.Reason(row.Why) == reason.PasswordChangeRequired
	})
	site.othersMayOwnDPUs = !oneDemands && firstDemands(site.counts) > int64(site.freshDPUs)
	var toReread []inventory.MAC
	for batch := range slices.Chunk(rows, maxInHand) {
		macs := column.Of(batch, func(row db.SurveyOutstandingRow) inventory.MAC { return row.MAC })
		entries, err := store.Entries(ctx, s.Store.Queries, macs)
		if err != nil {
			return nil, err
		}
		for _, row := range batch {
			why := reason.Reason(row.Why)
			if !site.holds(why, entries[row.MAC]) {
				return nil, nil
			}
			if !oneDemands && slices.Contains(mendedAtTheMachine, why) {
				toReread = append(toReread, row.MAC)
			}
		}
	}
	still := &client.Standstill{}
	still.ReportAgeSeconds, err = s.oldestReport(ctx, toReread)
	if err != nil {
		return nil, err
	}
	still.InHand, err = s.Store.SurveyInHand(ctx, maxInHand, column.Strings(inventory.Phases()))
	if err != nil || len(still.InHand) >= maxInHand {
		return nil, err
	}
	return still, nil
}

func (s Reader) loadHolds(ctx context.Context) (site holdFacts, err error) {
	site.config = s.Config
	site.counts, err = s.Counts(ctx)
	if err != nil {
		return site, err
	}
	site.paused, err = store.ChangesPaused(ctx, s.Store.Queries)
	if err != nil {
		return site, err
	}
	demands := column.Strings([]reason.Reason{reason.PasswordChangeRequired, reason.DPUNotAwaited})
	fresh, err := s.Store.SurveyUnreadLeases(ctx, demands, math.MaxInt32)
	if err != nil || len(fresh) == 0 {
		return site, err
	}
	site.freshDPUs = len(fresh)
	hosts, err := s.Store.ProgressFirstBlocked(ctx, reason.DPUNotFound, math.MaxInt32)
	if err != nil {
		return site, err
	}
	site.unreadDPUs, err = bmc.CountUnreadDPUs(ctx, s.Store.Queries, hosts)
	return site, err
}

// oldestReport returns the age in seconds of the oldest of these BMCs' reports, or 0 if they have none.
func (s Reader) oldestReport(ctx context.Context, macs []inventory.MAC) (seconds float64, err error) {
	if len(macs) == 0 {
		return 0, nil
	}
	// A transaction has the database's clock, by which reports are dated.
	err = s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		endpoints, err := store.Endpoints(ctx, tx.Queries, macs)
		for _, endpoint := range endpoints {
			if endpoint.Explored() {
				seconds = max(seconds, tx.Now.Sub(*endpoint.ExploredAt).Seconds())
			}
		}
		return err
	})
	return seconds, err
}
